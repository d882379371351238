"""Write a table back with columns added."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from twinclust.files import FilePath, check_target, whole_file
from twinclust.tables.errors import TableError
from twinclust.tables.io.reading import Table
from twinclust.tables.io.sources import sheet_rows
from twinclust.tables.parsing.cells import NUMBER, Numbers, as_text, column_text, matches

_ENDINGS = (".csv", ".tsv", ".tab", ".txt", ".xlsx", "")
# A first line that ends in the columns that we add.
_OUR_HEADER = re.compile(r'(?:[^"\r\n]|"[^"]*")*segment(_\d+|)(.)segment_name\1\2outlier\1\r?\n')
_BATCH_ROWS = 50_000
_FORMULA = r"^[\s\pZ]*[=+@＝＋－＠-]"
# A phone number, a duration or a dash, which begin as a formula does.
_HARMLESS = r"^ *(\+[\d ()./-]*( ?(x|ext\.?) ?\d+)?|-\d+:[\d:.]+|-+) *$"
# No leading zero, plus sign or run of digits so long that it is a label.
_BARE_NUMBER = r"^(-?(0|[1-9]\d{0,10})([.,]\d+)?)?$"
_SHEET_ROWS, _SHEET_CELL_LENGTH, _SHEET_DIGITS = 1_048_576, 32_767, 15
_TIME_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
}


class Formatted(NamedTuple):
    """A workbook's number, and the format that shows it as it was written."""

    number: float
    format: str


def check_output(path: FilePath, *, force: bool = False, inputs: Iterable[FilePath] = ()) -> None:
    """Refuse a name that `write_table` would, before any work is done."""
    if Path(path).suffix.lower() not in _ENDINGS:
        raise TableError(f"Cannot write {path}: tables are written as .csv, .tsv, .txt or .xlsx.")
    check_target(path, force=force, inputs=inputs, is_ours=_is_labelled_table)


def _is_labelled_table(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        with path.open("rb") as file:  # without its NULs, UTF-16 reads as any other encoding does
            return bool(_OUR_HEADER.match(file.read(1 << 20).replace(b"\0", b"").decode("latin-1")))
    try:
        rows, _, other_sheets = sheet_rows(path, None)
        with zipfile.ZipFile(path) as archive:  # a spreadsheet that saves it again puts its own version here
            untouched = b"<AppVersion>12.0000<" in archive.read("docProps/app.xml")
        header = ",".join(re.sub(r"\W", " ", str(name)) for name in rows[0])
    except (TableError, LookupError):
        return False
    return untouched and not other_sheets and bool(_OUR_HEADER.match(header + "\n"))


def write_table(
    table: Table,
    added: Mapping[str, Any] | pd.DataFrame,
    path: FilePath,
    *,
    force: bool = False,
    inputs: Iterable[FilePath] = (),
) -> list[str]:
    """Write every data row as it was read, followed by the added columns.

    A path ending in .xlsx gets a workbook, in which text stays text. Any other gets the input's separator,
    encoding and line ending, with an apostrophe before each cell that a spreadsheet would run as a formula.

    Args:
        added: a sequence of values, one per row, under each new column's name.
        force: replace a file even if it is not a table that twinclust labelled.
        inputs: files besides the table's own that must never be replaced.

    Returns:
        The added columns' names as written: if the table has one of them already, all gain "_2".
    """
    inputs = (table.path, *inputs)
    check_output(path, force=force, inputs=inputs)
    taken = {name.casefold() for name in table.cells.columns}
    tries = ([name if copy == 1 else f"{name}_{copy}" for name in added] for copy in count(1))
    names = next(names for names in tries if taken.isdisjoint(map(str.casefold, names)))
    extra = [pd.Series(values) for _, values in added.items()]
    if any(len(column) != len(table.cells) for column in extra):
        raise ValueError(f"Each added column needs {len(table.cells)} values.")
    with whole_file(path, force=force, inputs=inputs, is_ours=_is_labelled_table) as scratch:
        write = _write_sheet if scratch.suffix.lower() == ".xlsx" else _write_text
        write(table, table.header + names, extra, scratch)
    return names


def _write_text(table: Table, header: list[str], extra: list[pd.Series], path: Path) -> None:
    separator, ending = table.separator, path.suffix.lower()
    if ending == ".tsv" or separator == " ":  # segments' names have spaces in them
        separator = "," if ending == ".csv" else "\t"
    if table.sheet_values:
        own = zip(*table.sheet_values, strict=True)
        columns = [pa.array([as_text(value, padded=False) for value in column]) for column in own]
    else:
        columns = [column_text(column) for _, column in table.cells.items()]
    columns += map(column_text, extra)
    try:
        with path.open("w", encoding=table.encoding, newline="") as file:
            file.write(separator.join(_fields(pa.array(header), separator).to_pylist()) + table.newline)
            for start in range(0, len(table.cells), _BATCH_ROWS):
                fields = [_fields(column[start : start + _BATCH_ROWS], separator) for column in columns]
                lines = pc.binary_join_element_wise(*fields, separator)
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
        risky[risky] = ~(matches(suspects, NUMBER) | matches(suspects, _HARMLESS))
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
    # The rows wait in the scratch folder, which is always removed. A zip in memory cannot fail half closed.
    options = {"constant_memory": True, "tmpdir": path.parent, "nan_inf_to_errors": True, "use_zip64": True}
    book = xlsxwriter.Workbook(zipped := io.BytesIO(), options)
    sheet, formats = book.add_worksheet(), dict[str, Any]()
    sheet.freeze_panes(1, 0)
    for j, name in enumerate(header):
        sheet.set_column(j, j, min(max(len(name) + 2, 19), 40))
        _write_string(sheet, 0, j, name)
    for i, (row, *labels) in enumerate(zip(rows, *added, strict=True), 1):
        for j, value in enumerate([*row, *labels]):
            if isinstance(value, datetime.timedelta):
                value = Formatted(value / datetime.timedelta(days=1), "[h]:mm:ss")
            value, code = value if isinstance(value, Formatted) else (value, _TIME_FORMATS.get(type(value)))
            if code and code not in formats:
                formats[code] = book.add_format({"num_format": code})
            if code or isinstance(value, int | float):
                sheet.write(i, j, value, formats.get(code or ""))
            else:
                _write_string(sheet, i, j, as_text(value))
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None
    path.write_bytes(zipped.getbuffer())


def _sheet_cells(column: pd.Series) -> list[Any]:
    """A column for a workbook: numbers that can be summed, unless that loses a digit or merges two cells."""
    cells = column_text(column)
    if not matches(cells, _BARE_NUMBER).all():
        return cells.to_pylist()
    numbers, texts = Numbers(cells), cells.to_pylist()
    values = numbers.values(next(iter(numbers.marks), None))
    sure_of_mark = len(numbers.marks) == 1 or not (numbers.marks or len(numbers.doubtful))
    fits = not matches(cells, rf"[1-9]([.,]?\d){{{_SHEET_DIGITS}}}|^-0[.,]?0*$").any()
    if not (sure_of_mark and fits and len(pd.unique(values)) == len(set(texts))):
        return texts
    decimals = pc.utf8_length(pc.replace_substring_regex(cells, r"^-?\d+[.,]?", "")).to_pylist()
    return [
        text and (Formatted(value, "0." + "0" * places) if places else value)
        for text, value, places in zip(texts, values.tolist(), decimals, strict=True)
    ]


def _write_string(sheet: Any, row: int, column: int, text: str) -> None:
    if len(text) > _SHEET_CELL_LENGTH:
        raise TableError(f"Row {row} has a cell too long for a workbook; write to a .csv file.")
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup and not escape it.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    elif text:
        sheet.write_string(row, column, text)
