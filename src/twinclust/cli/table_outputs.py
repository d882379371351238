"""The files that `cluster` and `assign` leave: all of them, or none."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from twinclust.cli.table_options import say, write
from twinclust.files import check_target, whole_file
from twinclust.pages import PAGE_ENDINGS
from twinclust.tables import Table, TableError
from twinclust.tables.columns import ADDED, PREVIOUS
from twinclust.tables.io.writing import check_output


class Outputs(NamedTuple):
    table: Path
    report: Path | None
    model: Path | None
    force: bool
    inputs: tuple[Path, ...]

    def check(self) -> None:
        """Refuse a slip in the names before the long steps, and before it can cost another file."""
        paths = [os.path.realpath(path) for path in (self.table, self.report, self.model) if path]
        if len(set(paths)) < len(paths):
            raise TableError("The table, the report and the model each need a file of their own.")
        check_output(self.table, force=self.force, inputs=self.inputs)
        for option, path, endings in (
            ("--report", self.report, PAGE_ENDINGS),
            ("--model", self.model, (".json",)),
        ):
            if path and path.suffix.lower() not in endings:
                raise TableError(f"The name for {option} must end in {endings[0]}, unlike {path}.")
            if path:
                check_target(path, force=self.force, inputs=self.inputs)

    def write(
        self,
        table: Table,
        added: pd.DataFrame,
        customers: pd.DataFrame | None,
        page: str,
        model: str = "",
        previous: pd.Series | None = None,
    ) -> list[str]:
        """Write the table, or its `customers` if it was rolled up. Returns notes for the user."""
        if customers is not None:
            table, added = (
                table.with_cells(customers.iloc[:, : -len(ADDED)]),
                customers.iloc[:, -len(ADDED) :],
            )
        if previous is not None:
            added = pd.concat([previous.rename(PREVIOUS), added], axis=1)
        # The report and the model take their places only once the table has.
        with ExitStack() as stack:
            for path, text in ((self.report, page), (self.model, model)):
                if path:
                    scratch = stack.enter_context(whole_file(path, force=self.force, inputs=self.inputs))
                    scratch.write_text(text, encoding="utf-8", errors="replace", newline="")
            return write(table, added, self.table, *self.inputs, force=self.force)

    def announce(self) -> None:
        say("")
        for what, path in (("Table: ", self.table), ("Report:", self.report), ("Model: ", self.model)):
            if path:
                say(f"{what} {path}")
