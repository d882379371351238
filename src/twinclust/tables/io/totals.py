"""Prove by arithmetic that a row sums up others. A label only says where to look."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from twinclust.tables.parsing import words
from twinclust.tables.parsing.cells import NUMERIC, WORD, Numbers, matches

# A total in these first columns of numbers, or of labels, is proof enough.
_MOST_NUMBERS, _MOST_LABELS = 20, 5
_END_ROWS = 8  # where a grand total and other statistics are sought
_LONGEST_GROUP = 20_000  # under a subtotal whose label is in no list
# The terms were rounded when they were written.
_TOLERANCE, _MOST_DECIMALS = 1e-3, 6
# A sum of a few small numbers may be chance. These are the terms that prove one, with a label and without.
_LABELLED_TERMS, _BARE_TERMS = 2, 6
# With so many terms, one column proves a total whose other cells are ratios.
_SURE_TERMS = 10
_TOTAL = rf"(?i)(^|[^a-z]){words.any_of(words.TOTAL)}($|[^a-z])"
_STATISTIC = (
    rf"(?i)^\s*(grand |overall )?{words.any_of(words.STATISTIC)}\.? ?(\(.*\)|dev\.?|deviation)?:?\s*$"
)


@np.errstate(all="ignore")  # empty sums and huge numbers give NaN, which matches nothing
def find_totals(columns: list[pa.Array], usual: np.ndarray) -> np.ndarray:
    """Mark the subtotals, grand totals and statistics among rows whose columns are of the `usual` kinds."""
    numeric = np.flatnonzero(usual == NUMERIC)[:_MOST_NUMBERS]
    found = np.zeros(len(columns[0]), bool)
    if not len(numeric):
        return found
    values = _values([columns[j] for j in numeric])
    labels = [columns[j] for j in sorted({0, *np.flatnonzero(usual == WORD)[:_MOST_LABELS]})]
    labelled = _holding(labels, _TOTAL)
    # Totals stand under their rows or over them.
    down, up = np.arange(len(found)), np.arange(len(found))[::-1]
    for order in (down, up):
        found[_subtotals(values, order[~found[order]], labelled, _LABELLED_TERMS)] = True
        for family in _families(values, labels, order[~found[order]]):
            subtotals = _subtotals(values, order[~found[order]], family, _BARE_TERMS)
            if len(subtotals) > 1:  # one alone may be chance, so `_end_summaries` judges it as a grand total
                found[subtotals] = True
    for order in (down, up):
        found[_end_summaries(values, labels, order[~found[order]])] = True
    return found


def _values(columns: list[pa.Array]) -> np.ndarray:
    """The columns' numbers. Where no cell shows the decimal mark, the likes of 1.250 are thousands."""
    values, parsed = np.empty((len(columns[0]), len(columns)), order="F"), {}
    for j, column in enumerate(columns):
        try:
            values[:, j] = column.cast(pa.int64())
        except pa.ArrowInvalid:
            encoded = pc.dictionary_encode(column)
            parsed[j] = Numbers(encoded.dictionary), encoded.indices.to_numpy()
    shown = [mark for numbers, _ in parsed.values() for mark in numbers.marks]
    for j, (numbers, indices) in parsed.items():
        as_thousands = "," if matches(numbers.doubtful, r"\.").any() else "."
        values[:, j] = numbers.values([*numbers.marks, *shown, as_thousands][0])[indices]
    return values


def _holding(labels: list[pa.Array], pattern: str) -> np.ndarray:
    return np.any([matches(column, pattern) for column in labels], axis=0)


def _families(values: np.ndarray, labels: list[pa.Array], rows: np.ndarray) -> Iterator[np.ndarray]:
    """Rows that may be subtotals in any language: those like one near the end, where the last must stand."""
    for end in range(max(len(rows) - _END_ROWS, 2), len(rows)):
        own = values[rows[end]]
        runs = np.nancumsum(values[rows[:end][::-1][:_LONGEST_GROUP]], axis=0)[1:]
        if 2 * (_is_near(runs, own) & (own != 0)).sum(axis=1).max() < max(np.isfinite(own).sum(), 1):
            continue
        yield np.isnan(values[:, np.isnan(own)]).all(axis=1)
        for column in labels:
            parts = column[rows[end]].as_py().split()
            for word in dict.fromkeys(parts[-1:] + parts[:1]):
                yield pc.match_substring(column, word).to_numpy(zero_copy_only=False)
            if not parts:
                yield matches(column, r"^\s*$")


def _subtotals(values: np.ndarray, rows: np.ndarray, family: np.ndarray, enough: int) -> np.ndarray:
    """Those of a family that add up the rows before them. Subtotals are a habit, so most must."""
    places = np.flatnonzero(family[rows])
    if not 0 < len(places) <= 0.6 * len(rows):
        return rows[:0]
    # Each may reach back to the last of its family, to the last of a higher level, or to the top, where a
    # grand total may stand in the first row.
    lengths = np.diff(places, prepend=-1) - 1
    higher = np.maximum.accumulate(np.where(lengths == 0, places, 0))
    reaches = (places[:-1], higher[:-1], 0 * places[:-1])
    starts = np.minimum([np.append(top, reach) for reach in reaches for top in (0, 1)], places)
    terms = _terms(values[rows], places, starts).max(axis=0)
    telling = terms[(terms > 0) & (lengths != 1)]  # a row that repeats one other proves nothing
    if telling.sum() < enough or len(places) > min(2 * len(terms[terms > 0]), 5 * len(telling)):
        return rows[:0]
    return rows[places[terms > 0]]


def _terms(values: np.ndarray, places: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """How many terms each row in `places` adds up from each start; 0 if its other numbers say otherwise."""

    def summed(parts: np.ndarray) -> np.ndarray:
        running = np.append(0, np.nancumsum(parts))
        return running[places] - running[starts]

    terms, agreeing = np.zeros((2, *starts.shape))
    for column in values.T:
        own, others = column[places], column.copy()
        others[places] = np.nan
        total, count = summed(others), summed(np.abs(others) > 0)
        is_sum = _is_near(total, own)
        # One huge term, or signs that cancel, leave a sum that another row may match by chance: nearly, or
        # even exactly if it has only two digits.
        effective = np.nan_to_num(total**2 / summed(others**2), posinf=0)
        is_exact = np.isclose(total, own, rtol=1e-9) & (2 * np.abs(total) >= summed(np.abs(others)))
        is_exact &= (np.abs(own) >= 100) | (own % 1 != 0)
        # Rounding errors mostly cancel, so they grow as √count. A wider gap has another cause.
        rounding_error = _resolution(others) * np.sqrt(count) + _resolution(own) / 2
        effective = np.where(np.abs(total - own) <= rounding_error, effective, 0)
        terms += is_sum * np.where(is_exact, count, np.minimum(np.maximum(effective, 2), count))
        agreeing += is_sum | np.isclose(own, total / summed(~np.isnan(others)), rtol=0.02)
    return terms * ((2 * agreeing > np.isfinite(values[places]).sum(axis=1)) | (terms >= _SURE_TERMS))


def _resolution(numbers: np.ndarray) -> float:
    """What they were rounded to, such as 0.01 for cents."""
    sample = numbers[np.isfinite(numbers)][:1000]
    decimals = next((d for d in range(_MOST_DECIMALS) if (sample.round(d) == sample).all()), _MOST_DECIMALS)
    return 10.0**-decimals


def _is_near(total: np.ndarray, written: np.ndarray) -> np.ndarray:
    return np.abs(total - written) <= _TOLERANCE * np.abs(written)


def _end_summaries(values: np.ndarray, labels: list[pa.Array], rows: np.ndarray) -> np.ndarray:
    """Those of the last few rows that are the sum, or another statistic, of the data before them."""
    first = max(len(rows) - _END_ROWS, 2)
    named = np.any([_names_statistic(column, rows[first:]) for column in labels], axis=0)
    values, is_data = values[rows], np.ones(len(rows), bool)
    total, count = np.nansum(values[:first], axis=0), np.isfinite(values[:first]).sum(axis=0)
    spread = pd.DataFrame(values[:first][:1000]).std().to_numpy()
    for end, is_named in enumerate(named, first):
        own, given = values[end], np.isfinite(values[end])
        if (_is_near(total, own) & (own != 0)).any():
            rest = values[: end + 1][is_data[: end + 1]]
            is_data[end] = _terms(rest, np.array([len(rest) - 1]), np.array([0]))[0] < _BARE_TERMS
        if is_named and given.any():
            is_data[end] &= not _is_statistic(values[:end][is_data[:end]][:, given], own[given])
        # With no label, means must be met closely, in several columns, and by more than whole numbers.
        is_mean = (np.abs(own - total / count) < 0.002 * spread)[given].all()
        is_data[end] &= not (is_mean and end >= 10 and np.count_nonzero(own[given] % 1) > 1)
        if is_data[end]:
            total, count = total + np.nan_to_num(own), count + given
    if values.shape[1] == 1:  # one number may be a sum by chance, and no total has data on both sides
        last = np.flatnonzero(is_data & np.isfinite(values[:, 0])).max(initial=first)
        is_data[first:last] |= ~named[: max(last - first, 0)]
    return rows[~is_data]


def _names_statistic(labels: pa.Array, rows: np.ndarray) -> np.ndarray:
    """Whether each row's label is a word such as "Average", and not a category that other rows have too."""
    own = labels.take(rows)
    named = matches(own, _STATISTIC)
    named[named] = [pc.sum(pc.equal(labels, label)).as_py() == 1 for label in own.filter(named)]
    return named


def _is_statistic(above: np.ndarray, own: np.ndarray) -> bool:
    """Whether a row's numbers are all one statistic of their columns, rounded perhaps to whole numbers."""
    statistics = pd.DataFrame(above).agg(["mean", "median", "min", "max", "std", "count"])
    slack = np.where(own % 1, 0.051, 0.5) + 0.01 * statistics.loc["std"].to_numpy()
    return bool((np.abs(statistics.to_numpy() - own) <= slack).all(axis=1).any())
