"""Where the report's bubbles, dots and ticks go. The page draws them in SVG, so a browser sets all text."""

from itertools import combinations, pairwise
from math import dist
from typing import NamedTuple

import numpy as np

from twinclust.tables.finding import Findings
from twinclust.tables.profiles import Category, Measure
from twinclust.tables.report.cards import level_name, telling_levels
from twinclust.tables.scaling import bend
from twinclust.tables.wording import amount, brief

_FEW_VALUES = 30
_TICK_GAP = 13  # per cent of an axis
# In per cent of the map: the room left for a bubble at its edge, and when two are far apart, or as one.
_MAP_MARGIN, _APART, _COVERED = 15, 30, 5
_MAP_CANDIDATES = 12
_WHOLE_RADIUS, _SMALLEST_RADIUS = 58, 10  # in pixels: of a segment that held every row, and of any


class Axis(NamedTuple):
    """`places` and `ticks` are in per cent of the axis's length."""

    name: str
    places: np.ndarray
    ticks: list[tuple[float, str]]
    bent: bool = False
    spread: bool = False


class Plot(NamedTuple):
    """Each mark is a segment, a place across, a place upward and a radius."""

    x: Axis
    y: Axis
    marks: list[tuple[int, float, float, float]]

    def is_covered(self, place: int) -> bool:
        """Whether a later mark, which is a smaller bubble, lies on this one's centre."""
        return any(dist(self.marks[place][1:3], later[1:3]) < _COVERED for later in self.marks[place + 1 :])


def bubble_map(found: Findings) -> Plot:
    """Each segment at its own medians or rates, in the two that part the segments best."""
    segments, shaping = np.arange(1, len(found.profile.sizes)), set(found.preparation.names)
    measures = [each for each in found.profile.measures if each.name in shaping and each.form != "band"]
    categories = [each for each in found.profile.categories if each.name in shaping]
    axes = [_median_axis(found, each, segments) for each in measures[:_MAP_CANDIDATES]]
    axes += [
        _rate_axis(each, level, segments)
        for each in categories[:_MAP_CANDIDATES]
        for level in telling_levels(each)[:3]
    ]
    axes = [axis for axis in axes if not np.isnan(axis.places).any()]
    axes += [Axis("", np.full(len(segments), 50.0), [])] * (2 - len(axes))

    def parted(pair: tuple[Axis, Axis]) -> float:
        distances = np.hypot(*(axis.places[:, None] - axis.places for axis in pair))
        # Two columns that say the same would put the segments on a line.
        alike = abs(_correlation(pair[0].places, pair[1].places))
        return round(
            np.sqrt(np.minimum(distances / _APART, 1)).sum() - (distances < _COVERED).sum() - alike / 5, 1
        )

    x, y = max(combinations(axes, 2), key=parted)
    radii = np.maximum(
        _WHOLE_RADIUS * np.sqrt(found.profile.sizes[segments] / len(found.labels)), _SMALLEST_RADIUS
    )
    return Plot(x, y, list(zip(segments.tolist(), x.places, y.places, radii, strict=True)))


def _median_axis(found: Findings, measure: Measure, segments: np.ndarray) -> Axis:
    medians = measure.medians[segments]
    if np.isnan(medians).any() or not np.ptp(medians):
        return Axis("", np.full(len(segments), np.nan), [])
    # The axis spans a deviation either way at least, so that a small difference looks small.
    values = found.columns.values[measure.name].iloc[found.pictured]
    ends = np.append(medians, values.quantile([0.16, 0.84]))
    log_unit = found.columns.scales[measure.name].log_unit
    low, high = np.nanmin(ends), np.nanmax(ends)
    low -= min(abs(low), high - low) / 8  # room for a tick beside the lowest
    return _axis(measure, medians, low, high, log_unit, _MAP_MARGIN)


def _rate_axis(category: Category, level: int, segments: np.ndarray) -> Axis:
    places = _stretch(np.append(category.rates[segments, level], [0, 0.5, 1]), _MAP_MARGIN)
    ticks = list(zip(places[-3:], ["0%", "50%", "100%"], strict=True))
    return Axis(f"{brief(category.name)}: {level_name(category, level)}", places[:-3], ticks)


def _widest_directions(points: np.ndarray) -> np.ndarray:
    """The first two principal axes, as columns; zeros for one along which the points do not spread."""
    _, spreads, axes = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    directions = np.zeros((points.shape[1], 2))
    for j, axis in enumerate(axes[spreads > 1e-9 * spreads[0]][:2]):
        directions[:, j] = axis * np.sign(axis[np.abs(axis).argmax()])
    return directions


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    with np.errstate(all="ignore"):
        return float(np.nan_to_num(np.corrcoef(first, second)[0, 1]))


def scatter(found: Findings) -> Plot:
    """Rows on the two columns that best tell the segments apart, or else on their widest directions."""
    rng = np.random.RandomState(0)
    if pair := _telling_pair(found):
        x, y = (_column_axis(found, measure, rng) for measure in pair)
    else:
        across, upward = (found.points @ _widest_directions(found.points)).T
        x, y = (
            Axis("", _stretch(_spread(v, np.ptp(v) / 12 or 1, rng)), [], spread=True)
            for v in (across, upward)
        )
        if len(found.preparation.numbers) == found.points.shape[1] == 1:
            only = next(each for each in found.profile.measures if each.name in found.preparation.names)
            x = _column_axis(found, only, rng)
    seen = ~np.isnan(x.places + y.places)
    radii = np.full(seen.sum(), 4 if seen.sum() < 400 else 2.6)
    labels = found.labels[found.pictured][seen].tolist()
    return Plot(x, y, list(zip(labels, x.places[seen], y.places[seen], radii, strict=True)))


def _telling_pair(found: Findings) -> tuple[Measure, Measure] | None:
    """The column that explains most, and the one that adds most to it. One of few values pictures badly."""
    places = {reading.name: j for j, reading in enumerate(found.preparation.numbers)}
    measures = [measure for measure in found.profile.measures if measure.name in places]
    if len(measures) < 2:
        return None

    def worth(measure: Measure, other: Measure | None = None) -> float:
        column = found.points[:, places[measure.name]]
        shared = _correlation(column, found.points[:, places[other.name]]) ** 2 if other else 0
        counts = np.unique(column, return_counts=True)[1]
        untied = min(1, len(counts) / _FEW_VALUES) * (1 - counts.max() / len(column))
        return measure.explained * (1 - shared) * untied

    first = max(measures, key=worth)
    return first, max((each for each in measures if each is not first), key=lambda each: worth(each, first))


def _column_axis(found: Findings, measure: Measure, rng: np.random.RandomState) -> Axis:
    """An axis in the column's own units. It ends short of the outliers, which stand on its edge."""
    scale = found.columns.scales[measure.name]
    values = found.columns.values[measure.name].to_numpy()[found.pictured]
    inside = np.delete(values, scale.far_out(values)[0])
    steps = np.unique(np.append(inside[~np.isnan(inside)], scale.fill))
    values = np.clip(values, steps[0], steps[-1])
    spread = 1 < len(steps) <= min(_FEW_VALUES, len(values) / 5)
    if spread:
        values = _spread(values, np.diff(steps).min() / 2, rng)
    return _axis(measure, values, steps[0], steps[-1], scale.log_unit)._replace(spread=spread)


def _axis(
    measure: Measure, values: np.ndarray, low: float, high: float, log_unit: float, margin: float = 3
) -> Axis:
    ticks = _round_numbers(low, high, log_unit)
    places = _stretch(bend(np.concatenate([[low, high], values, ticks]), log_unit), margin)[2:]
    marked = list(zip(ticks, places[len(values) :], strict=True))
    kept: list[tuple[float, str]] = []
    for tick, place in marked:
        if all(abs(place - other) >= _TICK_GAP for other, _ in kept):
            kept.append((place, _tick(tick, measure)))
    if any(a == b for (_, a), (_, b) in pairwise(kept)):
        kept = [(place, f"{tick:.12g}") for tick, place in marked[::2]]
    unit = {"date": " (days ago)", "band": " (bands, from 1)"}.get(measure.form)
    return Axis(
        brief(measure.name) + unit if unit else measure.label, places[: len(values)], kept, bool(log_unit)
    )


def _round_numbers(low: float, high: float, log_unit: float) -> np.ndarray:
    """Ticks to choose from, best first: even steps, or on a bent axis 0, the tens, the fives and the twos."""
    power = 10 ** np.floor(np.log10(high - low or 1))
    step = next(power * size for size in (0.2, 0.5, 1, 2) if power * size * 6 >= high - low)
    ticks = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1)
    if log_unit and high > 4 * max(low, 0):
        sizes = np.outer([1, -1, 5, 2], 10.0 ** (np.floor(np.log10(log_unit)) + np.arange(8, -2, -1)))
        ticks = np.append(0, sizes)
    return ticks[(ticks >= low) & (ticks <= high)]


def _tick(value: float, measure: Measure) -> str:
    for size, suffix in ((1e9, "bn"), (1e6, "m"), (1e3, "k")):
        if abs(value) >= size and value % (size / 10) == 0 and not measure.years:
            return amount(value / size) + suffix
    return amount(value, years=measure.years)


def _spread(values: np.ndarray, width: float, rng: np.random.RandomState) -> np.ndarray:
    """Shake equal values apart, so that a crowd of dots looks like one."""
    return values + width * (rng.random(len(values)) - 0.5)


def _stretch(values: np.ndarray, margin: float = 3) -> np.ndarray:
    low, high = np.nanmin(values), np.nanmax(values)
    return margin + (100 - 2 * margin) * (values - low) / (high - low or 1)
