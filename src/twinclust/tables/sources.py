"""Rows of cells from a text file or a workbook, before anything is known of the table in them."""

import codecs
import csv
import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import chardet
import clevercsv
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from twinclust.tables.errors import TableError

MAX_BYTES = 2_000_000_000  # of a file, and of a workbook once unpacked
MAX_CELLS = 200_000_000
MAX_COLUMNS = 5_000

_SEPARATORS = ",;\t|"
# The sniffer is slow, and learns nothing more from a longer sample.
_SNIFFED_CHARACTERS = 30_000
# A sheet with fewer rows, or with no number in as many, may be a cover page, a summary or a key.
_COVER_ROWS = 30


def check_size(amount: int, limit: int, what: str) -> None:
    """Refuse an amount that is past its limit."""
    if amount > limit:
        raise TableError(f"it is too large: the limit is {limit:,} {what}.")


def is_workbook(path: Path) -> bool:
    """Whether a file is a zip or OLE archive, or is named as one."""
    with path.open("rb") as file:
        archive = file.read(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
    return archive or path.suffix.lower() in (".xlsx", ".xlsm", ".xlsb", ".ods")


def text_rows(path: Path, encoding: str | None) -> tuple[Iterator[list[str]], str, str, str]:
    """A text file's rows, separator, encoding and line ending. A `sep=` line comes as a blank row."""
    data = path.read_bytes()
    # Offered the DOS code pages too, chardet takes the euro sign of "12,50 €" for a Hebrew letter.
    era = chardet.EncodingEra.MODERN_WEB
    encoding = (
        encoding
        or chardet.detect(data, encoding_era=era, max_bytes=len(data), prefer_superset=True)["encoding"]
    )
    if encoding is None:
        raise TableError("it is a binary file, not a CSV, TSV or Excel table.")
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
        sample = text.read(_SNIFFED_CHARACTERS)
    except LookupError:
        raise TableError(f"there is no encoding called {encoding!r}; try utf-8, cp1252 or gbk.") from None
    if "\0" in sample[:100]:
        raise TableError("it holds NUL bytes, so it is a binary file or needs --encoding.")
    marked = sample.startswith("\ufeff")
    text.seek(0)
    text.read(marked)
    encoding = codecs.lookup(encoding).name
    if marked and encoding == "utf-8":
        encoding = "utf-8-sig"

    stated = re.match(r'\ufeff?"?sep=(.)"?[,;\t]*[\r\n]', sample, re.IGNORECASE)
    separator = stated[1] if stated else _sniff(sample)
    padded = f'{separator} "' in sample and f'{separator}"' not in sample.replace(f'{separator} "', "")
    reader = csv.reader(text, delimiter=separator, strict=True, skipinitialspace=padded)
    return _checked(reader, bool(stated)), separator, encoding, "\r\n" if "\r\n" in sample else "\n"


def _sniff(sample: str) -> str:
    whole_lines = sample[: sample.rfind("\n") + 1] if len(sample) == _SNIFFED_CHARACTERS else sample
    dialect = clevercsv.Sniffer().sniff((whole_lines or sample or ",").replace("\0", " "), list(_SEPARATORS))
    return dialect.delimiter if dialect and dialect.delimiter else ","


def _checked(reader: Any, skip_first: bool) -> Iterator[list[str]]:
    line = 0
    try:
        if skip_first:
            next(reader)
            yield []
        for row in reader:
            line = reader.line_num
            yield row
    except csv.Error as error:
        raise TableError(
            f"line {line + 1} has a stray quotation mark or an endless cell ({error})."
        ) from None


def sheet_rows(path: Path, sheet: str | None) -> tuple[list[list[Any]], str, list[str]]:
    """A sheet's rows of numbers, dates and text; its name; and the names of the other sheets."""
    try:
        _check_unpacked_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = book.sheet_names
            sheet = next((name for name in names if sheet and name.casefold() == sheet.casefold()), sheet)
            if sheet is not None and sheet not in names:
                raise TableError(f"it has no sheet {sheet!r}; --sheet can be {', '.join(map(repr, names))}.")
            chosen = (
                _first_table(book)
                if sheet is None
                else book.get_sheet_by_name(sheet, load_merged_cells=False)
            )
            last_row, last_column = chosen.end or (0, 0)
            check_size(last_row * last_column, MAX_CELLS, "cells")
            rows = chosen.to_python(skip_empty_area=False, preserve_errors=True)
            return rows, chosen.name, [name for name in names if name != chosen.name]
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise TableError(f"it is a damaged or password-protected workbook ({error}).") from None


def _check_unpacked_size(path: Path) -> None:
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        check_size(sum(part.file_size for part in archive.infolist()), MAX_BYTES, "bytes once unpacked")
        # A sheet is loaded as a full rectangle, so one far-off cell could take all the memory.
        for name in archive.namelist():
            with archive.open(name) as part:
                extent = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
            if extent:
                width = sum((letter - 64) * 26**place for place, letter in enumerate(extent[1][::-1]))
                check_size(width * int(extent[2]), MAX_CELLS, "cells")


def _first_table(book: CalamineWorkbook) -> Any:
    """The first visible sheet that is more than a cover page, or else the fullest."""
    covers = []
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            top = (
                sheet.to_python(nrows=_COVER_ROWS) if sheet.height >= _COVER_ROWS and sheet.width > 1 else []
            )
            if any(type(cell) in (int, float) for row in top for cell in row):
                return sheet
            covers.append(sheet)
    if not covers:
        raise TableError("it has no visible sheet; name one with --sheet.")
    return max(covers, key=lambda sheet: sheet.height * sheet.width)


def as_text(value: Any, padded: bool = True) -> str:
    """A workbook's or a DataFrame's cell as a spreadsheet would type it.

    A `padded` 1.234 is 1.2340, so that it is never mistaken for digits in thousands.
    """
    if isinstance(value, float):
        text = repr(float(value)).removesuffix(".0")
        return text + "0" if padded and text[-4:-3] == "." else text
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value.value if isinstance(value, CellError) else value)
