"""Find a table's header and first row among the titles and unit rows at the top of a file."""

import re
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from twinclust.tables.cells import NUMBER, is_date, is_gap, matches, tidy

# The header is sought in this many rows from the top, and footers in as many from the bottom.
EDGE_ROWS = 200

GAP, WORD, NUMERIC, DATE = range(4)
# Survey tools write this under a question that has no parts.
_NO_PART = "Response"
_YYYYMM = re.compile(r"20\d\d(0[1-9]|1[0-2])")
_UNITS = re.compile(r"[(\[].*[)\]]|[$€£¥%]|k[$€£g]|[mck]m|g|usd|eur|gbp|years?|days?|units?", re.IGNORECASE)


class Top(NamedTuple):
    """Where a table starts, as indices of rows. The `header` has none, one, or two if cells were merged."""

    header: tuple[int, ...]
    first: int


def cell_kinds(rows: list[list[str]]) -> np.ndarray:
    """For each cell of a few rows, whether it is a gap, a word, a number or a date."""
    width = max(map(len, rows))
    cells = tidy(pa.array([cell for row in rows for cell in row + [""] * (width - len(row))], pa.string()))
    kinds = np.select([is_gap(cells), matches(cells, NUMBER), is_date(cells)], [GAP, NUMERIC, DATE], WORD)
    return kinds.reshape(len(rows), width)


def usual_kinds(kinds: np.ndarray) -> np.ndarray:
    """The commonest kind among each column's filled cells."""
    return np.array([np.bincount(column[column != GAP], minlength=1).argmax() for column in kinds.T])


def filled(row: list[str]) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def find_top(rows: list[list[str]]) -> Top:
    """Find the header and the first data row among a file's first rows, not all of which are blank.

    A header is a wide row with words where the rows below have numbers or dates.
    """
    sizes = np.array([len(filled(row)) for row in rows])
    used = np.flatnonzero(sizes)
    body = used[len(used) // 2 :]
    full = np.median(sizes[body])
    wide = [int(i) for i in used if sizes[i] > full / 2 and not _is_comment(rows[i], sizes[i] < full)]
    wide = wide or [int(used[0])]
    kinds = cell_kinds(rows)
    usual = usual_kinds(kinds[body])
    typed = usual >= NUMERIC
    while len(wide) > 2 and _is_title(rows[wide[0]], rows[wide[1]], kinds[wide[1]], typed):
        del wide[0]
    unlike = ((kinds != usual) & (kinds != GAP))[:, typed].sum(axis=1)
    alike = (kinds == usual)[:, typed].sum(axis=1)

    naming = [i for i in wide if unlike[i] >= max(alike[i], 1) or (i == wide[0] and _counts_up(rows[i]))]
    data = [i for i in wide if i not in naming]
    # Lines such as "Rows, 200" above the header look like data, but are narrower or above a sure header.
    sure = naming[0] if naming and _is_sure_header(rows, naming[0], kinds[naming[0]], typed) else 0
    first = next((i for i in data if sizes[i] >= full and i >= sure), len(rows))
    above = [i for i in naming if i < first]
    if not above:
        start = next(
            i for i in wide if sizes[i] >= full or i == wide[-1] or sizes[i] > 2 or kinds[i, -1] != GAP
        )
        named = not _reads_as_data(rows[start], rows[start + 1 :], kinds[start], usual)
        return _with_merged(rows, kinds, usual, start, start + 1) if named else Top((), wide[0])

    header = max(
        above, key=lambda i: (not _is_units(rows[i]), len(set(filled(rows[i]))), sizes[i + 1 : i + 2].any())
    )
    first = header + 1
    while first < len(rows) - 1 and not alike[first] and _extends_header(rows[first], kinds[first], typed):
        first += 1
    return _with_merged(rows, kinds, usual, header, first)


def _with_merged(rows: list[list[str]], kinds: np.ndarray, usual: np.ndarray, header: int, first: int) -> Top:
    """Add the row above or below the header, if merged cells leave it unable to name every column."""
    if header and _spans(rows, kinds, header - 1):
        needed = (kinds[header - 1 : header + 1] != GAP).any(axis=0).sum()
        if len(set(filled(rows[header])) - {_NO_PART}) < needed:
            return Top((header - 1, header), first)
    below = header + 1
    if below < len(rows) - 1 and _spans(rows, kinds, header):
        # Among words alone, only the gap under a tall first cell tells more names from a first customer.
        unlike = (kinds[below] == WORD)[usual >= NUMERIC].any() or kinds[below, 0] == GAP
        if unlike and not _reads_as_data(rows[below], rows[below + 1 :], kinds[below], usual):
            return Top((header, below), max(first, below + 1))
    return Top((header,), first)


def _spans(rows: list[list[str]], kinds: np.ndarray, upper: int) -> bool:
    """Whether a row has several words, one of which could be merged over several cells of the next row."""
    groups, parts = kinds[upper : upper + 2] != GAP
    if groups.sum() < 2 or (kinds[upper] > WORD).any() or filled(rows[upper])[0].endswith(":"):
        return False
    return bool((np.maximum.accumulate(groups) & ~groups & parts).any()) and not _is_units(rows[upper + 1])


def header_names(rows: list[list[str]]) -> list[str]:
    """The names in a header of up to two rows. "Online" over "Orders" and "Spend" starts both names."""
    if len(rows) < 2:
        return rows[0] if rows else []
    names, group = [], ""
    for upper, lower in zip_longest(*rows, fillvalue=""):
        group = upper.strip() or (group if lower.strip() else "")
        names.append(group if group and lower == _NO_PART else ": ".join(filled([group, lower])))
    return names


def _extends_header(row: list[str], kinds: np.ndarray, typed: np.ndarray) -> bool:
    """Whether a row with no numbers holds units or more names, and not a customer who gave no answers."""
    words, cells = kinds == WORD, filled(row)
    only_over_numbers = not words[~typed].any()
    names_each = words[typed].all() and len(set(cells)) == len(cells)
    return _is_units(row) or bool(words[typed].sum() > 1 and (only_over_numbers or names_each))


def _is_title(row: list[str], below: list[str], kinds: np.ndarray, typed: np.ndarray) -> bool:
    """Whether a wide row stands over a header, and is a merged cell, a stamp or a sentence cut at commas."""
    cells, names = [cell for cell in row if cell.strip()], filled(below)
    heads = len(set(names)) == len(names) >= len(cells) > 1 and not (kinds >= NUMERIC).any()
    if not heads or _is_units(below) or not (kinds == WORD)[typed].all():
        return False
    spaced = all(cell[0] == " " for cell in cells[1:]) and not any(cell[:1] == " " for cell in below)
    stamped = any(": " in cell or cell.endswith(":") for cell in cells) or DATE in cell_kinds([cells])
    # With no column of numbers, the row below may as well be data.
    return len(set(cells)) == 1 or bool(typed.any() and (spaced or stamped))


def _is_comment(row: list[str], narrow: bool) -> bool:
    return bool(narrow) and row[0].startswith("# ")


def _is_sure_header(rows: list[list[str]], index: int, kinds: np.ndarray, typed: np.ndarray) -> bool:
    """Whether a row near the top follows a blank one, or has its own word over each of several numbers."""
    names_each = typed.sum() > 1 and (kinds == WORD).all() and len(set(rows[index])) == len(kinds)
    return index < 10 and (not filled(rows[index - 1]) or (index < 3 and bool(names_each)))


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
    cells = filled(row)
    units = sum(bool(_UNITS.fullmatch(cell)) for cell in cells)
    return 2 * units > len(cells) or (bool(cells) and all(set(cell) <= set("-=_:") for cell in cells))


def _reads_as_data(row: list[str], below: list[list[str]], kinds: np.ndarray, usual: np.ndarray) -> bool:
    """Whether a first row with no word above a number is data: it has numbers, or its words come again."""
    if ((kinds == usual) & (usual >= NUMERIC)).any():
        return True
    again = sum(any(other[j : j + 1] == [cell] for other in below) for j, cell in enumerate(row) if cell)
    return 2 * again >= len(filled(row))
