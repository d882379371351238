"""Read a CSV, TSV or Excel file into a table of text cells."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, compress, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from twinclust.tables.errors import TableError
from twinclust.tables.io import sources
from twinclust.tables.io.data_rows import Body
from twinclust.tables.io.layout import (
    EDGE_ROWS,
    Head,
    TableStart,
    filled,
    header_names,
    name_every_column,
    no_names,
)
from twinclust.tables.parsing.cells import as_text, matches
from twinclust.tables.privacy import Note
from twinclust.tables.wording import quoted

# Cells held as Python strings at one time: few enough to stay in the cache.
_BATCH_CELLS = 40_000
_MOST_FOOTERS = 5  # of the wrong width
_QUOTED_ROWS, _QUOTED_LETTERS = 5, 200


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
    notes: list[Note]
    separator: str = ","
    encoding: str = "utf-8-sig"
    newline: str = "\r\n"
    sheet: str | None = None
    sheet_values: list[list[Any]] | None = field(default=None, repr=False)

    @property
    def usual_decimal(self) -> str | None:
        """The decimal mark that the file's form implies: a point, if commas part the cells."""
        return "." if self.separator == "," and self.sheet is None else None

    def with_cells(self, cells: pd.DataFrame) -> "Table":
        """Other rows and columns, to be written in the same form."""
        return replace(self, cells=cells, header=list(cells.columns), sheet_values=None)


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
    text = sources.TextFile(path, encoding)
    table, _, _ = _extract(path, text.rows(), header, text)
    table.separator, table.encoding, table.newline = text.separator, text.encoding, text.newline
    if encoding is None and not text.encoding.startswith("utf"):
        if letters := " ".join(_letters_beyond_ascii(table)[:_QUOTED_LETTERS]):
            table.notes.append(
                Note(
                    "Guessed the encoding[ {}; if any of {} is wrong, name one with --encoding].",
                    text.encoding,
                    letters,
                )
            )
        else:
            table.encoding = "utf-8"  # which can write whatever the segments are called
    return table


def _letters_beyond_ascii(table: Table) -> list[str]:
    """All of them: two code pages may agree on most letters, and one word would not show the difference."""
    letters = set("".join(table.header))
    for _, column in table.cells.items():
        cells = pa.array(column)
        letters.update(*cells.filter(pc.invert(pc.string_is_ascii(cells))).unique().to_pylist())
    return sorted(letter for letter in letters if not letter.isascii())


def _read_sheet(path: Path, sheet: str | None, header: int | None) -> Table:
    values, name, others = sources.sheet_rows(path, sheet)
    table, rows, columns = _extract(path, (list(map(as_text, row)) for row in values), header)
    table.sheet = name
    table.sheet_values = [list(compress(values[i], columns)) for i in rows]
    if others and sheet is None:
        table.notes.insert(
            0,
            Note(
                "Read one of {:sheet}[, {!r}; --sheet picks another: {}].",
                len(others) + 1,
                name,
                ", ".join(map(repr, others)),
            ),
        )
    return table


def _extract(
    path: Path, rows: Iterator[list[str]], header: int | None, text: sources.TextFile | None = None
) -> tuple[Table, np.ndarray, list[bool]]:
    """The table among the rows, the indices of its rows, and which columns it keeps."""
    head = list(islice(rows, EDGE_ROWS + abs(header or 0)))
    if not any(map(filled, head)):
        raise TableError("it is empty.")
    sources.check_size(max(map(len, head)), sources.MAX_COLUMNS, "columns")
    if header is not None and not 0 <= header <= len(head):
        raise TableError(f"it has no row {header} for --header.")
    top = Head(head).top() if header is None else TableStart((header - 1,) if header else (), header)
    separator = text.separator if text else ""
    written = header_names([head[i] for i in top.header])
    written = (
        name_every_column(written, head[top.first :], separator) if written else no_names(head, top.first)
    )

    rest = chain(head[top.first :], rows)
    one_line_each = not any("\n" in cell or "\r" in cell for row in head[: top.first] for cell in row)
    regular = text.regular_columns(top.first, len(written)) if text and one_line_each else None
    columns, misfits = (regular, {}) if regular else _columns(rest, len(written), top.first, separator == " ")
    body = Body(columns, written if top.header else [])
    for index, row in misfits.items():
        if not body.is_footer(index, row):
            raise _misfit_error(top.first + index, row, len(written))
    columns = body.data()
    used = [
        bool(name.strip() or matches(cells, r"\S").any())
        for name, cells in zip(written, columns, strict=True)
    ]
    written = list(compress(written, used))
    names = distinct_names(written)
    cells = pa.table(list(compress(columns, used)), names=names).to_pandas(types_mapper=pd.ArrowDtype)
    notes = _notes(head, top, body.skipped() + list(misfits.values()), written, names)
    table = Table(path, cells, written if top.header else names, notes)
    return table, top.first + np.flatnonzero(body.keep), used


def _notes(
    head: list[list[str]], top: TableStart, below: list[list[str]], written: list[str], names: list[str]
) -> list[Note]:
    notes = []
    if above := [head[i] for i in range(top.first) if i not in top.header and filled(head[i])]:
        notes.append(Note("Skipped {:row} above the data[: {}].", len(above), _quoted_rows(above)))
    if below:
        notes.append(Note("Skipped {:row} of totals or remarks[: {}].", len(below), _quoted_rows(below)))
    if not top.header:
        notes.append(Note("There is no header row, so the columns are numbered; --header names one."))
    if len(top.header) > 1:
        notes.append(
            Note("Joined rows {} and {} as the header; --header names one.", *(i + 1 for i in top.header))
        )
    pairs = zip(written, names, strict=True)
    if renamed := [name for cell, name in pairs if cell.strip() and cell.split() != name.split()]:
        notes.append(
            Note("Some columns share a name, so the later ones are numbered[: {}].", quoted(Counter(renamed)))
        )
    return notes


def _quoted_rows(rows: list[list[str]]) -> str:
    return ", ".join(repr(" ".join(filled(row))[:60]) for row in rows[:_QUOTED_ROWS])


def _columns(
    rows: Iterator[list[str]], width: int, first: int, spaced: bool
) -> tuple[list[pa.Array], dict[int, list[str]]]:
    """Turn rows into columns. Rows that do not fit are left blank there, and returned by their index.

    A short row fits, unless the cells are `spaced`: then nothing shows which of them is missing.
    """
    pieces: list[list[pa.Array]] = [[pa.array([], pa.string())] for _ in range(width)]
    misfits: dict[int, list[str]] = {}
    numbered, batch_rows = enumerate(rows), max(_BATCH_CELLS // width, EDGE_ROWS)
    while True:
        batch: list[str] = []
        for i, row in islice(numbered, batch_rows):
            if len(row) != width:
                if filled(row[width:]) or (spaced and 0 < len(filled(row)) < width):
                    misfits[i], row = row, []
                row = (row + [""] * width)[:width]
            batch += row
        if not batch:
            return [pa.concat_arrays(pieces.pop(0)) for _ in range(width)], misfits
        if len(misfits) > min(_MOST_FOOTERS, (i + 1) / 2):
            raise _misfit_error(first + min(misfits), misfits[min(misfits)], width)
        sources.check_size((i + 1) * width, sources.MAX_CELLS, "cells")
        cells = pa.array(batch, pa.string())
        for j, piece in enumerate(pieces):
            piece.append(cells.take(np.arange(j, len(cells), width)))


def _misfit_error(index: int, row: list[str], width: int) -> TableError:
    return TableError(
        f"row {index + 1} has {len(row)} cells where the table has {width}; "
        "a cell that holds the separator, or is empty between spaces, needs quotation marks."
    )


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
