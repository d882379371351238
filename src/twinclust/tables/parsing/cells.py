"""What the text of a cell means: missing, a number or a date. Each function takes a whole column.

Patterns are in RE2, the dialect of Arrow.
"""

import datetime
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CellError

from twinclust.tables.parsing import words
from twinclust.tables.parsing.words import any_of

GAP, WORD, NUMERIC, DATE = range(4)
# A column is of numbers, or of dates, if this share of its filled cells is.
MOSTLY = 0.9
# A column's kind is judged on this many of its cells. Every cell is read.
_SAMPLE_CELLS = 20_000

_MISSING = r"(?i)^(|n/?a|n\.a\.|nan|nat|null|<na>|\\n|\?+|[-–—.]+|#[a-z/0]+[!?]|#n/a|#nv|##+)$"
# The pound sign's byte is these letters in other code pages, and may be a file's only clue to its encoding.
_POUND_LETTERS = "ŁЈฃ"
_UNIT = rf"(?:[A-Z]{{0,2}}\p{{Sc}}|[%{_POUND_LETTERS}]|{any_of(words.CURRENCIES)})"
_TIMES = {"k": 1e3, "K": 1e3, "万": 1e4, "M": 1e6, "亿": 1e8}
_SAME_UNIT = (
    {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£"}
    | dict.fromkeys(_POUND_LETTERS, "£")
    | {word + "s": word for word in ("lb", "year", "yr", "month", "day", "unit")}
)
_EXPONENT = r"(?:[eE][+-]?\d+)?"
_POINT = (
    rf"(?:(?:\d+|[1-9]\d{{0,2}}(?:[, '’]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}})(?:\.\d*)?|\.\d+){_EXPONENT}"
)
_COMMA = rf"(?:(?:\d+|[1-9]\d{{0,2}}(?:[. '’]\d{{3}})+)(?:,\d+)?|,\d+){_EXPONENT}"
NUMBER = (
    rf"^(?P<before>\(?[+−–-]? ?(?P<prefix>{_UNIT})? ?[(+−-]?)(?P<digits>{_POINT}|{_COMMA})"
    rf"(?P<times>[{''.join(_TIMES)}])??(?P<after>[)-]? ?(?P<suffix>{_UNIT}|{any_of(words.MEASURES)})?[)-]?)"
    rf" ?(?:(?P<debit>{any_of(words.DEBIT)})|(?P<credit>{any_of(words.CREDIT)}))?$"
)
# How people and spreadsheets write amounts, and the same for `NUMBER`. The accounting formats show 0 as a
# dash, beside a currency or padded to line up.
_SPELLINGS = {
    r"^ *(\p{Sc}) *- *$|^ *- +(\p{Sc}) *$|^ +- {2,}$": r"\1\20",
    r"^([^\d]*[\d.,'’ ]*\d[.,])[-–—]+([^\d]*)$": r"\100\2",
    r"^( *-?\p{Sc} ?[\d.,]+) ?(?:m|mn|MM) *$": r"\1M",
    r"^( *-?\p{Sc} ?[\d.,]+) ?(?:bn|B) *$": r"\1e9",
    r"^'([+-]\d)": r"\1",
}
# "R1" is a code, though "R 1" and "R1.50" are rand.
_CODE = r"^R\d+$"
_PLAIN = r"^-?\d+(?:[.,]\d+)?$"
# The open ends of a scale: `<1`, `20+`.
_BOUND = r"^[<>≤≥]=? ?|\+$"
# Reads as a thousand and more, or as one and a bit, according to the decimal mark.
_EITHER_WAY = r"^[1-9]\d{0,2}[.,]\d{3}$"

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d|\d{4})|\d{4}[-/]\d\d|\d{4}年\d\d?月(?:\d\d?日)?"
    rf"|(?:\d\d?(?:st|nd|rd|th|\.)?[ -])?{_MONTH},?[ -](?:\d\d?(?:st|nd|rd|th)?,? )?\d{{2,4}}"
    r"|\d\d?\.? (?:de )?[a-zà-ž]{3,10}\.? (?:de )?(?:19|20)\d\d"
)
TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)?"
_DATE = rf"(?i)^(?:(?:[a-z]{{3,9}}, )?(?:{_DAY})(?:,?[ T]{TIME})?|{TIME})$"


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
        minutes, seconds = divmod(round(abs(value.total_seconds()), 3), 60)
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
        return "-" * (value.total_seconds() < 0) + clock
    return str(value.value if isinstance(value, CellError) else value)


def column_text(column: pd.Series) -> pa.Array:
    """Any column as text, with "" for what is missing."""
    if column.dtype.kind == "M" and getattr(column.dtype, "tz", None):
        column = column.dt.tz_localize(None)
    if isinstance(column.dtype, pd.StringDtype) or column.dtype.kind in "iuUM":
        cells = pa.array(column)
        if isinstance(cells, pa.ChunkedArray):
            cells = cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
        return cells.cast(pa.string()).fill_null("")
    if column.dtype.kind == "m":
        column = column / pd.Timedelta(days=1)
    pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
    return pa.array(["" if missing else as_text(value) for value, missing in pairs], pa.string())


def sample(column: pd.Series) -> pa.Array:
    """A column's tidy cells. A long one is sorted and thinned, so the rows' order makes no difference."""
    if len(column) <= _SAMPLE_CELLS:
        return tidy(column_text(column))
    places = np.linspace(0, len(column) - 1, _SAMPLE_CELLS).astype(int)
    if column.dtype.kind in "iufmM":
        return tidy(column_text(column.sort_values().iloc[places]))
    counts = pc.value_counts(column_text(column))
    order = pc.sort_indices(counts.field(0))
    ends = np.cumsum(counts.field(1).take(order).to_numpy())
    return tidy(counts.field(0).take(order.take(np.searchsorted(ends, places, side="right"))))


def level_key(cell: str) -> str:
    """What is left of a category without its case, stray spaces, full stop and a whole number's `.0`."""
    key = " ".join(unicodedata.normalize("NFKC", cell).casefold().replace("’", "'").strip("\0").split())
    whole = re.fullmatch(r"0*(\d+)([.,]00?)?", key)
    # A labelled table has an apostrophe before what a spreadsheet would run.
    return whole[1] if whole else key.removesuffix(".").removeprefix("'")


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    """Whether each cell holds the pattern."""
    if not len(cells):  # Arrow compiles the pattern on every call, which tells in a wide table
        return np.zeros(0, bool)
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def mostly(cells: pa.Array, pattern: str) -> bool:
    """Whether nearly every cell holds the pattern."""
    return bool(matches(cells, pattern).sum() >= MOSTLY * len(cells))


def each_spelling(cells: pa.Array, change: Callable[[str], str]) -> pa.Array:
    """Change every cell, calling Python once for each distinct text."""
    encoded = pc.dictionary_encode(cells)
    return pa.array(map(change, encoded.dictionary.to_pylist()), pa.string()).take(encoded.indices)


def tidy(cells: pa.Array) -> pa.Array:
    """Trim cells, and give full-width digits, unusual spaces and `_SPELLINGS` their ordinary forms."""
    if matches(cells, _PLAIN + "|^$").all():
        return cells
    if not pc.all(pc.string_is_ascii(cells)).as_py():  # Arrow's own NFKC leaves "č" in two pieces
        cells = each_spelling(cells, lambda cell: unicodedata.normalize("NFKC", cell))
    if matches(cells, "|".join(_SPELLINGS)).any():
        for spelling, ordinary in _SPELLINGS.items():
            cells = pc.replace_substring_regex(cells, spelling, ordinary)
    return pc.utf8_trim_whitespace(cells)


def is_missing(cells: pa.Array) -> np.ndarray:
    """Whether each tidy cell is empty or a marker such as `n/a`, `?` or `#DIV/0!`."""
    return matches(cells, _MISSING)


def is_gap(cells: pa.Array) -> np.ndarray:
    """Whether each tidy cell would be missing among numbers. Among words, "none" is an answer."""
    wordy = pc.is_in(pc.utf8_lower(cells), pa.array(words.NO_NUMBER)).to_numpy(zero_copy_only=False)
    return is_missing(cells) | wordy


def is_date(cells: pa.Array) -> np.ndarray:
    """Whether each tidy cell is a date or a time."""
    return matches(cells, _DATE)


def cell_kinds(rows: list[list[str]]) -> np.ndarray:
    """For each cell of a few rows, whether it is a `GAP`, a `WORD`, `NUMERIC` or a `DATE`."""
    width = max(map(len, rows))
    cells = tidy(pa.array([cell for row in rows for cell in row + [""] * (width - len(row))], pa.string()))
    numeric = matches(cells, NUMBER) & ~matches(cells, _CODE)
    kinds = np.select([is_gap(cells), numeric, is_date(cells)], [GAP, NUMERIC, DATE], WORD)
    return kinds.reshape(len(rows), width)


def usual_kinds(kinds: np.ndarray) -> np.ndarray:
    """The commonest kind among each column's filled cells."""
    return np.array([np.bincount(column[column != GAP], minlength=1).argmax() for column in kinds.T])


class Numbers:
    """A column's cells split into sign, digits and unit, waiting for a decimal mark.

    Most cells say which mark they use (`1,5`, `1,234.5`). Only those like `1,234` need to be told.

    Attributes:
        found: whether each cell is a number.
        units: how many cells carry each currency, percent sign or measure.
        marks: how many cells prove each decimal mark.
        doubtful: the cells that read either way.
    """

    def __init__(self, cells: pa.Array) -> None:
        # Plain cells, nearly all in most files, skip the slow pattern.
        self.found = matches(cells, _PLAIN)
        self._places, plain = np.flatnonzero(self.found), cells.filter(self.found)
        self._digits = pc.ascii_ltrim(plain, "-")
        self._factors = np.where(pc.starts_with(plain, "-").to_numpy(zero_copy_only=False), -1.0, 1.0)
        self.units: Counter[str] = Counter()
        if len(rest := np.flatnonzero(~self.found & (pc.binary_length(cells).to_numpy() > 0))):
            self._add_formatted(tidy(cells.take(rest)), rest)

        self._either = matches(self._digits, _EITHER_WAY)
        self._comma = matches(self._digits, r"^[^,]*,[^,.]*$|^\d+\.\d+\.") & ~self._either
        points = matches(self._digits, r"\.|,.*,") & ~self._either & ~self._comma
        self.marks = +Counter({".": int(points.sum()), ",": int(self._comma.sum())})
        self.doubtful = self._digits.filter(self._either)

    def _add_formatted(self, cells: pa.Array, places: np.ndarray) -> None:
        """Add the numbers that have a unit, a sign in brackets or words, or marks between thousands."""
        # Where bounds are many, they name bands such as "<18", "18-64" and "65+".
        if 0 < matches(cells, _BOUND).sum() < len(self._places):
            cells = pc.replace_substring_regex(cells, _BOUND, "")
        parts = pc.extract_regex(cells, NUMBER)
        valid = parts.is_valid().to_numpy(zero_copy_only=False) & ~matches(cells, _CODE)
        parts, places = parts.filter(valid), places[valid]
        for unit, count in (tally(parts.field("prefix")) + tally(parts.field("suffix"))).items():
            if unit:
                self.units[_SAME_UNIT.get(unit, unit)] += count

        around = pc.binary_join_element_wise(parts.field("before"), parts.field("after"), "")
        negative = matches(around, r"[−–-]|\(.*\)")
        debit, credit = matches(parts.field("debit"), "."), matches(parts.field("credit"), "CR|red")
        # A statement marks its debits, which are negative. An invoice marks only its credits.
        only_credits = not debit.any() and credit.sum() < len(places) + len(self._places)
        factors = np.where(negative | (credit if only_credits else debit), -1.0, 1.0)
        for letter in filter(None, tally(parts.field("times"))):
            factors[matches(parts.field("times"), letter)] *= _TIMES[letter]

        self.found[places] = True
        self._places, self._factors = np.append(self._places, places), np.append(self._factors, factors)
        self._digits = pa.concat_arrays([self._digits, parts.field("digits")])

    def values(self, decimal: str | None) -> np.ndarray:
        """Each cell's number, or NaN. `12%` is 12; `1.5k` is 1500; `(5)`, `5-` and `5 DR` are −5."""
        digits = self._digits
        comma = self._comma | self._either if decimal == "," else self._comma
        if comma.any():
            swapped = pc.replace_substring(pc.replace_substring(digits, ".", ""), ",", ".")
            digits = pc.if_else(comma, swapped, digits)
        if matches(digits, "[, '’]").any():
            digits = pc.replace_substring_regex(digits, "[, '’]", "")
        values = np.full(len(self.found), np.nan)
        with np.errstate(over="ignore"):
            values[self._places] = pc.cast(digits, pa.float64()).to_numpy() * self._factors
        values[np.isinf(values)] = np.nan
        return values


def tally(cells: pa.Array) -> Counter[str]:
    """How often each text occurs."""
    counts = pc.value_counts(cells)
    return Counter(dict(zip(counts.field(0).to_pylist(), counts.field(1).to_pylist(), strict=True)))
