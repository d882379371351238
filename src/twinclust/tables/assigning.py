"""Put new rows in a model's segments, and see what has changed."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from twinclust.tables.columns import ADDED, Typed, apply_readings
from twinclust.tables.errors import ColumnError, TableError
from twinclust.tables.model import Model
from twinclust.tables.naming import NO_DATA, OUTLIERS
from twinclust.tables.preparing import Preparation
from twinclust.tables.scaling import Scale
from twinclust.tables.wording import counted, quoted, unreadable_notes

# A column whose typical value has moved this many deviations is more likely in another unit.
_DRIFT = 2
# So is one with this share of its values past the caps, where few used to be.
_PAST_CAPS = 0.3
_FEWEST_TO_JUDGE = 10


class Assignment(NamedTuple):
    """New rows in the segments.

    Attributes:
        columns: `segment`, `segment_name` and `outlier` for each row.
        shares: by segment, its `name`, its share `before`, its share `now` and its `rows` now.
        notes: sentences on cells that were blank, unreadable or new, and on columns that have moved far.
    """

    columns: pd.DataFrame
    shares: pd.DataFrame
    notes: list[str]


def added_columns(
    labels: np.ndarray, names: list[str], outliers: np.ndarray, index: pd.Index
) -> pd.DataFrame:
    places = np.where((labels == 0) & ~outliers, len(names), labels)
    named = pd.Series([OUTLIERS, *names[1:], NO_DATA], dtype="str").take(places).array
    return pd.DataFrame(dict(zip(ADDED, (labels, named, outliers), strict=True)), index=index)


def assign(model: Model, frame: pd.DataFrame, backend: str, **marks: str | None) -> Assignment:
    """`marks` are `decimal` and `usual_decimal`."""
    if not len(frame):
        raise TableError("The table has no rows.")
    preparation = model.preparation
    typed = apply_readings(frame, preparation.readings, **marks)
    _check_filled(typed, preparation)
    rows = preparation.rows(typed.values)
    labels = model.segments[model.rule.clusters(rows, backend)]
    outliers = np.isin(np.arange(len(frame)), preparation.extremes(typed.values)["row"])
    labels[(outliers & model.outlier_class) | preparation.blank(rows)] = 0

    sizes, before = np.bincount(labels, minlength=len(model.names)), np.array(model.sizes)
    shares = {"name": model.names, "before": before / before.sum(), "now": sizes / len(frame), "rows": sizes}
    listed = [*range(1, len(sizes)), *[0] * bool(model.outlier_class or sizes[0] or before[0])]
    return Assignment(
        added_columns(labels, model.names, outliers, frame.index),
        pd.DataFrame(shares).rename_axis("segment").loc[listed],
        _notes(model, typed),
    )


def _check_filled(typed: Typed, preparation: Preparation) -> None:
    """A column with nothing that the model knows is as good as absent, and would move every share."""
    for reading in preparation.readings if len(typed.values) >= _FEWEST_TO_JUDGE else ():
        column = typed.values[reading.name]
        if column.isna().all():
            raise ColumnError(reading.name, "is empty", "the segments depend on it.")
        if reading.kind == "category" and not column.isin(reading.levels).any():
            known = quoted(Counter(reading.levels))
            raise ColumnError(reading.name, "has only new categories", f"the segments depend on {known}.")


def _has_moved(values: np.ndarray, scale: Scale) -> bool:
    past_caps = np.mean((values < scale.low) | (values > scale.high))
    return bool(past_caps > _PAST_CAPS or scale.drift(np.median(values)) > _DRIFT)


def _notes(model: Model, typed: Typed) -> list[str]:
    values, preparation = typed.values, model.preparation
    notes = unreadable_notes(typed.unreadable)
    for reading, scale in zip(preparation.numbers, preparation.scales, strict=True):
        present = values[reading.name].dropna().to_numpy()
        if blank := len(values) - len(present):
            how = (
                "filled with the earlier median"
                if preparation.fills_gaps
                else "where the other columns decide"
            )
            notes.append(f"{reading.name!r} has {counted(blank, 'gap')}, {how}.")
        if len(present) >= _FEWEST_TO_JUDGE and _has_moved(present, scale):
            notes.append(f"{reading.name!r} is far from what it was; check that its unit has not changed.")
    for reading in preparation.categories:
        if blank := int(values[reading.name].isna().sum()):
            notes.append(f"{reading.name!r} has {counted(blank, 'gap')}, where the other columns decide.")
        others = +Counter(values[reading.name].value_counts().drop(list(reading.levels)).to_dict())
        if others:
            notes.append(
                f"{reading.name!r} has {counted(others.total(), 'cell')} in rare or new categories, which "
                f"count as blank: {quoted(others)}."
            )
    return notes
