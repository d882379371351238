"""Where the report's bubbles, dots and ticks go. The page draws them in SVG, so a browser sets all text."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from twinclust.tables.finding import Findings
from twinclust.tables.naming import compared
from twinclust.tables.profiles import Measure
from twinclust.tables.scaling import bend
from twinclust.tables.wording import amount

MAP_SIZE = np.array([400.0, 340.0])
_BUBBLE_COVER = 0.14  # of the map, by all the bubbles together
_SMALLEST_RADIUS = 3
_NUDGES = 40
_TELLING = 0.5  # the least correlation at which a column names a direction
_FEW_VALUES = 30
_TICK_GAP = 13  # per cent of an axis


class Bubble(NamedTuple):
    segment: int
    x: float
    y: float
    radius: float


class BubbleMap(NamedTuple):
    bubbles: list[Bubble]
    across: tuple[str, str] | None  # words for the left and the right
    upward: tuple[str, str] | None  # and for the bottom and the top


class Axis(NamedTuple):
    """`places` and `ticks` are in per cent of the axis's length."""

    name: str
    places: np.ndarray
    ticks: list[tuple[float, str]]
    bent: bool = False
    spread: bool = False


class Scatter(NamedTuple):
    x: Axis
    y: Axis
    dots: list[tuple[int, float, float]]


def bubble_map(found: Findings) -> BubbleMap:
    """The segments' centres on the plane that best keeps their distances, each as large as its share."""
    labels = found.labels[found.pictured]
    segments = np.unique(labels[labels > 0])
    centres = np.array([found.points[labels == segment].mean(axis=0) for segment in segments])
    directions = _widest_directions(centres)
    places = centres @ directions
    places -= (places.max(axis=0) + places.min(axis=0)) / 2
    shares = found.profile.sizes[segments] / len(found.labels)
    radii = np.maximum(np.sqrt(shares * _BUBBLE_COVER * MAP_SIZE.prod() / np.pi), _SMALLEST_RADIUS)
    room = MAP_SIZE / 2 - np.maximum(radii, 10)[:, None] - 8
    places *= (room / np.maximum(np.abs(places), 1e-9)).min()
    x, y = (MAP_SIZE / 2 + _parted(places, np.maximum(radii, 10), room) * [1, -1]).T
    bubbles = [Bubble(*each) for each in zip(segments.tolist(), x, y, radii, strict=True)]
    across, first = _ends(found, found.points @ directions[:, 0], "")
    return BubbleMap(bubbles, across, _ends(found, found.points @ directions[:, 1], first)[0])


def _parted(places: np.ndarray, radii: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Nudge bubbles that would hide each other until they only touch."""
    for _ in range(_NUDGES):
        gaps = places[:, None] - places
        distances = np.maximum(np.hypot(*gaps.T), 1e-9)
        overlaps = np.maximum(radii[:, None] + radii - distances, 0)
        places = np.clip(places + (gaps * (overlaps / distances)[..., None]).sum(axis=1) / 4, -room, room)
    return places


def _widest_directions(points: np.ndarray) -> np.ndarray:
    """The first two principal axes, as columns; zeros for one along which the points do not spread."""
    _, spreads, axes = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    directions = np.zeros((points.shape[1], 2))
    for j, axis in enumerate(axes[spreads > 1e-9 * spreads[0]][:2]):
        directions[:, j] = axis * np.sign(axis[np.abs(axis).argmax()])
    return directions


def _ends(found: Findings, places: np.ndarray, taken: str) -> tuple[tuple[str, str] | None, str]:
    """Words for the two ends of a direction, from the column that follows it best; and that column."""
    links = {
        reading.name: _correlation(found.points[:, j], places)
        for j, reading in enumerate(found.preparation.numbers)
        if reading.name != taken
    }
    name = max(links, key=lambda name: abs(links[name]), default="")
    if abs(links.get(name, 0)) < _TELLING:
        return None, ""
    return (compared(name, links[name] < 0), compared(name, links[name] > 0)), name


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    with np.errstate(all="ignore"):
        return float(np.nan_to_num(np.corrcoef(first, second)[0, 1]))


def scatter(found: Findings) -> Scatter:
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
        if found.points.shape[1] == 1:
            only = next(each for each in found.profile.measures if each.name in found.preparation.names)
            x = _column_axis(found, only, rng)
    seen = ~np.isnan(x.places + y.places)
    dots = zip(found.labels[found.pictured][seen].tolist(), x.places[seen], y.places[seen], strict=True)
    return Scatter(x, y, list(dots))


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
    ticks = _round_numbers(steps[0], steps[-1], scale.log_unit)
    places = _stretch(bend(np.append(values, ticks), scale.log_unit))
    kept: list[tuple[float, str]] = []
    for tick, place in zip(ticks, places[len(values) :], strict=True):
        if all(abs(place - other) >= _TICK_GAP for other, _ in kept):
            kept.append((place, _tick(tick, measure)))
    if any(a == b for (_, a), (_, b) in pairwise(kept)):
        kept = [(place, f"{tick:.12g}") for tick, place in zip(ticks, places[len(values) :], strict=True)][
            ::2
        ]
    return Axis(measure.name, places[: len(values)], kept, bool(scale.log_unit), spread)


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


def _stretch(values: np.ndarray) -> np.ndarray:
    low, high = np.nanmin(values), np.nanmax(values)
    return 3 + 94 * (values - low) / (high - low or 1)
