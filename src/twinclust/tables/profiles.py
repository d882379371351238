"""What each segment is like, against everyone."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from twinclust.tables.kinds import is_outcome
from twinclust.tables.preparing import Columns
from twinclust.tables.privacy import Gate
from twinclust.tables.wording import amount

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
    spread: float  # roughly how far values differ, which sets how many figures are shown

    def text(self, value: float) -> str:
        return amount(value, self.unit, self.years, self.spread)


class Category(NamedTuple):
    """A column of categories. `counts[segment, level]` has a last column for rows that are blank."""

    name: str
    levels: list[str]
    counts: np.ndarray

    @property
    def is_outcome(self) -> bool:
        return is_outcome(self.name, self.levels)

    @property
    def rates(self) -> np.ndarray:
        return self.counts / np.maximum(self.counts.sum(axis=1, keepdims=True), 1)

    @property
    def overall(self) -> np.ndarray:
        return self.counts.sum(axis=0) / self.counts.sum()

    @property
    def effects(self) -> np.ndarray:
        """How far each rate is from everyone's, as Cohen's h, which is on a par with deviations."""
        return 2 * (np.arcsin(np.sqrt(self.rates)) - np.arcsin(np.sqrt(self.overall)))

    @property
    def explained(self) -> float:
        """The share of the column's variation that lies between the segments (Goodman and Kruskal's tau)."""
        weights, overall = self.counts.sum(axis=1) / self.counts.sum(), self.overall
        return float(weights @ np.square(self.rates - overall).sum(axis=1) / (1 - overall @ overall or 1))


class Profile(NamedTuple):
    """Every usable column by segment, outcomes and then the most telling first. Segment 0 is often empty."""

    sizes: np.ndarray
    measures: list[Measure]
    categories: list[Category]

    @property
    def segments(self) -> list[int]:
        """The numbers of the segments that have rows, with 0 last."""
        return [*range(1, len(self.sizes)), *[0] * bool(self.sizes[0])]


def profile(columns: Columns, labels: np.ndarray) -> Profile:
    sizes, gate = np.bincount(labels), columns.gate()
    members = [np.flatnonzero(labels == segment) for segment in range(len(sizes))]
    measures = [_measure(columns, name, members) for name in columns.scales]
    categories = [
        _category(columns.values[name], labels, len(sizes), gate)
        for name, reading in columns.readings.items()
        if reading.kind == "category"
    ]
    return Profile(
        sizes,
        sorted(measures, key=lambda measure: -measure.explained),
        sorted(categories, key=lambda category: (not category.is_outcome, -category.explained)),
    )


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
    years = 1800 < scale.fill < 2100 and scale.deviation < 40 and not scale.log_unit
    unit = columns.readings[name].unit
    shown = (years and not unit, scale.log_unit or scale.deviation)
    return Measure(name, unit, medians, means, median, mean, effects, shifts, explained, *shown)


def _present(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]


def _category(values: pd.Series, labels: np.ndarray, segments: int, gate: Gate) -> Category:
    """The levels that the gate withholds are counted together."""
    levels = gate.levels(str(values.name), values.cat.categories)
    codes = values.cat.set_categories(levels).cat.codes.to_numpy().astype(np.int64)
    if (rare := (codes < 0) & values.notna().to_numpy()).any():
        codes[rare], levels = len(levels), [*levels, RARE]
    width = len(levels) + 1
    counts = np.bincount(labels * width + codes % width, minlength=segments * width)
    return Category(str(values.name), levels, counts.reshape(segments, width))
