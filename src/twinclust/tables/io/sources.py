"""Cells from a text file, a workbook or a data frame, before anything is known of the table in them."""

import codecs
import csv
import io
import re
import statistics
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import chardet
import clevercsv
import narwhals as nw
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from twinclust.tables.errors import TableError
from twinclust.tables.parsing.cells import NUMBER, NUMERIC, cell_kinds, matches

MAX_BYTES = 2_000_000_000  # of a file, and of a workbook once unpacked
MAX_CELLS = 200_000_000
MAX_COLUMNS = 5_000

_SEPARATORS = ",;\t|"
# The sniffer is slow, and learns nothing more from a longer sample.
_SNIFFED_CHARACTERS = 30_000
# A sheet with fewer rows, or with no number in as many, may be a cover page, a summary or a key.
_COVER_ROWS = 30
# Many systems export these under the name of a workbook or a CSV file.
_OTHER_FORMATS = {
    r"(<[^>]*>\s*)*?<(!doctype html|html|table|head|meta|div|style)[\s>]|mime-version:": "an HTML page",
    r"<\?xml|<workbook": "an XML file",
    r'\[\s*[\[{]|\{\s*"[^"]*"\s*:': "a JSON file",
    r"ID;P(WXL|SCALC|;)": "a SYLK file",
}
_SAVE_AGAIN = "open it in a spreadsheet, or the program that made it, and save it again as .xlsx or .csv."


def check_size(amount: int, limit: int, what: str) -> None:
    """Refuse an amount that is past its limit."""
    if amount > limit:
        raise TableError(f"it is too large: the limit is {limit:,} {what}.")


def as_frame(X: Any) -> pd.DataFrame:
    """A pandas frame with the same columns, from Polars, Arrow or whatever pandas itself takes."""
    frame = nw.from_native(X, pass_through=True) if not isinstance(X, pd.DataFrame) else X
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    return frame.to_pandas() if isinstance(frame, nw.DataFrame) else pd.DataFrame(X)


def is_workbook(path: Path) -> bool:
    """Whether a file is a zip or OLE archive, whatever it is called."""
    with path.open("rb") as file:
        return file.read(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class TextFile:
    """A text file, and how it is written: its `encoding`, `separator` and `newline`."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self._data = path.read_bytes()
        encoding = encoding or _detect_encoding(self._data)
        try:
            sample = io.TextIOWrapper(io.BytesIO(self._data), encoding, newline="").read(_SNIFFED_CHARACTERS)
        except LookupError:
            raise TableError(f"there is no encoding called {encoding!r}; try utf-8, cp1252 or gbk.") from None
        self.encoding = codecs.lookup(encoding).name
        if sample.startswith("\ufeff") and self.encoding == "utf-8":
            self.encoding = "utf-8-sig"
        sample = sample.removeprefix("\ufeff")
        _check_is_table(sample)
        self._stated = re.match(r'"?sep=(.)"?[,;\t]*[\r\n]', sample, re.IGNORECASE)
        self.separator = separator = self._stated[1] if self._stated else _sniff(sample)
        self.newline = "\r\n" if "\r\n" in sample else "\n"
        self._padded = separator == " " or (f'{separator} "' in sample and f'{separator}"' not in sample)

    def rows(self) -> Iterator[list[str]]:
        """Each row's cells. A `sep=` line comes as a blank row."""
        text = io.TextIOWrapper(io.BytesIO(self._data), self.encoding, newline="")
        first = text.readline().removeprefix("\ufeff")
        lines = chain(["" if self._stated else first], text)
        reader = csv.reader(lines, delimiter=self.separator, strict=True, skipinitialspace=self._padded)
        line = 0
        try:
            for row in reader:
                line = reader.line_num
                yield row
        except csv.Error as error:
            raise TableError(
                f"line {line + 1} has a stray quotation mark or an endless cell ({error})."
            ) from None

    def regular_columns(self, first: int, width: int) -> list[pa.Array] | None:
        """The cells of `rows` from the `first` on, several times faster, if each line is one full row."""
        data, separator = self._data, self.separator
        stray_quote = f'"(?<=[^{separator}"\\n]")[^{separator}"\\r\\n]'.encode()
        if self._padded or separator not in _SEPARATORS or b"\0" in data or re.search(stray_quote, data):
            return None
        lines = data.count(b"\n") + (not data.endswith(b"\n")) - first
        check_size(lines * width, MAX_CELLS, "cells")
        names = [str(j) for j in range(width)]
        encoding = "utf8" if self.encoding.startswith("utf-8") else self.encoding
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(skip_rows=first, column_names=names, encoding=encoding),
                pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )
        except pa.ArrowInvalid:
            return None
        regular = len(table) == lines and data.count(b'"') % 2 == 0
        return [column.combine_chunks() for column in table.columns] if regular else None


def _detect_encoding(data: bytes) -> str:
    # Offered the DOS code pages too, chardet takes the euro sign of "12,50 €" for a Hebrew letter.
    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(data, encoding_era=era, max_bytes=len(data), prefer_superset=True)
    if found["encoding"] is None:
        raise TableError(f"it is a binary file ({found['mime_type']}); {_SAVE_AGAIN}")
    return found["encoding"]


def _check_is_table(sample: str) -> None:
    if sample[:100].count("\0") > 2:
        raise TableError("it holds NUL bytes, so it is a binary file or needs --encoding.")
    for opening, what in _OTHER_FORMATS.items():
        if re.match(rf"(?is)\s*({opening})", sample):
            raise TableError(f"it is really {what}; {_SAVE_AGAIN}")


def _sniff(sample: str) -> str:
    if len(sample) >= _SNIFFED_CHARACTERS - 1:
        sample = sample[: sample.rfind("\n") + 1] or sample
    dialect = clevercsv.Sniffer().sniff((sample or ",").replace("\0", " "), list(_SEPARATORS))
    separator = dialect.delimiter if dialect and dialect.delimiter else ","
    return " " if _is_spaced(sample, separator) else separator


def _is_spaced(sample: str, rival: str) -> bool:
    """Whether spaces part the lines into equal numbers of cells, some column of which is of numbers."""
    lines = [line.strip() for line in sample.splitlines() if line.strip()]
    rows = [re.findall(r'"[^"]*"|[^ ]+', line) for line in lines]
    width = statistics.mode(map(len, rows)) if rows else 0
    alike = [row for row in rows if len(row) == width]
    if width < 2 or len(alike) < 0.8 * len(rows):
        return False
    cells = pa.array([cell for row in alike for cell in row])
    numeric = matches(cells, NUMBER)
    rivalled = matches(cells.filter(~numeric), rf'^[^"]*[{rival}]').any()
    one_value = cell_kinds([lines])[0] >= NUMERIC  # "1 200" or "3 May 2024"
    return bool(numeric.reshape(-1, width).mean(axis=0).max() > 0.5 > one_value.mean() and not rivalled)


def sheet_rows(path: Path, sheet: str | None) -> tuple[list[list[Any]], str, list[str]]:
    """A sheet's rows of numbers, dates and text; its name; and the names of the other sheets."""
    try:
        _check_archive(path)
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
            _check_calculated(path, names.index(chosen.name) + 1)
            rows = chosen.to_python(skip_empty_area=False, preserve_errors=True)
            return rows, chosen.name, [name for name in names if name != chosen.name]
    except PasswordError:
        raise TableError("it is protected by a password; save a copy without one.") from None
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise TableError(
            f"it is damaged, or a workbook of an unusual kind ({error}); {_SAVE_AGAIN}"
        ) from None


def _check_archive(path: Path) -> None:
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        check_size(sum(part.file_size for part in archive.infolist()), MAX_BYTES, "bytes once unpacked")
        if not any("workbook." in name.lower() or name == "content.xml" for name in archive.namelist()):
            raise TableError("it is a zip archive or a document, not a workbook; unpack or export the table.")
        # A sheet is loaded as a full rectangle, so one far-off cell could take all the memory.
        for name in archive.namelist():
            with archive.open(name) as part:
                extent = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
            if extent:
                width = sum((letter - 64) * 26**place for place, letter in enumerate(extent[1][::-1]))
                check_size(width * int(extent[2]), MAX_CELLS, "cells")


def _check_calculated(path: Path, sheet: int) -> None:
    """A program may write formulas without their values, which would read as blanks."""
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(path) as archive:
        with archive.open(f"xl/worksheets/sheet{sheet}.xml") as part:
            top = part.read(1 << 20)
        if re.search(rb'<c(?![^>]*t="str")[^>]*><f>[^<]*</f>(<v ?/>|<v></v>)?</c>', top):
            raise TableError(f"its formulas have never been calculated; {_SAVE_AGAIN}")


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
