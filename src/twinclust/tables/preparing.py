"""Type and scale a table's columns, and turn those that shape the segments into rows to cluster."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from twinclust.tables.columns import Reading, Typed, apply_readings, infer_readings
from twinclust.tables.errors import ColumnError, TableError
from twinclust.tables.io.reading import distinct_names
from twinclust.tables.parsing.kinds import WHY_LEFT_OUT
from twinclust.tables.privacy import Gate, Note
from twinclust.tables.scaling import LARGEST, Scale, fit_scale
from twinclust.tables.wording import unreadable_notes

T = TypeVar("T")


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
    gate: Gate = Gate((), pd.DataFrame())


def read_columns(
    frame: pd.DataFrame,
    use: Sequence[str],
    ignore: Sequence[str],
    measured: Sequence[str],
    types: dict[str, Any],
    scaling: str,
    **marks: Any,
) -> Columns:
    """Type and scale every column that is not ignored.

    Args:
        measured: the outcomes and the amount that the user named. As with `use`, they must be read.
        marks: as for `apply_readings`.
    """

    def read(use: Sequence[str], ignore: Sequence[str]) -> tuple[list[Reading], Typed]:
        given: dict[str, Any] = {"decimal": marks.get("decimal"), "dates": marks.get("dates"), "types": types}
        readings = infer_readings(frame, use=use, ignore=ignore, **given)
        return readings, apply_readings(frame, readings, **marks)

    names, named = distinct_names(frame.columns), [*use, *measured]
    parts = [read(named, ignore)] if named else []
    if use:  # the other columns only describe, so a fault in one of them must not stop the run
        others, faults = despite_faults(lambda faulty: read((), [*named, *ignore, *faulty]))
    else:
        others, faults = read((), [*named, *ignore]), {}
    parts.append(others)
    values = pd.concat([typed.values for _, typed in parts], axis=1)
    unreadable = {name: cells for _, typed in parts for name, cells in typed.unreadable.items()}
    readings = {reading.name: reading for part, _ in parts for reading in part}

    gate = Gate(names, values)
    usable, scales, left_out = _sort_out(
        [readings[name] for name in names if name in readings], values, scaling
    )
    unread = (name for name in names if name not in readings)
    left_out |= {name: "could not be read" if name in faults else "was ignored on request" for name in unread}
    if lost := [name for name in named if name in left_out and (name in measured or name not in ignore)]:
        raise TableError(f"Cannot use the column {lost[0]!r}: it {left_out[lost[0]]}.")
    candidates = [reading for name, reading in usable.items() if not use or name in use]
    notes = (*faults.values(), *unreadable_notes(unreadable), *_code_notes(usable.values()))
    return Columns(names, usable, values, unreadable, scales, left_out, candidates, bool(use), notes, gate)


def _code_notes(readings: Iterable[Reading]) -> list[Note]:
    return [
        Note("In {!r}, {} is read as no answer[; --type {!r} keeps it].", name, code, f"{name}=number")
        for name, code in ((each.name, code) for each in readings for code in each.missing_codes)
    ]


def _sort_out(
    readings: list[Reading], values: pd.DataFrame, scaling: str
) -> tuple[dict[str, Reading], dict[str, Scale], dict[str, str]]:
    """The usable columns, their scales, and why the others are not. Rare bands are blanked in `values`."""
    usable, scales, left_out = {}, {}, {}
    for reading in readings:
        name = reading.name
        if reading.form == "band":
            bands, values[name] = Gate.bands(reading.levels, values[name])
            reading = replace(reading, levels=bands)
        if reading.kind in WHY_LEFT_OUT:
            left_out[name] = WHY_LEFT_OUT[reading.kind]
        elif reading.kind == "category":
            usable[name] = reading
        elif scale := fit_scale(values[name].to_numpy(), scaling):
            usable[name], scales[name] = reading, scale
        else:
            left_out[name] = (
                "is too large to measure" if values[name].abs().max() > LARGEST else "hardly varies"
            )
    return usable, scales, left_out


def despite_faults(read: Callable[[list[str]], T]) -> tuple[T, dict[str, Note]]:
    """Call `read` with the columns to pass over, until no other fails. Gives a note for each of them too."""
    faults: dict[str, Note] = {}
    while True:
        try:
            return read(list(faults)), faults
        except ColumnError as error:
            if error.column in faults:
                raise
            faults[error.column] = Note("{!r} was left out[: it {}].", error.column, error.fault)
