"""Write a table back with columns added."""

import datetime
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter

from twinclust.tables.cells import NUMBER, Numbers, column_text, matches
from twinclust.tables.errors import TableError
from twinclust.tables.reading import Table
from twinclust.tables.sources import as_text

_BATCH_ROWS = 50_000
_FORMULA = r"^[\s\pZ]*[=+@＝＋－＠-]"
_PHONE_OR_DASH = r"^ *(\+[\d ()./-]*( ?(x|ext\.?) ?\d+)?|-+) *$"
# No leading zero, sign or long run of digits that a spreadsheet would drop.
_BARE_NUMBER = r"^(-?(0|[1-9]\d{0,10})([.,]\d+)?)?$"
_OTHER_FORMATS = (
    ".xls",
    ".xlsm",
    ".xlsb",
    ".ods",
    ".numbers",
    ".parquet",
    ".json",
    ".html",
    ".pdf",
    ".gz",
    ".zip",
)
_SHEET_ROWS, _SHEET_CELL_LENGTH = 1_048_576, 32_767
_TIME_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


@contextmanager
def whole_file(path: str | Path, *, inputs: tuple[str | Path, ...] = ()) -> Iterator[Path]:
    """Give a scratch file to write, which replaces `path` only if the block ends well.

    Raises:
        TableError: `path` is one of `inputs`, under any name, or cannot be written.
    """
    target = Path(os.path.realpath(path))
    scratch = target.parent / f".twinclust-{secrets.token_hex(8)}.part"
    try:
        if target.exists() and any(Path(source).exists() and target.samefile(source) for source in inputs):
            raise TableError(f"Will not write over the input {target.name}; choose another name.")
        if target.exists() and not target.is_file():
            raise TableError(f"Cannot write {path}: it is not an ordinary file.")
        scratch.touch(exist_ok=False)
        try:
            if target.exists():
                shutil.copymode(target, scratch)
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise TableError(f"Cannot write {path}: {error.strerror or error}.") from None


def check_format(path: str | Path) -> None:
    """Refuse a name that promises a kind of file that `write_table` does not write."""
    if Path(path).suffix.lower() in _OTHER_FORMATS:
        raise TableError(f"Cannot write {path}: tables are written as .csv, .tsv or .xlsx.")


def write_table(
    table: Table,
    added: Mapping[str, Any] | pd.DataFrame,
    path: str | Path,
    *,
    inputs: tuple[str | Path, ...] = (),
) -> list[str]:
    """Write every data row as it was read, followed by the added columns: whole, and never over the input.

    A path ending in .xlsx gets a workbook, in which text stays text. Any other gets the input's separator
    (tabs, for .tsv), encoding and line ending, with an apostrophe before each cell that a spreadsheet would
    run as a formula.

    Args:
        added: a sequence of values, one per row, under each new column's name.
        inputs: other files that must not be written over.

    Returns:
        The added columns' names as written: if the table has one of them already, all gain "_2".
    """
    check_format(path)
    taken = {name.casefold() for name in table.cells.columns}
    tries = ([name if copy == 1 else f"{name}_{copy}" for name in added] for copy in count(1))
    names = next(names for names in tries if taken.isdisjoint(map(str.casefold, names)))
    extra = [pd.Series(values) for _, values in added.items()]
    if any(len(column) != len(table.cells) for column in extra):
        raise ValueError(f"Each added column needs {len(table.cells)} values.")
    suffix = Path(path).suffix.lower()
    with whole_file(path, inputs=(table.path, *inputs)) as scratch:
        write = _write_sheet if suffix == ".xlsx" else _write_text
        write(
            replace(table, separator="\t") if suffix == ".tsv" else table,
            table.header + names,
            extra,
            scratch,
        )
    return names


def _write_text(table: Table, header: list[str], extra: list[pd.Series], path: Path) -> None:
    if table.sheet_values:
        own = zip(*table.sheet_values, strict=True)
        columns = [pa.array([as_text(value, padded=False) for value in column]) for column in own]
    else:
        columns = [column_text(column) for _, column in table.cells.items()]
    columns += map(column_text, extra)
    try:
        with path.open("w", encoding=table.encoding, newline="") as file:
            file.write(
                table.separator.join(_fields(pa.array(header), table.separator).to_pylist()) + table.newline
            )
            for start in range(0, len(table.cells), _BATCH_ROWS):
                fields = [_fields(column[start : start + _BATCH_ROWS], table.separator) for column in columns]
                lines = pc.binary_join_element_wise(*fields, table.separator)
                file.write(table.newline.join(lines.to_pylist()) + table.newline)
    except UnicodeEncodeError as error:
        character = error.object[error.start]
        raise TableError(f"Cannot write {character!r} in {table.encoding}; write to an .xlsx file.") from None


def _fields(cells: pa.Array, separator: str) -> pa.Array:
    """Cells as CSV fields: formulas disarmed, and quoted where they must be."""
    # One look at the joined text spares most columns the patterns.
    text = pc.binary_join(pa.ListArray.from_arrays([0, len(cells)], cells), "")[0].as_py()
    if any(sign in text for sign in "=+-@＝＋－＠"):
        risky = matches(cells, _FORMULA)
        suspects = pc.utf8_trim_whitespace(cells.filter(risky))
        risky[risky] = ~(matches(suspects, NUMBER) | matches(suspects, _PHONE_OR_DASH))
        if risky.any():
            cells = pc.if_else(risky, pc.binary_join_element_wise("'", cells, ""), cells)
    if any(sign in text for sign in '"\r\n,;\t' + separator):
        # A spreadsheet set to another separator would split "a;=1" and run the rest.
        special = matches(cells, rf'["\r\n\x{{{ord(separator):x}}}]|[,;\t]\s*[=+@-]')
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
        cells = pc.if_else(special, quoted, cells)
    return cells


def _write_sheet(table: Table, header: list[str], extra: list[pd.Series], path: Path) -> None:
    if len(table.cells) >= _SHEET_ROWS:
        raise TableError(f"A sheet holds at most {_SHEET_ROWS:,} rows; write to a .csv file.")
    rows = table.sheet_values or zip(*(_sheet_cells(cells) for _, cells in table.cells.items()), strict=True)
    added = [column.astype(object).where(column.notna(), "").tolist() for column in extra]
    options = {"constant_memory": True, "nan_inf_to_errors": True, "use_zip64": True}
    with path.open("wb") as file, xlsxwriter.Workbook(file, options) as book:
        sheet = book.add_worksheet()
        formats = {kind: book.add_format({"num_format": code}) for kind, code in _TIME_FORMATS.items()}
        sheet.freeze_panes(1, 0)
        for j, name in enumerate(header):
            sheet.set_column(j, j, min(max(len(name) + 2, 19), 40))
            _write_cell(sheet, 0, j, name, formats)
        for i, (row, *labels) in enumerate(zip(rows, *added, strict=True), 1):
            for j, value in enumerate([*row, *labels]):
                _write_cell(sheet, i, j, value, formats)


def _sheet_cells(column: pd.Series) -> list[Any]:
    """A text file's column for a workbook: as numbers that can be summed, if that is plainly all it has."""
    cells = column_text(column)
    if matches(cells, _BARE_NUMBER).all():
        numbers = Numbers(cells)
        mark = next(iter(numbers.marks), None)
        if len(numbers.marks) == 1 or not (numbers.marks or len(numbers.doubtful)):
            return pd.Series(numbers.values(mark), dtype=object).where(numbers.found, "").tolist()
    return cells.to_pylist()


def _write_cell(sheet: Any, row: int, column: int, value: Any, formats: dict[Any, Any]) -> None:
    if isinstance(value, int | float) or type(value) in formats:
        sheet.write(row, column, value, formats.get(type(value)))
    elif len(text := as_text(value)) > _SHEET_CELL_LENGTH:
        raise TableError(f"Row {row} has a cell too long for a workbook; write to a .csv file.")
    elif text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup and not escape it.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    elif text:
        sheet.write_string(row, column, text)
