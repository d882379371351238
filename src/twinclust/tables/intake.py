"""Whatever a `Segmenter` is given, as rows to segment: its own, or one for each customer of its orders."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from twinclust.contract.sparse import is_sparse
from twinclust.contract.storage import check_in_memory
from twinclust.tables.columns import locate
from twinclust.tables.describing.naming import NO_DATA
from twinclust.tables.errors import TableError
from twinclust.tables.io.reading import Table, distinct_names
from twinclust.tables.io.sources import as_frame
from twinclust.tables.orders import OrderLog, roll_up


class Intake(NamedTuple):
    """Rows to segment.

    Attributes:
        marks: how to read numbers and dates, as for `apply_readings`.
        renamed: where orders were rolled up, what their columns are called now.
        of_order: where orders were rolled up, each order's row of `frame`, or −1, under the orders' index.
    """

    frame: pd.DataFrame
    marks: dict[str, Any]
    notes: list[str]
    path: Path | None
    renamed: Mapping[str, str] = {}
    of_order: pd.Series | None = None

    @property
    def names(self) -> list[str]:
        return distinct_names(self.frame.columns)

    def columns(self, wanted: Any) -> list[str]:
        """The columns that a user means, as the table spells them. A log's own names will do too."""
        meanings = {**self.renamed, **{name: name for name in self.names}}
        names = list(meanings)
        return [meanings[names[place]] for place in locate(names, as_list(wanted))]

    def has(self, name: str) -> bool:
        try:
            return bool(self.columns([name]))
        except TableError:
            return False

    def rolled_up(self, log: OrderLog) -> "Intake":
        customers = roll_up(self.frame, log, **self.marks)
        of_order = pd.Series(customers.of_row, self.frame.index)
        notes = [*self.notes, *customers.notes]
        return self._replace(frame=customers.frame, notes=notes, renamed=log.renamed, of_order=of_order)

    def lined_up(self, added: pd.DataFrame) -> pd.DataFrame:
        """The added columns for each row that was given. An order gets its customer's."""
        if self.of_order is None:
            return added
        nobody = pd.DataFrame([(0, NO_DATA, False)], columns=added.columns)
        # As a category, each name is held once for millions of orders.
        table = pd.concat([added, nobody]).astype({"segment_name": "category"})
        return table.take(np.asarray(self.of_order)).set_axis(self.of_order.index)

    def customers(self, added: pd.DataFrame) -> pd.DataFrame | None:
        return None if self.of_order is None else pd.concat([self.frame, added], axis=1)


def take_in(X: Any, decimal: str | None, dates: str | None) -> Intake:
    marks = {"decimal": decimal, "dates": dates}
    if isinstance(X, Table):
        return Intake(X.cells, marks | {"usual_decimal": X.usual_decimal}, list(X.notes), X.path)
    if isinstance(X, str | Path):
        raise TypeError("X is a path: read it first with twinclust.tables.read_table")
    if is_sparse(X):
        raise TypeError("X is sparse, and Segmenter takes a data frame: pass X.toarray(), or use KMeans")
    check_in_memory(X, "X")
    return Intake(as_frame(X), marks, [], None)


def as_list(names: Any) -> list[Any]:
    return [names] if isinstance(names, str | int) else [] if names is None else list(names)
