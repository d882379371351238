"""Find the table among the titles, unit rows, blank rows, totals and footers around it."""

import re
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinclust.tables.cells import NUMBER, Numbers, is_date, is_gap, matches, tidy

# The header is sought in this many rows from the top, and footers in as many from the bottom.
EDGE_ROWS = 200

_GAP, _WORD, _NUMBER, _DATE = range(4)
# Survey tools write this under a question that has no parts.
_NO_PART = "Response"
_UNITS = re.compile(r"[(\[].*[)\]]|[$€£¥%]|k[$€£g]|[mck]m|g|usd|eur|gbp|years?|days?|units?", re.IGNORECASE)
_TOTAL = re.compile(
    r"((grand |sub-? ?)?totals?( general| général)?|sum|summe|gesamt(summe|ergebnis)?|totaal|totale"
    r"|average|mean|median|count|合计|总计|小计|合計|итого)( ?\(.*\))? ?:?",
    re.IGNORECASE,
)
_REMARK = re.compile(
    r"^[#*(©`]|: |:$|\S+ \S+ \S+ \S|\b(rows|records|end of|page \d|confidential)\b", re.IGNORECASE
)


class Top(NamedTuple):
    """Where a table starts, as indices of rows. The `header` has none, one, or two if cells were merged."""

    header: tuple[int, ...]
    first: int


def _kinds(rows: list[list[str]]) -> np.ndarray:
    """For each cell of a few rows, whether it is a gap, a word, a number or a date."""
    width = max(map(len, rows))
    cells = tidy(pa.array([cell for row in rows for cell in row + [""] * (width - len(row))], pa.string()))
    kinds = np.select([is_gap(cells), matches(cells, NUMBER), is_date(cells)], [_GAP, _NUMBER, _DATE], _WORD)
    return kinds.reshape(len(rows), width)


def _usual_kinds(kinds: np.ndarray) -> np.ndarray:
    """The commonest kind among each column's filled cells."""
    return np.array([np.bincount(column[column != _GAP], minlength=1).argmax() for column in kinds.T])


def _filled(row: list[str]) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def find_top(rows: list[list[str]]) -> Top:
    """Find the header and the first data row among a file's first rows, not all of which are blank.

    A header is a wide row with words where the rows below have numbers or dates.
    """
    sizes = np.array([len(_filled(row)) for row in rows])
    used = np.flatnonzero(sizes)
    body = used[len(used) // 2 :]
    full = np.median(sizes[body])
    wide = [int(i) for i in used if sizes[i] > full / 2 and not _is_comment(rows[i], sizes[i] < full)]
    wide = wide or [int(used[0])]
    kinds = _kinds(rows)
    usual = _usual_kinds(kinds[body])
    typed = usual >= _NUMBER
    while len(wide) > 2 and _is_title(rows[wide[0]], rows[wide[1]], kinds[wide[1]], typed):
        del wide[0]
    unlike = ((kinds != usual) & (kinds != _GAP))[:, typed].sum(axis=1)
    alike = (kinds == usual)[:, typed].sum(axis=1)

    naming = [i for i in wide if unlike[i] >= max(alike[i], 1) or (i == wide[0] and _counts_up(rows[i]))]
    data = [i for i in wide if i not in naming]
    # Lines such as "Rows, 200" above the header look like data, but are narrower or set apart.
    first = next((i for i in data if sizes[i] >= full and not _is_set_apart(i, sizes, naming)), len(rows))
    above = [i for i in naming if i < first]
    if not above:
        start = next(i for i in wide if sizes[i] >= full or i == wide[-1] or sizes[i] > 2)
        named = not _reads_as_data(rows[start], rows[start + 1 :], kinds[start], usual)
        return _with_merged(rows, kinds, usual, start, start + 1) if named else Top((), wide[0])

    header = max(
        above, key=lambda i: (not _is_units(rows[i]), len(set(_filled(rows[i]))), sizes[i + 1 : i + 2].any())
    )
    first = header + 1
    while first < len(rows) - 1 and not alike[first] and _extends_header(rows[first], kinds[first], typed):
        first += 1
    return _with_merged(rows, kinds, usual, header, first)


def _with_merged(rows: list[list[str]], kinds: np.ndarray, usual: np.ndarray, header: int, first: int) -> Top:
    """Add the row above or below the header, if merged cells leave neither able to name every column."""
    for upper in (header - 1, header):
        if not 0 <= upper < len(rows) - 2:
            continue
        groups, parts = kinds[upper] != _GAP, kinds[upper + 1] != _GAP
        spanned = np.maximum.accumulate(groups) & ~groups & parts
        if (
            groups.sum() < 2
            or not spanned.any()
            or (kinds[upper] > _WORD).any()
            or _is_units(rows[upper + 1])
        ):
            continue
        if upper == header:
            fits = not _reads_as_data(rows[upper + 1], rows[upper + 2 :], kinds[upper + 1], usual)
        else:
            fits = len(set(_filled(rows[header])) - {_NO_PART}) < (groups | parts).sum()
        if fits and not any(cell.endswith(":") for cell in _filled(rows[upper])[:1]):
            return Top((upper, upper + 1), max(first, upper + 2))
    return Top((header,), first)


def header_names(rows: list[list[str]]) -> list[str]:
    """The names in a header of up to two rows. "Online" over "Orders" and "Spend" starts both names."""
    if len(rows) < 2:
        return rows[0] if rows else []
    names, group = [], ""
    for upper, lower in zip_longest(*rows, fillvalue=""):
        group = upper.strip() or (group if lower.strip() else "")
        names.append(group if group and lower == _NO_PART else ": ".join(_filled([group, lower])))
    return names


def _extends_header(row: list[str], kinds: np.ndarray, typed: np.ndarray) -> bool:
    """Whether a row with no numbers holds units or more names, and not a customer who gave no answers."""
    words, cells = kinds == _WORD, _filled(row)
    only_over_numbers = not words[~typed].any()
    names_each = words[typed].all() and len(set(cells)) == len(cells)
    return _is_units(row) or bool(words[typed].sum() > 1 and (only_over_numbers or names_each))


def _is_title(row: list[str], below: list[str], kinds: np.ndarray, typed: np.ndarray) -> bool:
    """Whether a wide row stands over a header, and is a merged cell, a stamp or a sentence cut at commas."""
    cells, names = [cell for cell in row if cell.strip()], _filled(below)
    heads = len(set(names)) == len(names) >= len(cells) > 1 and not (kinds >= _NUMBER).any()
    if not heads or _is_units(below) or not (kinds == _WORD)[typed].all():
        return False
    spaced = all(cell[0] == " " for cell in cells[1:]) and not any(cell[:1] == " " for cell in below)
    stamped = any(": " in cell or cell.endswith(":") for cell in cells) or _DATE in _kinds([cells])
    # With no column of numbers, the row below may as well be data.
    return len(set(cells)) == 1 or bool(typed.any() and (spaced or stamped))


def _is_comment(row: list[str], narrow: bool) -> bool:
    return bool(narrow) and row[0].startswith("# ")


def _is_set_apart(index: int, sizes: np.ndarray, naming: list[int]) -> bool:
    """Whether the first row that names columns comes after this one, and after a blank row."""
    return bool(naming) and index < naming[0] < 10 and not sizes[naming[0] - 1]


def _counts_up(row: list[str]) -> bool:
    """Whether a row names its columns 2021, 2022, ... or 0, 1, 2, ..."""
    cells = _filled(row)
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) <= 4]
    if len(numbers) < 2 or any(re.fullmatch(r"[\d.,-]+", cell) for cell in cells if not cell.isdecimal()):
        return False
    steps = set(np.diff(numbers))
    years = min(numbers) >= 1900 and max(numbers) <= 2100 and steps in ({1}, {-1}, {5}, {10})
    return years or (numbers[0] == 0 and len(numbers) == len(cells) > 2 and steps == {1})


def _is_units(row: list[str]) -> bool:
    cells = _filled(row)
    units = sum(bool(_UNITS.fullmatch(cell)) for cell in cells)
    return 2 * units > len(cells) or (bool(cells) and all(set(cell) <= set("-=_:") for cell in cells))


def _reads_as_data(row: list[str], below: list[list[str]], kinds: np.ndarray, usual: np.ndarray) -> bool:
    """Whether a first row with no word above a number is data: it has numbers, or its words come again."""
    if ((kinds == usual) & (usual >= _NUMBER)).any():
        return True
    again = sum(any(other[j : j + 1] == [cell] for other in below) for j, cell in enumerate(row) if cell)
    return 2 * again >= len(_filled(row))


def find_data_rows(columns: list[pa.Array], header: list[str]) -> tuple[np.ndarray, list[str]]:
    """Mark the rows that hold data, and quote the others, blank ones aside."""
    blank = np.ones(len(columns[0]), dtype=bool)
    for column in columns:
        if blank.any():
            blank[blank] = matches(column.filter(blank), r"^[\s\pZ]*$")
    keep = ~blank
    rows = np.flatnonzero(keep)
    if not len(rows):
        return keep, []
    usual = _usual_kinds(_kinds([_row(columns, i) for i in rows[:EDGE_ROWS]]))

    suspects = matches(columns[0], r"(?i)^\s*(sub-? ?total|grand total|小计)")
    if usual[0] == _NUMBER:
        suspects = suspects | matches(columns[0], r"(?i)^#.* |\btotals?\b")
    for i in np.flatnonzero(matches(columns[0], r"^(---|===)")):
        keep[i] = bool("".join(_row(columns, i)).strip("-= "))
    for i in np.flatnonzero(suspects):
        keep[i] = (_kinds([_row(columns, i)])[0, 1:] == _WORD).any()
    for i in np.flatnonzero(pc.equal(columns[0], header[0]).to_numpy(zero_copy_only=False) if header else []):
        keep[i] &= _row(columns, i)[: len(header)] != header[: len(columns)]

    for i in np.flatnonzero(keep)[:0:-1][:EDGE_ROWS].tolist():
        set_apart = bool(blank[max(i - 5, 0) : i].any() and not blank[: max(i - 5, 0)].any())
        if not _is_footer(columns, i, usual, set_apart, keep):
            break
        keep[i] = False
    return keep, [" ".join(_filled(_row(columns, i))) for i in np.flatnonzero(~keep & ~blank)]


def _row(columns: list[pa.Array], index: int | np.integer) -> list[str]:
    return [column[index].as_py() for column in columns]


def _is_footer(
    columns: list[pa.Array], index: int, usual: np.ndarray, set_apart: bool, keep: np.ndarray
) -> bool:
    """Whether the last row left is a total or a remark. A customer with many gaps is neither."""
    row = _row(columns, index)
    kinds = _kinds([row])[0]
    places = np.flatnonzero(kinds != _GAP)
    if not len(places):
        return False
    lead = places[0]
    label = row[lead].strip()
    if kinds[lead] != _WORD:
        summed = (kinds[places] == _NUMBER).all() and (lead > 0 or (usual[kinds == _GAP] == _WORD).any())
        return bool(summed) and all(
            _is_sum(columns[j][: index + 1].filter(keep[: index + 1])) for j in places
        )
    if 0 <= pc.index(columns[lead], row[lead]).as_py() < index - 1:
        return False
    if _TOTAL.fullmatch(label) and not (kinds[places[1:]] == _WORD).any():
        return True
    sparse = len(places) == 1 < len(row) or (
        len(places) <= len(row) / 2 and not (kinds == usual)[usual >= _NUMBER].any()
    )
    return sparse and (usual[lead] != _WORD or set_apart or bool(_REMARK.search(label)))


def _is_sum(cells: pa.Array) -> bool:
    """Whether the last cell is the sum of those above it, several of which count."""
    numbers = Numbers(cells)
    readings = (np.nan_to_num(numbers.values(mark)) for mark in ".,")
    return any(
        np.count_nonzero(v[:-1]) > 2 and v[-1] != 0 and np.isclose(v[:-1].sum(), v[-1]) for v in readings
    )
