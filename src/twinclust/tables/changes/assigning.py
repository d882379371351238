"""Put new rows in a model's segments, and see what has changed."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from twinclust.files import write_text
from twinclust.tables.changes.drift import FEWEST_TO_JUDGE, Drift, find_drift
from twinclust.tables.changes.moves import Moves, find_moves
from twinclust.tables.columns import ADDED, Reading, Typed, apply_readings
from twinclust.tables.describing.naming import NO_DATA, OUTLIERS, unplaced_name
from twinclust.tables.describing.outcomes import (
    Amount,
    Outcome,
    measure_amount,
    measure_outcome,
    outcome_table,
)
from twinclust.tables.errors import ColumnError
from twinclust.tables.intake import Intake
from twinclust.tables.model import Model
from twinclust.tables.preparing import Preparation, despite_faults
from twinclust.tables.privacy import Gate, Note
from twinclust.tables.report.changes import changes_page
from twinclust.tables.scaling import Scale
from twinclust.tables.wording import quoted, unreadable_notes

# A column whose median has moved this many deviations is more likely in another unit.
_FAR = 2
# So is one with this share of its values past the caps, where few used to be.
_PAST_CAPS = 0.3


class Assignment(NamedTuple):
    """New rows in the segments.

    Attributes:
        columns: `segment`, `segment_name` and `outlier` for each row.
        shares: by segment, its `name`, its share `before`, its share `now` and its `rows` now.
        notes: sentences on cells that were blank, unreadable or new, and on columns that have drifted.
    """

    columns: pd.DataFrame
    shares: pd.DataFrame
    notes: list[str]


@dataclass(frozen=True)
class Comparison:
    """New rows in the segments, against the table that the segments came from.

    Attributes:
        rows, added: what was labelled (customers, where orders were rolled up), and the columns it gains.
        shares, notes: as in `Assignment`.
        moves: who moved where, if a previous table was given.
    """

    model: Model
    rows: Intake
    added: pd.DataFrame
    shares: pd.DataFrame
    notes: list[str]
    measured: list[Outcome]
    amount: Amount | None
    drifts: list[Drift]
    moves: Moves | None
    inputs: tuple[Path, ...]

    @property
    def columns(self) -> pd.DataFrame:
        """The added columns, for each row that was given."""
        return self.rows.lined_up(self.added)

    @property
    def customers(self) -> pd.DataFrame | None:
        """Where orders were rolled up, a row for each customer with its segment."""
        return self.rows.customers(self.added)

    @property
    def outcomes(self) -> pd.DataFrame:
        """As `Segmenter.outcomes_`, for the new rows."""
        return outcome_table(self.measured, self.shares.index.tolist())

    @property
    def drift(self) -> pd.DataFrame:
        """By column, a `figure` `before` and `now`, and the `change` in words if the column has drifted."""
        return pd.DataFrame(self.drifts, columns=Drift._fields).set_index("column")

    def report(self, path: str | Path | None = None, title: str | None = None, *, force: bool = False) -> str:
        """As `Segmenter.report`."""
        per_order = self.model.orders.per_order if self.model.orders else []
        gate = Gate([*self.rows.names, *self.model.preparation.names, *per_order], pd.DataFrame())
        source = title or (self.rows.path.name if self.rows.path else "")
        found = (self.shares, self.measured, self.amount, self.drifts, self.moves)
        page = changes_page(self.model, *found, source, gate.notes(self.notes))
        if path is not None:
            write_text(path, page, force=force, inputs=self.inputs)
        return page


def added_columns(
    labels: np.ndarray, names: list[str], outliers: np.ndarray, index: pd.Index
) -> pd.DataFrame:
    places = np.where((labels == 0) & ~outliers, len(names), labels)
    named = pd.Series([OUTLIERS, *names[1:], NO_DATA], dtype="str").take(places).array
    return pd.DataFrame(dict(zip(ADDED, (labels, named, outliers), strict=True)), index=index)


def place(model: Model, rows: Intake, backend: str) -> tuple[pd.DataFrame, Typed]:
    """The columns to add to new rows, and their shaping columns as read."""
    preparation = model.preparation
    typed = apply_readings(rows.frame, preparation.readings, **rows.marks)
    _check_filled(typed, preparation)
    prepared = preparation.rows(typed.values)
    labels = model.segments[model.rule.clusters(prepared, backend)]
    outliers = np.isin(np.arange(len(labels)), preparation.extremes(typed.values)["row"])
    labels[(outliers & model.outlier_class) | preparation.blank(prepared)] = 0
    return added_columns(labels, model.names, outliers, rows.frame.index), typed


def compare(model: Model, rows: Intake, backend: str, previous: Intake | None, key: str | None) -> Comparison:
    added, shaping = place(model, rows, backend)
    earlier, labels, size = model.baseline, added["segment"].to_numpy(), len(model.names)
    present = {name.casefold() for name in rows.names}
    described = [reading for reading in earlier.described.readings if reading.name.casefold() in present]
    others, faults = despite_faults(
        lambda faulty: apply_readings(
            rows.frame, [each for each in described if each.name not in faulty], **rows.marks
        )
    )
    values = pd.concat([shaping.values, others.values], axis=1)

    drifts = [
        drift
        for columns in (model.preparation, earlier.described)
        for drift in find_drift(columns, earlier.counts, sum(model.sizes), values)
    ]
    # An outcome that is blank, or now says "True" for "yes", has no rate; the drift says why.
    known = {each.name for each in described if _is_known(each, values)}
    measured = [
        measure_outcome(target, unit, values, labels, size)
        for target, unit, *_ in earlier.outcomes
        if target.name in known
    ]
    name = earlier.amount and earlier.amount.name
    amount = measure_amount(values[name], labels, size) if name in values else None
    key = key or (model.orders.customer if model.orders else None)
    moves = find_moves(rows.frame, labels, previous.frame, model.names, key) if previous else None
    notes = [*rows.notes, *faults.values(), *_notes(model.preparation, shaping)]
    notes += [drift.sentence() for drift in drifts if drift.change]
    inputs = tuple(each.path for each in (rows, previous) if each and each.path)
    return Comparison(
        model, rows, added, _shares(model, added), notes, measured, amount, drifts, moves, inputs
    )


def _shares(model: Model, added: pd.DataFrame) -> pd.DataFrame:
    sizes, before = np.bincount(added["segment"], minlength=len(model.names)), np.array(model.sizes)
    flagged = added["outlier"][added["segment"] == 0]
    names = [
        unplaced_name(not flagged.all(), flagged.any()) if sizes[0] else model.names[0],
        *model.names[1:],
    ]
    shares = {"name": names, "before": before / before.sum(), "now": sizes / len(added), "rows": sizes}
    listed = [*range(1, len(sizes)), *[0] * bool(model.outlier_class or sizes[0] or before[0])]
    return pd.DataFrame(shares).rename_axis("segment").loc[listed]


def _is_known(reading: Reading, values: pd.DataFrame) -> bool:
    """Whether a column is there, with a number or a category that the model knows."""
    if (column := values.get(reading.name)) is None:
        return False
    return bool((column.isin(reading.levels) if reading.kind == "category" else column.notna()).any())


def _check_filled(typed: Typed, preparation: Preparation) -> None:
    """A column with nothing that the model knows is as good as absent, and would move every share."""
    for reading in preparation.readings if len(typed.values) >= FEWEST_TO_JUDGE else ():
        if typed.values[reading.name].isna().all():
            raise ColumnError(reading.name, "is empty", "the segments depend on it.")
        if not _is_known(reading, typed.values):
            known = quoted(Counter(reading.levels))
            raise ColumnError(reading.name, "has only new categories", f"the segments depend on {known}.")


def _is_far(values: np.ndarray, scale: Scale) -> bool:
    if len(values) < FEWEST_TO_JUDGE:
        return False
    past_caps = np.mean((values < scale.low) | (values > scale.high))
    return bool(past_caps > _PAST_CAPS or scale.drift(np.median(values)) > _FAR)


def _notes(preparation: Preparation, typed: Typed) -> list[Note]:
    values, notes = typed.values, unreadable_notes(typed.unreadable)
    for reading in preparation.readings:
        name, gaps = reading.name, int(values[reading.name].isna().sum())
        if gaps and reading.kind == "number" and preparation.fills_gaps:
            notes.append(Note("{!r} has {:gap}, filled with the earlier median.", name, gaps))
        elif gaps:
            notes.append(Note("{!r} has {:gap}, where the other columns decide.", name, gaps))
    for name, scale in zip(preparation.names, preparation.scales, strict=False):
        if _is_far(values[name].dropna().to_numpy(), scale):
            notes.append(Note("{!r} is far from what it was; check that its unit has not changed.", name))
    for reading in preparation.categories:
        if new := +Counter(values[reading.name].value_counts().drop(list(reading.levels)).to_dict()):
            found = (reading.name, new.total(), quoted(new))
            notes.append(
                Note("{!r} has {:cell} in rare or new categories, which count as blank[: {}].", *found)
            )
    return notes
