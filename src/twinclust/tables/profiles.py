"""What each segment is like, against everyone."""

from collections.abc import Callable
from functools import partial
from math import ceil, isnan
from typing import NamedTuple

import numpy as np
import pandas as pd

from twinclust.tables.columns import Reading
from twinclust.tables.preparing import Columns
from twinclust.tables.privacy import WITHHELD
from twinclust.tables.scaling import Scale
from twinclust.tables.wording import amount, brief

RARE = "(rare values)"


class Measure(NamedTuple):
    """A column of numbers. Each array is indexed by segment number, with NaN where a segment has no value."""

    name: str
    unit: str
    medians: np.ndarray
    means: np.ndarray
    median: float
    mean: float
    effects: np.ndarray  # the segment's mean, in deviations from everyone's, once capped and bent
    shifts: np.ndarray  # the same for its median
    explained: float  # the share of the column's variance that lies between the segments
    years: bool  # whether the values look like years, which take no thousands separator
    highest: float
    form: str = ""  # these two are the `Reading`'s
    rated: bool = False
    text: Callable[[float], str] = amount

    @property
    def label(self) -> str:
        return brief(self.name) + {"date": " (how long ago)", "rank": " (1 is best)"}.get(self.form, "")

    def strength(self, segment: int) -> float:
        """How much the column sets a segment apart. It counts for less where only the mean shows it."""
        effect, shift = self.effects[segment], self.shifts[segment]
        if self.text(self.medians[segment]) != self.text(self.median):
            return float(min(abs(effect), 2 * abs(shift))) if effect * shift > 0 else 0.0
        shown = self.form != "band" and self.text(self.means[segment]) != self.text(self.mean)
        return float(0.6 * abs(effect)) if shown and effect * (self.means[segment] - self.mean) > 0 else 0.0


class Category(NamedTuple):
    """A column of categories or of bands. `counts[segment, level]` has a last column for blanks."""

    name: str
    levels: list[str]
    counts: np.ndarray

    @property
    def rates(self) -> np.ndarray:
        """Each level's share of the rows that have a value, and the blanks' share of all rows."""
        return _shares(self.counts)

    @property
    def overall(self) -> np.ndarray:
        return _shares(self.counts.sum(axis=0, keepdims=True))[0]

    @property
    def effects(self) -> np.ndarray:
        """How far each rate is from everyone's, as Cohen's h, which is on a par with deviations."""
        return 2 * (np.arcsin(np.sqrt(self.rates)) - np.arcsin(np.sqrt(self.overall)))

    @property
    def explained(self) -> float:
        """The share of the column's variation that lies between the segments (Goodman and Kruskal's tau)."""
        weights, overall = self.counts[:, :-1].sum(axis=1) / self.counts[:, :-1].sum(), self.overall[:-1]
        between = weights @ np.square(np.nan_to_num(self.rates[:, :-1] - overall)).sum(axis=1)
        return float(between / (1 - overall @ overall or 1))


def _shares(counts: np.ndarray) -> np.ndarray:
    filled, blank = np.hsplit(counts, [-1])
    with np.errstate(invalid="ignore"):
        return np.hstack([filled / filled.sum(axis=1)[:, None], blank / counts.sum(axis=1)[:, None]])


class Profile(NamedTuple):
    """Every usable column by segment, the most telling first. Segment 0 is often empty."""

    sizes: np.ndarray
    measures: list[Measure]
    categories: list[Category]

    @property
    def segments(self) -> list[int]:
        """The numbers of the segments that have rows, with 0 last."""
        return [*range(1, len(self.sizes)), *[0] * bool(self.sizes[0])]


def profile(columns: Columns, labels: np.ndarray) -> Profile:
    sizes = np.bincount(labels)
    members = [np.flatnonzero(labels == segment) for segment in range(len(sizes))]
    measures = [_measure(columns, name, members) for name in columns.scales]
    categories = [
        _category(columns, reading, labels, len(sizes))
        for reading in columns.readings.values()
        if reading.kind == "category" or reading.form == "band"
    ]
    return Profile(
        sizes,
        sorted(measures, key=lambda measure: (-round(measure.explained, 9), measure.name)),
        sorted(categories, key=lambda category: (-round(category.explained, 9), category.name)),
    )


def number_format(reading: Reading, scale: Scale) -> Callable[[float], str]:
    """What writes a column's values as a person would."""
    if reading.form == "band":
        return partial(_band, reading.levels)
    spread = scale.log_unit or scale.deviation
    return partial(amount, unit=reading.unit, years=_are_years(reading, scale), spread=spread)


def _band(levels: tuple[str, ...], point: float) -> str:
    return "–" if isnan(point) else levels[min(max(ceil(point - 0.5), 1), len(levels)) - 1]


def _are_years(reading: Reading, scale: Scale) -> bool:
    return 1800 < scale.fill < 2100 and scale.deviation < 40 and not (scale.log_unit or reading.unit)


def _measure(columns: Columns, name: str, members: list[np.ndarray]) -> Measure:
    values, scale = columns.values[name].to_numpy(), columns.scales[name]
    found = np.full((len(members), 4), np.nan)
    with np.errstate(over="ignore"):
        for segment, rows in enumerate(members):
            if len(own := _present(values[rows])):
                found[segment] = len(own), np.median(own), own.mean(), scale.scores(own).mean()
        everyone = _present(values)
        median, mean = float(np.median(everyone)), float(everyone.mean())
    counts, medians, means, effects = found.T
    shifts = scale.scores(medians) - scale.scores(np.array(median))
    explained = float(np.nansum(counts * effects**2) / len(everyone))
    reading = columns.readings[name]
    figures = (
        medians,
        means,
        median,
        mean,
        effects,
        shifts,
        explained,
        _are_years(reading, scale),
        everyone.max(),
    )
    return Measure(name, reading.unit, *figures, reading.form, reading.rated, number_format(reading, scale))


def _present(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]


def _category(columns: Columns, reading: Reading, labels: np.ndarray, segments: int) -> Category:
    """The levels that the gate withholds are counted together."""
    values = columns.values[reading.name]
    if reading.form == "band":
        points = {point: level for point, level in enumerate(reading.levels, 1) if level != WITHHELD}
        levels, codes = list(points.values()), pd.Index(list(points)).get_indexer(values)
    else:
        levels = columns.gate.levels(reading.name, values.cat.categories)
        codes = values.cat.set_categories(levels).cat.codes.to_numpy().astype(np.int64)
    if (rare := (codes < 0) & values.notna().to_numpy()).any():
        codes[rare], levels = len(levels), [*levels, RARE]
    width = len(levels) + 1
    counts = np.bincount(labels * width + codes % width, minlength=segments * width)
    return Category(reading.name, levels, counts.reshape(segments, width))
