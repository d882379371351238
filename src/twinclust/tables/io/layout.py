"""Find a table's header and first row among the titles and unit rows at the top of a file."""

import re
from itertools import compress, pairwise, zip_longest
from typing import NamedTuple

import numpy as np

from twinclust.tables.errors import TableError
from twinclust.tables.parsing import words
from twinclust.tables.parsing.cells import DATE, GAP, NUMERIC, WORD, cell_kinds, usual_kinds

# The header is sought in this many rows from the top, and footers in as many from the bottom.
EDGE_ROWS = 200

# Survey tools write this under a question that has no parts.
_NO_PART = "Response"
_YYYYMM = re.compile(r"20\d\d(0[1-9]|1[0-2])")
_UNIT = re.compile(rf"(?i)[(\[].*[)\]]|k?[$€£¥%#]|{words.any_of(words.CURRENCIES + words.MEASURES)}")


class TableStart(NamedTuple):
    """Where a table starts, as indices of rows. The `header` has none, one, or two if cells were merged."""

    header: tuple[int, ...]
    first: int


def filled(row: list[str]) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def header_names(rows: list[list[str]]) -> list[str]:
    """The names in a header of up to two rows. "Online" over "Orders" and "Spend" starts both names."""
    if len(rows) < 2:
        return rows[0] if rows else []
    names, group = [], ""
    for upper, lower in zip_longest(*rows, fillvalue=""):
        group = upper.strip() or (group if lower.strip() else "")
        names.append(group if group and lower == _NO_PART else ": ".join(filled([group, lower])))
    return names


def name_every_column(names: list[str], rows: list[list[str]], separator: str) -> list[str]:
    """Add an empty name to a header that is one cell short of all its rows."""
    longer = [row for row in rows if len(row) == len(names) + 1]
    fitting = [row for row in rows if len(row) == len(names) and len(filled(row)) > 1]
    # If only some rows are longer, a cell of theirs holds the separator. One total may fit the header.
    if len(fitting) > min(1, len(longer) - 2) or not any(row[-1].strip() for row in longer):
        return names
    if separator == "," and _has_split_numbers(longer):
        return names
    return ["", *names] if _has_row_names(names, longer) else [*names, ""]


def _has_row_names(names: list[str], rows: list[list[str]]) -> bool:
    """Whether the column with no name is the first, as R writes it, and not the last."""
    first_differs, second_differs = (len({row[j] for row in rows}) == len(rows) for j in (0, 1))
    counts_rows = all(row[0] == str(i) for i, row in enumerate(rows, 1))
    if words.ends_in(names[0], words.ID + words.ROW_LABEL + words.NAME + words.NUMBER_OF):
        return counts_rows and second_differs
    return counts_rows or (first_differs and not rows[0][0][:1].isdigit())


def _has_split_numbers(rows: list[list[str]]) -> bool:
    """Whether a column looks like the cents or the thousands of the one before, as in 12,05 and 1,050."""
    return any(
        all(
            a[-1:].isdigit() and b.isdigit() and len(b) == len(after[0]) > 1
            for a, b in zip(before, after, strict=True)
        )
        and any(cell.startswith("0") for cell in after)
        for before, after in pairwise(zip(*rows, strict=True))
    )


def no_names(head: list[list[str]], first: int) -> list[str]:
    """An empty name for each column of a table without a header."""
    rows = [row for row in head[first:] if row]
    width = max(map(len, rows), default=1)
    if (first, len(head[0]), width) == (1, 1, 2) and all("".join(row).lstrip("-").isdigit() for row in rows):
        raise TableError(
            "it could be one column with decimal commas, or two columns under a title; "
            "put the numbers in quotation marks, or name both columns."
        )
    return [""] * width


class Head:
    """A file's first rows, not all of them blank. The later half shows what a row of data is like."""

    def __init__(self, rows: list[list[str]]) -> None:
        self.rows, self.kinds = rows, cell_kinds(rows)
        self.sizes = np.array([len(filled(row)) for row in rows])
        used = np.flatnonzero(self.sizes)
        body = used[len(used) // 2 :]
        self.full, self.usual = np.median(self.sizes[body]), usual_kinds(self.kinds[body])
        self.typed = self.usual >= NUMERIC  # the columns of numbers or dates
        self.alike = (self.kinds == self.usual)[:, self.typed].sum(axis=1)
        self.unlike = (self.kinds != GAP)[:, self.typed].sum(axis=1) - self.alike
        self.wide = [i for i in used.tolist() if self._is_wide(i)] or [int(used[0])]
        while len(self.wide) > 2 and self._is_title(*self.wide[:2]):
            del self.wide[0]

    def top(self) -> TableStart:
        """A header is a wide row with words where the rows below have numbers or dates."""
        rows, wide, sizes = self.rows, self.wide, self.sizes
        naming = [i for i in wide if self.unlike[i] >= max(self.alike[i], 1)]
        naming = sorted({*naming, wide[0]}) if _counts_up(rows[wide[0]]) else naming
        # Lines such as "Rows, 200" above the header look like data, but are narrower or above a sure header.
        sure = naming[0] if naming and self._is_sure_header(naming[0]) else 0
        data = next((i for i in wide if i not in naming and sizes[i] >= self.full and i >= sure), len(rows))
        if above := [i for i in naming if i < data]:
            header = max(above, key=self._fitness_as_header)
            first = header + 1
            while first < len(rows) - 1 and self._extends_header(first):
                first += 1
            return self._with_merged(header, first)
        starts = (i for i in wide if sizes[i] >= min(self.full, 3) or self.kinds[i, -1] != GAP)
        start = next(starts, wide[-1])
        return TableStart((), wide[0]) if self._reads_as_data(start) else self._with_merged(start, start + 1)

    def _is_wide(self, i: int) -> bool:
        is_comment = self.sizes[i] < self.full and self.rows[i][0].startswith("# ")
        return bool(self.sizes[i] > self.full / 2 and not is_comment)

    def _is_title(self, i: int, below: int) -> bool:
        """Whether a wide row over a header is a merged cell, a stamp or a sentence cut at its commas."""
        cells, names, kinds = [c for c in self.rows[i] if c.strip()], self.rows[below], self.kinds[below]
        heads = len(set(filled(names))) == self.sizes[below] >= len(cells) > 1 and (kinds <= WORD).all()
        if not heads or _is_units(names) or not (kinds == WORD)[self.typed].all():
            return False
        spaced = all(cell[0] == " " for cell in cells[1:]) and not any(name[:1] == " " for name in names)
        stamped = any(": " in cell or cell.endswith(":") for cell in cells) or DATE in self.kinds[i]
        # With no column of numbers, the row below may as well be data.
        return len(set(cells)) == 1 or bool(self.typed.any() and (spaced or stamped))

    def _is_sure_header(self, i: int) -> bool:
        """Whether a row near the top follows a blank one, or has a word over each of several numbers."""
        names_each = (self.kinds[i] == WORD).all() and len(set(self.rows[i])) == len(self.usual)
        return bool(i < 10 and (not self.sizes[i - 1] or (i < 3 and names_each and self.typed.sum() > 1)))

    def _fitness_as_header(self, i: int) -> tuple[bool, bool, int, bool]:
        """Best is a row with no units and no numbers, of many different words, with a row right under it."""
        row = self.rows[i]
        no_data = not self.alike[i] or i == self.wide[0]
        return not _is_units(row), no_data, len(set(filled(row))), bool(self.sizes[i + 1 : i + 2].any())

    def _extends_header(self, i: int) -> bool:
        """Whether a row holds units or more names, and is not a customer who gave no numbers."""
        worded, over_numbers = self.kinds[i] == WORD, set(compress(self.rows[i], self.typed))
        if self.alike[i] or _is_units(self.rows[i]):
            return not self.alike[i]
        only_over_numbers = worded.any() and not worded[~self.typed].any()
        names_each = worded[self.typed].all() and len(over_numbers) > max(self.typed.sum() / 2, 1)
        return bool((only_over_numbers or names_each) and not self._recurring(i)[worded].any())

    def _recurring(self, i: int) -> np.ndarray:
        """Whether each cell of a row comes again in its column."""
        row, found = self.rows[i], np.zeros(len(self.usual), bool)
        for other in self.rows[i + 1 :]:
            found[[j for j, (own, cell) in enumerate(zip(row, other, strict=False)) if own == cell != ""]] = (
                True
            )
        return found

    def _reads_as_data(self, i: int) -> bool:
        """Whether a first row with no word above a number is data: it has numbers, or its words recur."""
        return bool(self.alike[i] or 2 * self._recurring(i).sum() >= self.sizes[i])

    def _with_merged(self, header: int, first: int) -> TableStart:
        """Add the row above or below the header, if merged cells leave it unable to name every column."""
        above, below = header - 1, header + 1
        if header and self._spans(above):
            needed = (self.kinds[above:below] != GAP).any(axis=0).sum()
            if len(set(filled(self.rows[header])) - {_NO_PART}) < needed:
                return TableStart((above, header), first)
        if below < len(self.rows) - 1 and self._spans(header):
            # Among words alone, only the gap under a tall first cell tells more names from a first customer.
            unlike = (self.kinds[below] == WORD)[self.typed].any() or self.kinds[below, 0] == GAP
            if unlike and not self._reads_as_data(below):
                return TableStart((header, below), max(first, below + 1))
        return TableStart((header,), first)

    def _spans(self, i: int) -> bool:
        """Whether a row has several words, one of which could be merged over several cells below."""
        groups, parts = self.kinds[i : i + 2] != GAP
        if groups.sum() < 2 or (self.kinds[i] > WORD).any() or filled(self.rows[i])[0].endswith(":"):
            return False
        return bool((np.maximum.accumulate(groups) & ~groups & parts).any()) and not _is_units(
            self.rows[i + 1]
        )


def _counts_up(row: list[str]) -> bool:
    """Whether a row names its columns 2021, 2022, ... or 202412, 202501, ... or 0, 1, 2, ..."""
    cells = filled(row)
    months = [12 * int(cell[:4]) + int(cell[4:]) for cell in cells if _YYYYMM.fullmatch(cell)]
    if len(months) > 2 and set(np.diff(months)) in ({1}, {-1}):
        return True
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) <= 4]
    if len(numbers) < 2 or any(re.fullmatch(r"[\d.,-]+", cell) for cell in cells if not cell.isdecimal()):
        return False
    steps = set(np.diff(numbers))
    years = min(numbers) >= 1900 and max(numbers) <= 2100 and steps in ({1}, {-1}, {5}, {10})
    return years or (numbers[0] == 0 and len(numbers) == len(cells) > 2 and steps == {1})


def _is_units(row: list[str]) -> bool:
    """Whether a row is mostly units, with dashes where there is none, or is a ruled line."""
    cells = [cell for cell in filled(row) if cell.strip("-–=_:")]
    units = sum(bool(_UNIT.fullmatch(cell)) for cell in cells)
    return 2 * units > len(cells) if cells else bool(filled(row))
