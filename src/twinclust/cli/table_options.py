"""What `cluster` and `assign` share: reading a file, writing it back and talking about it."""

import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

try:
    import pandas as pd

    from twinclust.tables import Table, read_table, write_table
except ModuleNotFoundError as error:
    raise ImportError(
        f"Tables need {error.name}: install twinclust with its extra, twinclust[tables]."
    ) from None

from twinclust.models.base import BACKENDS
from twinclust.tables.progress import step


class NewFile(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if str(value).endswith(("/", os.sep)):  # Path would drop the slash, and a file would take the name
            raise click.ClickException(f"{value} names a folder; give a file's name.")
        return super().convert(value, param, ctx)


NEW_FILE = NewFile(dir_okay=False, path_type=Path)
_OPTIONS = [
    click.option(
        "--backend",
        type=click.Choice(BACKENDS),
        default="fast",
        help="Both give the same segments; the reference suits a few hundred rows.",
    ),
    click.option("--encoding", help="Of a text file, such as utf-8, cp1252 or gbk.  [default: detected]"),
    click.option("--sheet", help="Of a workbook, by name.  [default: the first with a table]"),
    click.option(
        "--header",
        type=click.IntRange(0),
        metavar="N",
        help="The row of column names, counted from 1; 0 if there is none.  [default: found]",
    ),
    click.option(
        "--decimal",
        type=click.Choice([".", ","]),
        help="The decimal mark, where a cell like 1,234 could be read either way.",
    ),
]


def _column_types(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> dict[str, Any]:
    """`Zip=category` declares a kind, and `Tier=Bronze<Silver<Gold` an order."""
    types: dict[str, Any] = {}
    for text in given:
        name, _, kind = text.partition("=") if "<" in text else text.rpartition("=")
        if not name:
            raise click.BadParameter(f"write it as COLUMN=KIND, unlike {text!r}.")
        types[name.strip()] = (
            [level.strip() for level in kind.split("<")] if "<" in kind else kind.strip().lower()
        )
    return types


force_option = click.option(
    "--force", is_flag=True, help="Replace files even if twinclust did not write them."
)
dates_option = click.option(
    "--dates",
    type=click.Choice(["dmy", "mdy", "ymd"], case_sensitive=False),
    help="The order of day, month and year, where a date like 01/02/24 could be read either way.",
)
types_option = click.option(
    "--type",
    "types",
    multiple=True,
    callback=_column_types,
    metavar="COLUMN=KIND",
    help='Read a column as a number, category, date or rank, or in an order: --type "Tier=Tin<Silver<Gold"',
)
per_option = click.option(
    "--per",
    metavar="COLUMN",
    help="Add up orders by this column of customers, or not at all with `--per row`.  [default: found]",
)


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def on_a_terminal() -> bool:
    return sys.stderr.isatty()


def say(text: str, **style: Any) -> None:
    """Print a line. Control characters from a user's cells must not reach the terminal."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    text = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text).encode(encoding, "replace").decode(encoding)
    click.secho(text, **style)


def read(file: Path, encoding: str | None, sheet: str | None, header: int | None) -> Table:
    with step("Reading", on_a_terminal()):
        return read_table(file, encoding=encoding, sheet=sheet, header=header)


def beside(table: Table, ending: str) -> Path:
    """Where a labelled table goes by default."""
    kept = table.path.suffix if table.path.suffix.lower() in (".tsv", ".tab", ".txt") else ".csv"
    return table.path.with_name(f"{table.path.stem}_{ending}{kept if table.sheet is None else '.xlsx'}")


def write(table: Table, columns: pd.DataFrame, output: Path, *inputs: Path, force: bool = False) -> list[str]:
    """Write the labelled table. Returns a note if the added columns' names were taken."""
    added = columns.assign(outlier=columns["outlier"].map({False: "no", True: "yes"}))
    with step("Writing", on_a_terminal()):
        names = write_table(table, added, output, force=force, inputs=inputs)
    note = f"The table already had a column of such a name, so the new ones are {', '.join(names)}."
    return [] if names == list(added) else [note]
