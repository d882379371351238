"""Read a CSV, TSV or Excel file into a table of text cells."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, compress, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from twinclust.tables import sources
from twinclust.tables.cells import matches
from twinclust.tables.data_rows import find_data_rows
from twinclust.tables.errors import TableError
from twinclust.tables.layout import EDGE_ROWS, Top, find_top, header_names
from twinclust.tables.wording import counted, quoted

# Cells held as Python strings at one time: few enough to stay in the cache.
_BATCH_CELLS = 40_000
_QUOTED_ROWS = 5


@dataclass
class Table:
    """A file's data rows, and what is needed to write them back in the same form.

    Attributes:
        path: the file that was read.
        cells: every data row in order, each cell as written. Column names are trimmed and distinct;
            a column without one is called "column 3".
        header: the column names as written.
        notes: sentences for the user on what was skipped or chosen.
        separator, encoding, newline: how a text file was written.
        sheet: the sheet that was read, or None for a text file.
        sheet_values: a sheet's data rows, with numbers and dates still numbers and dates.
    """

    path: Path
    cells: pd.DataFrame
    header: list[str]
    notes: list[str]
    separator: str = ","
    encoding: str = "utf-8-sig"
    newline: str = "\r\n"
    sheet: str | None = None
    sheet_values: list[list[Any]] | None = field(default=None, repr=False)

    @property
    def usual_decimal(self) -> str | None:
        """The decimal mark that the file's form implies: a point, if commas part the cells."""
        return "." if self.separator == "," and self.sheet is None else None


def read_table(
    path: str | Path, *, encoding: str | None = None, sheet: str | None = None, header: int | None = None
) -> Table:
    """Read the table in a CSV, TSV, xlsx, xls or ods file, leaving out titles, totals and the like.

    Args:
        encoding: a text file's encoding; detected by default (`--encoding`).
        sheet: a workbook's sheet; by default the first that holds a table (`--sheet`).
        header: the row of column names, counted from 1, or 0 for none; found by default (`--header`).

    Raises:
        TableError: the file is unreadable, has no data rows, or is past a limit: 2 GB (for a
            workbook, once unpacked), 200 million cells or 5,000 columns.
    """
    path = Path(path)
    try:
        sources.check_size(path.stat().st_size, sources.MAX_BYTES, "bytes")
        if not path.stat().st_size:
            raise TableError("it is empty.")
        return (
            _read_sheet(path, sheet, header)
            if sources.is_workbook(path)
            else _read_text(path, encoding, header)
        )
    except OSError as error:
        reason = f"{error.strerror or error}."
    except UnicodeError as error:
        reason = f"it is not {getattr(error, 'encoding', encoding)} text; name its encoding with --encoding."
    except TableError as error:
        reason = str(error)
    raise TableError(f"Cannot read {path.name or path}: {reason}")


def _read_text(path: Path, encoding: str | None, header: int | None) -> Table:
    rows, separator, used, newline = sources.text_rows(path, encoding)
    table, _, _ = _extract(path, rows, header)
    table.separator, table.encoding, table.newline = separator, used, newline
    if encoding is None and not used.startswith("utf") and (word := _accented_word(table)):
        table.notes.append(f"Read the text as {used}; if {word!r} looks wrong, name another with --encoding.")
    return table


def _accented_word(table: Table) -> str:
    """A name or cell beyond ASCII, by which a user can check the encoding: a few letters can mislead."""
    for cells in chain([pa.array(table.header)], (pa.array(column) for _, column in table.cells.items())):
        if (place := pc.index(pc.string_is_ascii(cells), False).as_py()) >= 0:
            return cells[place].as_py()[:60]
    return ""


def _read_sheet(path: Path, sheet: str | None, header: int | None) -> Table:
    values, name, others = sources.sheet_rows(path, sheet)
    table, rows, columns = _extract(path, (list(map(sources.as_text, row)) for row in values), header)
    table.sheet = name
    table.sheet_values = [list(compress(values[i], columns)) for i in rows]
    if others and sheet is None:
        table.notes.insert(
            0, f"Read the sheet {name!r}; --sheet picks another: {', '.join(map(repr, others))}."
        )
    return table


def _extract(
    path: Path, rows: Iterator[list[str]], header: int | None
) -> tuple[Table, np.ndarray, list[bool]]:
    """The table among the rows, the indices of its rows, and which columns it keeps."""
    head = list(islice(rows, EDGE_ROWS + abs(header or 0)))
    if not any(cell.strip() for row in head for cell in row):
        raise TableError("it is empty.")
    sources.check_size(max(map(len, head)), sources.MAX_COLUMNS, "columns")
    if header is not None and not 0 <= header <= len(head):
        raise TableError(f"it has no row {header} for --header.")
    top = find_top(head) if header is None else Top((header - 1,) if header else (), header)
    written = header_names([head[i] for i in top.header])
    width = len(written) or _unnamed_width(head, top.first)
    columns = _columns(chain(head[top.first :], rows), width, top.first)
    keep, below = find_data_rows(columns, written)
    if not keep.any():
        raise TableError("it has no rows of data.")
    if not keep.all():
        for j, column in enumerate(columns):
            columns[j] = column.filter(keep)
    written = written + [""] * (width - len(written))
    used = [
        bool(name.strip() or matches(column, r"\S").any())
        for name, column in zip(written, columns, strict=True)
    ]
    written = list(compress(written, used))
    names = distinct_names(written)
    cells = pa.table(list(compress(columns, used)), names=names).to_pandas(types_mapper=pd.ArrowDtype)

    notes = _notes(head, top, below, written, names)
    table = Table(path, cells, written if top.header else names, notes)
    return table, top.first + np.flatnonzero(keep), used


def _notes(
    head: list[list[str]], top: Top, below: list[str], written: list[str], names: list[str]
) -> list[str]:
    above = [" ".join(filter(None, head[i])).strip() for i in range(top.first) if i not in top.header]
    notes = _skipped(list(filter(None, above)), "above the data") + _skipped(below, "of totals or remarks")
    if not top.header:
        notes.append("There is no header row, so the columns are numbered; --header names one.")
    if len(top.header) > 1:
        notes.append(
            f"Joined rows {top.header[0] + 1} and {top.header[1] + 1} as the header; --header names one."
        )
    pairs = zip(written, names, strict=True)
    if renamed := [name for cell, name in pairs if cell.strip() and cell.split() != name.split()]:
        notes.append(f"Some columns share a name, so the later ones are {quoted(Counter(renamed))}.")
    return notes


def _unnamed_width(head: list[list[str]], first: int) -> int:
    """How many columns a table without a header has."""
    rows = [row for row in head[first:] if row]
    width = max(map(len, rows), default=1)
    if (
        first == 1
        and len(head[0]) == 1
        and width == 2
        and all("".join(row).lstrip("-").isdigit() for row in rows)
    ):
        raise TableError(
            "it could be one column with decimal commas, or two columns under a title; "
            "put the numbers in quotation marks, or name both columns."
        )
    return width


def _columns(rows: Iterator[list[str]], width: int, rows_before: int) -> list[pa.Array]:
    """Turn rows into columns, a batch at a time."""
    pieces: list[list[pa.Array]] = [[pa.array([], pa.string())] for _ in range(width)]
    while batch := list(islice(rows, _BATCH_CELLS // width)):
        for i, row in enumerate(batch):
            if len(row) != width:
                batch[i] = _fit(row, width, rows_before + i + 1)
        rows_before += len(batch)
        sources.check_size(rows_before * width, sources.MAX_CELLS, "cells")
        cells = pa.array(list(chain.from_iterable(batch)), pa.string())
        for j, piece in enumerate(pieces):
            piece.append(pc.take(cells, np.arange(j, len(cells), width)))
    return [pa.concat_arrays(pieces.pop(0)) for _ in range(width)]


def _fit(row: list[str], width: int, number: int) -> list[str]:
    if any(cell.strip() for cell in row[width:]):
        raise TableError(
            f"row {number} has {len(row)} cells where the table has {width}; "
            "a cell that holds the separator needs quotation marks."
        )
    return row[:width] + [""] * (width - len(row))


def _skipped(rows: list[str], where: str) -> list[str]:
    shown = ", ".join(repr(row[:60]) for row in rows[:_QUOTED_ROWS])
    return [f"Skipped {counted(len(rows), 'row')} {where}: {shown}."] if rows else []


def distinct_names(written: Iterable[object]) -> list[str]:
    """Trim column names, number the empty ones, and end repeated ones with _2, _3, ..."""
    names, seen = [], set()
    for place, cell in enumerate(written, 1):
        name = stem = " ".join(str(cell).split()) or f"column {place}"
        copies = 1
        while name.casefold() in seen:
            copies += 1
            name = f"{stem}_{copies}"
        seen.add(name.casefold())
        names.append(name)
    return names
