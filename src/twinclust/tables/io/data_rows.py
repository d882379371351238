"""Tell a table's data from the blank rows, totals, repeated headers and remarks among and under it.

A row is skipped only where arithmetic or its shape proves that it is not data. In doubt it stays.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinclust.tables.errors import TableError
from twinclust.tables.io.layout import EDGE_ROWS, filled
from twinclust.tables.io.totals import find_totals
from twinclust.tables.parsing import words
from twinclust.tables.parsing.cells import GAP, NUMERIC, WORD, cell_kinds, matches, usual_kinds

# Only so many blank rows are looked under, since some files have one after every row.
_MOST_PARTS = 20
_JUST_TOTAL = rf"(?i)^(grand )?{words.any_of(words.TOTAL)}:?$"
_RULED_LINE = r"^(---|===)"
# A footnote's sign, a label and its value, or a sentence.
_REMARK_SHAPES = (r"^\s*[#*(©`]", r":( |$)", r"(\S+ +){5}\S")


class Body:
    """The rows under a table's header. `keep` marks those that hold data."""

    def __init__(self, columns: list[pa.Array], header: list[str]) -> None:
        self.columns = columns
        self.blank = _are_blank(columns)
        self.keep = ~self.blank
        if not self.keep.any():
            raise TableError("it has no rows of data.")
        self.usual = usual_kinds(cell_kinds(self.rows(np.flatnonzero(self.keep)[:EDGE_ROWS])))
        self._skip_page_breaks(header)
        self._skip_remarks()
        self.keep[self.keep] = ~find_totals(self.data(), self.usual)
        self._skip_remarks()  # one may stand over the total
        if not self.keep.any():
            raise TableError("it has no rows of data.")
        self._check_one_table()

    def data(self) -> list[pa.Array]:
        """The columns of the rows that are kept."""
        return self.columns if self.keep.all() else [column.filter(self.keep) for column in self.columns]

    def skipped(self) -> list[list[str]]:
        """The rows that are neither data nor blank."""
        return self.rows(np.flatnonzero(~self.keep & ~self.blank))

    def rows(self, indices: np.ndarray | list[int]) -> list[list[str]]:
        taken = [column.take(np.asarray(indices, int)).to_pylist() for column in self.columns]
        return list(map(list, zip(*taken, strict=True)))

    def is_footer(self, index: int, row: list[str]) -> bool:
        """Whether a row of the wrong width, which cannot be data, is a total or a remark under the table."""
        if self.keep[index:].any():
            return False
        has_numbers, expected = (cell_kinds([row]) == NUMERIC).any(), (self.usual == NUMERIC).any()
        if (expected and not has_numbers) or matches(pa.array(filled(row)[:1]), _JUST_TOTAL)[0]:
            return True
        # A label may have pushed the sums one cell to the right.
        width = len(self.columns)
        for cells in (row[:width], row[-width:]) if len(row) > width else ():
            joined = [pa.concat_arrays([a, pa.array([b])]) for a, b in zip(self.data(), cells, strict=True)]
            if find_totals(joined, self.usual)[-1]:
                return True
        return False

    def _skip_page_breaks(self, header: list[str]) -> None:
        """Skip ruled lines, comments such as "# page 2" and the header where it comes again."""
        first = self.columns[0]
        suspects = matches(first, _RULED_LINE + ("|^# " if self.usual[0] != WORD else ""))
        for name, column in [pair for pair in zip(header, self.columns, strict=False) if pair[0].strip()][:1]:
            suspects = suspects | pc.equal(column, name).to_numpy(zero_copy_only=False)
        places = np.flatnonzero(suspects)
        for i, row in zip(places, self.rows(places), strict=True):
            is_comment = row[0].startswith("# ") and len(filled(row)) == 1
            is_header = len(header) > 0 and row[: len(header)] == header[: len(row)]
            self.keep[i] = not (is_comment or is_header or not "".join(row).strip("-= "))

    def _skip_remarks(self) -> None:
        for i in np.flatnonzero(self.keep)[:0:-1][:EDGE_ROWS].tolist():
            if not self._is_remark(i):
                break
            self.keep[i] = False

    def _is_remark(self, index: int) -> bool:
        """Whether the last row left is a few words that suit no column. A customer with many gaps is not."""
        (row,) = self.rows([index])
        kinds = cell_kinds([row])[0]
        places = np.flatnonzero(kinds != GAP)
        if not 0 < 2 * len(places) <= len(row) or kinds[places[0]] != WORD:
            return False
        # Other remarks may stand just above, so the label is compared with the first half of its column.
        label, above = row[places[0]], self.columns[places[0]][: index // 2 + 1]
        if (kinds == self.usual)[self.usual >= NUMERIC].any() or pc.index(above, label).as_py() >= 0:
            return False
        set_apart = self.blank[max(index - 5, 0) : index].any() and not self.blank[: max(index - 5, 0)].any()
        out_of_place = self.usual[places[0]] != WORD and not re.fullmatch(r"\S*\d\S*", label)
        count = re.fullmatch(r"\D*(\d{1,9}) \D+", label.replace(",", ""))  # a total may stand between
        counts_rows = count and 0 <= self.keep[:index].sum() - int(count[1]) <= 2
        odd_shape = any(
            re.search(shape, label) and not matches(above, shape).any() for shape in _REMARK_SHAPES
        )
        return bool(set_apart or out_of_place or counts_rows or odd_shape)

    def _check_one_table(self) -> None:
        """Refuse a second header after a blank row: its rows would pass for more of the first table's."""
        keep = self.keep
        starts = np.flatnonzero(self.blank[:-3] & keep[1:-2] & keep[2:-1] & keep[3:]) + 1
        for i in starts[starts > keep.argmax()][:_MOST_PARTS]:
            rows = self.rows([i, i + 1])
            names, (kinds, below) = filled(rows[0]), cell_kinds(rows)
            over_numbers = (kinds == WORD) & (below == NUMERIC) & (self.usual == NUMERIC)
            if len(set(names)) == len(names) > 1 and (kinds <= WORD).all() and over_numbers.any():
                raise TableError(
                    f"a second table starts at {', '.join(names)[:60]!r}; keep one table in a file or sheet."
                )


def _are_blank(columns: list[pa.Array]) -> np.ndarray:
    blank = np.ones(len(columns[0]), dtype=bool)
    for column in columns:
        if blank.any():
            blank[blank] = matches(column.filter(blank), r"^[\s\pZ]*$")
    return blank
