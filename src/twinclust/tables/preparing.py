"""Choose the columns that shape the segments, and turn them into rows that an algorithm can cluster."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from twinclust.tables.columns import Reading, Typed, apply_readings, infer_readings
from twinclust.tables.errors import ColumnError, TableError
from twinclust.tables.kinds import is_outcome
from twinclust.tables.privacy import Gate, Note
from twinclust.tables.reading import distinct_names
from twinclust.tables.scaling import FEWEST_TO_CAP, Scale, fit_scale
from twinclust.tables.wording import unreadable_notes

_MOST_LEVELS = 50
# Parts of a date say when a row was recorded, not what it is like.
_CALENDAR = ("year", "quarter", "month", "week", "weekday", "day")
_TOO_RARE = "has too few rows in each category"
_WHY_LEFT_OUT = {
    "date": "holds dates or times",
    "identifier": "looks like an identifier",
    "text": "holds free text",
    "mixed": "mixes numbers and text (--use reads its numbers)",
    "constant": "is the same in every row",
    "empty": "is over half empty",
    "result": "comes from an earlier run",
}


@dataclass(frozen=True)
class Preparation:
    """How typed columns become rows to cluster: the scaled numbers, then each category's code; NaN for a gap.

    Attributes:
        fills_gaps: whether a missing number counts as the median, as it does in a version 1 model.
    """

    numbers: tuple[Reading, ...]
    scales: tuple[Scale, ...]
    categories: tuple[Reading, ...]
    scaling: str
    fills_gaps: bool = True

    @property
    def readings(self) -> tuple[Reading, ...]:
        return self.numbers + self.categories

    @property
    def names(self) -> list[str]:
        return [reading.name for reading in self.readings]

    def rows(self, values: pd.DataFrame) -> np.ndarray:
        """A category that is not among the reading's levels, being rare or new, counts as missing."""
        rows = np.empty((len(values), len(self.readings)), order="F")
        for j, (reading, scale) in enumerate(zip(self.numbers, self.scales, strict=True)):
            column = values[reading.name].fillna(scale.fill) if self.fills_gaps else values[reading.name]
            rows[:, j] = scale.scaled(column.to_numpy(), self.scaling)
        for j, reading in enumerate(self.categories, len(self.numbers)):
            codes = values[reading.name].cat.codes.to_numpy()
            rows[:, j] = np.where((codes >= 0) & (codes < len(reading.levels)), codes, np.nan)
        return rows

    def blank(self, rows: np.ndarray) -> np.ndarray:
        """Whether each prepared row has nothing by which to place it."""
        return np.isnan(rows).all(axis=1) & (not self.fills_gaps)

    def extremes(self, values: pd.DataFrame) -> pd.DataFrame:
        """Each outlier's `row`, the `column` in which it is farthest out, and its `distance`; worst first."""
        distances, columns = np.zeros(len(values)), np.zeros(len(values), int)
        for j, (reading, scale) in enumerate(zip(self.numbers, self.scales, strict=True)):
            rows, far = scale.far_out(values[reading.name].to_numpy())
            columns[rows[far > distances[rows]]] = j
            distances[rows] = np.maximum(distances[rows], far)
        rows = np.flatnonzero(distances)
        found = {"row": rows, "column": np.array(self.names)[columns[rows]], "distance": distances[rows]}
        return pd.DataFrame(found).sort_values("distance", ascending=False, kind="stable")


class Columns(NamedTuple):
    """What became of a table's columns. Those in `values` describe the segments, and some shape them."""

    names: list[str]
    readings: dict[str, Reading]
    values: pd.DataFrame
    unreadable: dict[str, Counter[str]]
    scales: dict[str, Scale]
    left_out: dict[str, str]  # why, as a predicate
    candidates: list[Reading]  # those that may shape
    named: bool  # whether the user chose the candidates
    notes: tuple[Note, ...] = ()

    def gate(self) -> Gate:
        return Gate(self.names, self.values)


def read_columns(
    frame: pd.DataFrame, use: Sequence[str], ignore: Sequence[str], scaling: str, **marks: str | None
) -> Columns:
    """Type and scale every column that is not ignored. `marks` are `decimal` and `usual_decimal`."""

    def read(use: Sequence[str], ignore: Sequence[str]) -> tuple[list[Reading], Typed]:
        readings = infer_readings(frame, use=use, ignore=ignore, decimal=marks.get("decimal"))
        return readings, apply_readings(frame, readings, **marks)

    names = distinct_names(frame.columns)
    left_out = dict.fromkeys(names, "was ignored on request")
    readings, (values, unreadable) = read(use, ignore)
    wanted = [reading.name for reading in readings]
    skipped, notes = [*wanted, *ignore], []
    while use:
        try:
            others, typed = read((), skipped)
        except ColumnError as error:
            # The other columns only describe, so a fault in one of them must not stop the run.
            skipped.append(error.column)
            left_out[error.column] = "could not be read"
            notes.append(Note("{!r} was left out[: it {}].", error.column, error.fault))
        else:
            readings, values = readings + others, pd.concat([values, typed.values], axis=1)
            unreadable |= typed.unreadable
            break

    usable, scales = {}, {}
    for reading in readings:
        name = reading.name
        if reading.kind in _WHY_LEFT_OUT:
            left_out[name] = _WHY_LEFT_OUT[reading.kind]
        elif reading.kind == "category":
            usable[name] = reading
        elif scale := fit_scale(values[name].to_numpy(), scaling):
            usable[name], scales[name] = reading, scale
        else:
            left_out[name] = "hardly varies, or is too large to measure"
    left_out = {name: why for name, why in left_out.items() if name not in usable}
    if use and (lost := [name for name in wanted if name in left_out]):
        raise TableError(f"Cannot use the column {lost[0]!r}: it {left_out[lost[0]]}.")
    candidates = [usable[name] for name in wanted if name in usable]
    notes += unreadable_notes(unreadable)
    return Columns(names, usable, values, unreadable, scales, left_out, candidates, bool(use), tuple(notes))


def prepare(columns: Columns, scaling: str, numbers: bool, categories: bool | None) -> Preparation:
    """Pick the shaping columns among the kinds that an algorithm takes.

    With `categories=None`, they shape only if the user named them or there are fewer than two numbers.
    Otherwise each segment would tend to be one gender or one region, which anybody can do without clustering.
    """
    # By name, so that moving a column changes no segment.
    candidates, gate = sorted(columns.candidates, key=lambda reading: reading.name), columns.gate()
    numeric = [reading for reading in candidates if reading.kind == "number" and numbers]
    measured = [reading for reading in numeric if reading.name.casefold() not in _CALENDAR]
    if len(measured) >= 2 and not columns.named:
        numeric = measured
    if categories is None:
        categories = columns.named or len(numeric) < 2
    common = [
        _common_levels(reading, columns.values[reading.name], gate)
        for reading in candidates
        if reading.kind == "category" and categories
    ]
    if columns.named and (rare := [reading.name for reading in common if len(reading.levels) < 2]):
        raise TableError(f"Cannot use the column {rare[0]!r}: it {_TOO_RARE}.")
    common = [reading for reading in common if len(reading.levels) > 1]
    causes = [reading for reading in common if not is_outcome(reading.name, reading.levels)]
    if len(numeric + causes) >= 2 and not columns.named:
        common = causes  # or the segments' churn would be 0% and 100%
    if not numeric and not common:
        raise TableError(_nothing_to_cluster(columns, numbers, categories))
    scales = tuple(columns.scales[reading.name] for reading in numeric)
    return Preparation(tuple(numeric), scales, tuple(common), scaling, fills_gaps=False)


def _common_levels(reading: Reading, values: pd.Series, gate: Gate) -> Reading:
    """Levels come commonest first, so dropping the rare ones leaves the others' codes as they are."""
    common = len(gate.levels(reading.name, reading.levels))
    if len(values) < FEWEST_TO_CAP:  # no model is saved of a table this short
        common = int((values.value_counts() > 1).sum())
    return replace(reading, levels=reading.levels[: min(common, _MOST_LEVELS)])


def _nothing_to_cluster(columns: Columns, numbers: bool, categories: bool) -> str:
    if columns.candidates and not (numbers and categories):
        return f"This algorithm needs a column of {'numbers' if numbers else 'categories'}; try another."
    reasons = [f"{name!r} {why}" for name, why in columns.left_out.items()]
    reasons += [f"{reading.name!r} {_TOO_RARE}" for reading in columns.candidates]
    return f"No column can shape segments: {'; '.join(reasons[:6])}. Name some with --use."
