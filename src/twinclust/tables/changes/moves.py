"""Who moved where: this month's rows, matched with last month's labelled table."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from twinclust.tables.columns import ADDED, infer_readings, locate
from twinclust.tables.errors import TableError
from twinclust.tables.io.reading import distinct_names
from twinclust.tables.parsing import words
from twinclust.tables.parsing.cells import column_text

NEW, GONE = "new", "gone"


class Moves(NamedTuple):
    """Customers in two tables.

    Attributes:
        key: the column that matches them.
        previous: each row's earlier segment, missing for a newcomer.
        counts: customers by earlier segment (and "new") down, and by present segment (and "gone") across.
    """

    key: str
    previous: pd.Series
    counts: pd.DataFrame

    @property
    def matched(self) -> pd.DataFrame:
        return self.counts.drop(index=NEW, columns=GONE)

    def sentence(self) -> str:
        both, stayed = self.matched.to_numpy().sum(), np.trace(self.matched)
        return (
            f"Of {both:,} in both tables, {stayed:,} stayed in their segment and {both - stayed:,} moved. "
            f"New: {self.counts.loc[NEW].sum():,}. Gone: {self.counts[GONE].sum():,}."
        )


def find_moves(
    frame: pd.DataFrame, labels: np.ndarray, previous: pd.DataFrame, names: list[str], key: str | None
) -> Moves:
    """`names` are the segments', by number. Without a `key`, an identifier in both tables is taken."""
    frame, previous = (each.set_axis(distinct_names(each.columns), axis=1) for each in (frame, previous))
    earlier = _earlier_segments(previous, names)
    key = key or _shared_identifier(frame, previous)
    now, then = (_keys(each.iloc[:, locate(list(each), [key])[0]]) for each in (frame, previous))
    # A labelled list of orders names a customer many times, always with one segment.
    before = pd.DataFrame({"key": then, "before": earlier}).dropna().drop_duplicates()
    if before["key"].duplicated().any() or now.dropna().duplicated().any():
        raise TableError(
            f"Cannot tell who moved: some values of {key!r} repeat; name another column with --id."
        )
    was = now.map(before.set_index("key")["before"]).astype("Int64")
    if was.isna().all():
        raise TableError(f"Cannot tell who moved: no value of {key!r} is in both tables.")

    size, gone = len(names), before["before"][~before["key"].isin(now)]
    counts = np.zeros((size + 1, size + 1), int)
    np.add.at(counts, (was.fillna(size).to_numpy(int), labels), 1)
    np.add.at(counts, (gone.to_numpy(), size), 1)
    table = pd.DataFrame(
        counts, pd.Index([*range(size), NEW], name="before"), pd.Index([*range(size), GONE], name="now")
    )
    listed = [*range(1, size), *[0] * bool(counts[0].any() or counts[:, 0].any())]
    return Moves(key, was.set_axis(frame.index), table.loc[[*listed, NEW], [*listed, GONE]])


def _earlier_segments(previous: pd.DataFrame, names: list[str]) -> np.ndarray:
    """The segments of the latest run, which must be these same segments."""
    ending = next(
        (name.removeprefix(ADDED[1]) for name in previous.columns[::-1] if name.startswith(ADDED[1])), ""
    )
    if not {ADDED[0] + ending, ADDED[1] + ending}.issubset(previous):
        raise TableError("The previous table has no segments; give one that `cluster` or `assign` wrote.")
    numbers = pd.to_numeric(previous[ADDED[0] + ending].astype(str), errors="coerce").to_numpy(float)
    pairs = pd.DataFrame({"number": numbers, "name": previous[ADDED[1] + ending].astype(str).to_numpy()})
    for number, name in pairs.drop_duplicates().itertuples(index=False):
        if number and (number not in range(len(names)) or name.lstrip("'") != names[int(number)].lstrip("'")):
            raise TableError(
                f"The previous table has other segments than this model, such as {name[:60]!r}; "
                "label it with this model first."
            )
    return numbers.astype(int)


def _shared_identifier(frame: pd.DataFrame, previous: pd.DataFrame) -> str:
    """A row's number is an identifier too, but matches nobody: the name must speak of a person or an ID."""
    for named in (words.PERSON + words.EMAIL, ("id", "uuid", "guid")):
        shared = [name for name in frame if name in previous and words.is_named(name, named)]
        for reading in infer_readings(frame[shared]):
            if reading.kind == "identifier" and not _keys(frame[reading.name]).dropna().duplicated().any():
                return reading.name
    raise TableError("Cannot tell who moved: name the column that identifies a customer with --id.")


def _keys(column: pd.Series) -> pd.Series:
    """Identifiers without what a spreadsheet may have changed: spaces, leading zeros and a final `.0`."""
    text = pd.Series(column_text(column), dtype="string").str.strip().str.removeprefix("'")
    return text.str.replace(r"^0*(\d+)(\.0)?$", r"\1", regex=True).mask(text == "")
