"""Tell a table's data from the blank rows, totals, repeated headers and footers among and under it."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinclust.tables.cells import Numbers, matches
from twinclust.tables.errors import TableError
from twinclust.tables.layout import EDGE_ROWS, GAP, NUMERIC, WORD, cell_kinds, filled, usual_kinds

# Only so many blank rows are looked under, since some files have one after every row.
_MOST_PARTS = 20
_TOTAL = re.compile(
    r"((grand |sub-? ?)?totals?( general| général)?|sum|summe|gesamt(summe|ergebnis)?|totaal|totale"
    r"|average|avg\.?|mean|median|count|合计|总计|小计|合計|итого)( ?\(.*\))? ?:?",
    re.IGNORECASE,
)
# Max may be a customer, so these count only beside another such row.
_STATISTIC = re.compile(r"(min(imum)?|max(imum)?|std|st\.? ?dev|sd|mode|range|n)\.? ?:?", re.IGNORECASE)
_ALL = re.compile(r"^all\b|\b(overall|totals?|sum|gesamt|summe)\b|合计|总计|全部", re.IGNORECASE)
# What a spreadsheet's subtotals put after the name of the group above.
_GROUP_TOTAL = r" (Total|Average|Count|Ergebnis|汇总)$"
_REMARK = re.compile(r"^[#*(©`]|: |:$|\b(rows|records|end of|page \d|confidential)\b", re.IGNORECASE)
_SENTENCE = r"\S+ \S+ \S+ \S"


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
    usual = usual_kinds(cell_kinds([_row(columns, i) for i in rows[:EDGE_ROWS]]))

    suspects = matches(columns[0], r"(?i)^\s*(sub-? ?total|grand total|小计)")
    if usual[0] == NUMERIC:
        suspects = suspects | matches(columns[0], r"(?i)^#.* |\btotals?\b")
    for i in np.flatnonzero(matches(columns[0], r"^(---|===)")):
        keep[i] = bool("".join(_row(columns, i)).strip("-= "))
    for i in np.flatnonzero(suspects):
        keep[i] = (cell_kinds([_row(columns, i)])[0, 1:] == WORD).any()
    for i in np.flatnonzero(pc.equal(columns[0], header[0]).to_numpy(zero_copy_only=False) if header else []):
        keep[i] &= _row(columns, i)[: len(header)] != header[: len(columns)]
    for j in np.flatnonzero(usual == WORD):
        keep[_group_totals(columns[j])] = False

    for i in np.flatnonzero(keep)[:0:-1][:EDGE_ROWS].tolist():
        set_apart = bool(blank[max(i - 5, 0) : i].any() and not blank[: max(i - 5, 0)].any())
        if not _is_footer(columns, i, usual, set_apart, keep):
            break
        keep[i] = False
    _drop_grand_totals(columns, keep)
    _check_one_table(columns, keep, blank, usual)
    return keep, [" ".join(filled(_row(columns, i))) for i in np.flatnonzero(~keep & ~blank)]


def _group_totals(column: pa.Array) -> np.ndarray:
    """The rows that read "North Total" under a row that reads "North"."""
    above = np.flatnonzero(matches(column[1:], _GROUP_TOTAL))
    groups = pc.replace_substring_regex(column.take(above + 1), _GROUP_TOTAL, "")
    return above[pc.equal(groups, column.take(above)).to_numpy(zero_copy_only=False)] + 1


def _drop_grand_totals(columns: list[pa.Array], keep: np.ndarray) -> None:
    """Unmark a first or last row such as "All customers", if it does add up the others."""
    rows = np.flatnonzero(keep)
    ends = [i for i in (*rows[:1], *rows[-1:]) if _ALL.search(" ".join(filled(_row(columns, i))))]
    for i in ends:
        summed = np.append(rows[~np.isin(rows, ends)], i)
        places = np.flatnonzero(cell_kinds([_row(columns, i)])[0] == NUMERIC)
        keep[i] = not any(_is_sum(columns[j].take(summed)) for j in places)


def _check_one_table(columns: list[pa.Array], keep: np.ndarray, blank: np.ndarray, usual: np.ndarray) -> None:
    """Refuse a second header after a blank row: its rows would pass for more of the first table's."""
    starts = np.flatnonzero(blank[:-3] & keep[1:-2] & keep[2:-1] & keep[3:]) + 1
    for i in starts[starts > keep.argmax()][:_MOST_PARTS]:
        names, (kinds, below) = filled(_row(columns, i)), cell_kinds([_row(columns, i), _row(columns, i + 1)])
        over_numbers = (kinds == WORD) & (below == NUMERIC) & (usual == NUMERIC)
        if len(set(names)) == len(names) > 1 and (kinds <= WORD).all() and over_numbers.any():
            raise TableError(
                f"a second table starts at {', '.join(names)[:60]!r}; keep one table in a file or sheet."
            )


def _row(columns: list[pa.Array], index: int | np.integer) -> list[str]:
    return [column[index].as_py() for column in columns]


def _is_footer(
    columns: list[pa.Array], index: int, usual: np.ndarray, set_apart: bool, keep: np.ndarray
) -> bool:
    """Whether the last row left is a total or a remark. A customer with many gaps is neither."""
    row = _row(columns, index)
    kinds = cell_kinds([row])[0]
    places = np.flatnonzero(kinds != GAP)
    if not len(places):
        return False
    lead = places[0]
    label = row[lead].strip()
    if kinds[lead] != WORD:
        summed = (kinds[places] == NUMERIC).all() and (lead > 0 or (usual[kinds == GAP] == WORD).any())
        sums = (_is_sum(columns[j][: index + 1].filter(keep[: index + 1])) for j in places)
        return bool(summed) and 2 * sum(sums) >= len(places)
    if 0 <= pc.index(columns[lead], row[lead]).as_py() < index - 1:
        return False
    if _is_summary(columns[lead], index) and not (kinds[places[1:]] == WORD).any():
        return True
    sparse = len(places) == 1 < len(row) or (
        len(places) <= len(row) / 2 and not (kinds == usual)[usual >= NUMERIC].any()
    )
    # Among names such as "Smith and Sons Ltd", many words are no sign of a remark.
    wordy = re.search(_SENTENCE, label) and not matches(columns[lead][: index // 2 + 1], _SENTENCE).any()
    return sparse and (usual[lead] != WORD or set_apart or bool(wordy or _REMARK.search(label)))


def _is_summary(labels: pa.Array, index: int) -> bool:
    """Whether a row's label names a total, or a statistic beside another."""
    above, own, *below = (label.strip() for label in labels[index - 1 : index + 2].to_pylist())
    beside = any(_TOTAL.fullmatch(other) or _STATISTIC.fullmatch(other) for other in (above, *below))
    return bool(_TOTAL.fullmatch(own) or (beside and _STATISTIC.fullmatch(own)))


def _is_sum(cells: pa.Array) -> bool:
    """Whether the last cell is the sum of those above it, several of which count."""
    numbers = Numbers(cells)
    readings = (np.nan_to_num(numbers.values(mark)) for mark in ".,")
    return any(
        np.count_nonzero(v[:-1]) > 2 and v[-1] != 0 and np.isclose(v[:-1].sum(), v[-1]) for v in readings
    )
