"""What the text of a cell means: missing, a number or a date. Each function takes a whole column.

Patterns are in RE2, the dialect of Arrow.
"""

import re
import unicodedata
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from twinclust.tables.sources import as_text

_MISSING = r"(?i)^(|n/?a|n\.a\.|nan|nat|null|<na>|\\n|\?+|[-–—.]+|#[a-z/0]+[!?]|#n/a|#nv|##+)$"
# In a column of words these are answers ("Discount: none"); among numbers they are gaps.
_NO_NUMBER = (
    r"(?i)^(none|nil|unknown|missing|not (available|applicable|sure)|tbd|[+-]?inf(inity)?|no (answer|opinion)"
    r"|(i )?do(n['’]?| no)t know|prefer not to (say|answer)|k\. ?a\.|无|未知|不详"
    r"|\((blank|empty|none|not set)\))$"
)

# The pound sign's byte is these letters in other code pages, and may be a file's only clue to its encoding.
_POUND_LETTERS = "ŁЈฃ"
_UNIT = (
    rf"(?:[A-Z]{{0,2}}\p{{Sc}}|[%元円{_POUND_LETTERS}]|zł|Kč|kr\.?|Rs\.?|R\b|RM|Rp|Ft|lei|TL|USD|EUR|GBP"
    r"|CHF|JPY|CNY|RMB|INR|CAD|AUD|NZD|SGD|HKD|BRL|MXN|ZAR|AED|SEK|NOK|DKK|PLN|CZK|HUF)"
)
_MEASURE = (
    r"(?:[mck]?m|[mk]?g|lbs?|oz|ft|mi|ml|kWh|°[CF]|m2|h|min|years?|yrs?|months?|days?|pcs|units?"
    r"|Jahre|Tage|Stk\.?|[次岁天件个人笔单分])"
)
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
    rf"(?P<times>[{''.join(_TIMES)}])??(?P<after>[)-]? ?(?P<suffix>{_UNIT}|{_MEASURE})?[)-]?)$"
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
# The open ends of a scale: `<1`, `20+`.
_BOUND = r"^[<>≤≥]=? ?|\+$"
# Reads as a thousand and more, or as one and a bit, according to the decimal mark.
_EITHER_WAY = r"^[1-9]\d{0,2}[.,]\d{3}$"

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d|\d{4})|\d{4}[-/]\d\d|\d{4}年\d\d?月(?:\d\d?日)?"
    rf"|(?:\d\d?(?:st|nd|rd|th|\.)?[ -])?{_MONTH},?[ -](?:\d\d?(?:st|nd|rd|th)?,? )?\d{{2,4}}"
    r"|\d\d?\.? (?:de )?\pL{3,10}\.? (?:de )?(?:19|20)\d\d"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)?"
_DATE = rf"(?i)^(?:(?:[a-z]{{3,9}}, )?(?:{_DAY})(?:,?[ T]{_TIME})?|{_TIME})$"


def column_text(column: pd.Series) -> pa.Array:
    """Any column as text, with "" for what is missing."""
    if isinstance(column.dtype, pd.StringDtype) or column.dtype == pd.ArrowDtype(pa.string()):
        cells = pa.array(column)
        if isinstance(cells, pa.ChunkedArray):
            cells = cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
        return cells.cast(pa.string()).fill_null("")
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iu":
        return pa.array(column).cast(pa.string())
    if column.dtype.kind == "m":
        column = column / pd.Timedelta(days=1)
    pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
    return pa.array(["" if missing else as_text(value) for value, missing in pairs], pa.string())


def level_key(cell: str) -> str:
    """What is left of a category without its case, stray spaces, full stop and a whole number's `.0`."""
    key = " ".join(unicodedata.normalize("NFKC", cell).casefold().replace("’", "'").strip("\0").split())
    whole = re.fullmatch(r"0*(\d+)([.,]00?)?", key)
    # A labelled table has an apostrophe before what a spreadsheet would run.
    return whole[1] if whole else key.removesuffix(".").removeprefix("'")


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    """Whether each cell holds the pattern."""
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def tidy(cells: pa.Array) -> pa.Array:
    """Trim cells, and give full-width digits, unusual spaces and `_SPELLINGS` their ordinary forms."""
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pc.utf8_normalize(cells, "NFKC")
    if matches(cells, "|".join(_SPELLINGS)).any():
        for spelling, ordinary in _SPELLINGS.items():
            cells = pc.replace_substring_regex(cells, spelling, ordinary)
    return pc.utf8_trim_whitespace(cells)


def is_missing(cells: pa.Array) -> np.ndarray:
    """Whether each tidy cell is empty or a marker such as `n/a`, `?` or `#DIV/0!`."""
    return matches(cells, _MISSING)


def is_gap(cells: pa.Array) -> np.ndarray:
    """Whether each tidy cell would be missing in a column of numbers."""
    return is_missing(cells) | matches(cells, _NO_NUMBER)


def is_date(cells: pa.Array) -> np.ndarray:
    """Whether each tidy cell is a date or a time. Day and month are never told apart: no date is used."""
    return matches(cells, _DATE)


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
        self._plain = matches(cells, r"^-?\d+(?:[.,]\d+)?$")
        self._rest = np.flatnonzero(~self._plain)
        rest = tidy(cells.take(self._rest))
        # Where bounds are many, they name bands such as "<18", "18-64" and "65+".
        if 0 < matches(rest, _BOUND).sum() < self._plain.sum():
            bare = pc.replace_substring_regex(rest, _BOUND, "")
            rest = pc.if_else(matches(bare, NUMBER), bare, rest)
        parts = pc.extract_regex(rest, NUMBER)
        self._rest = self._rest[parts.is_valid().to_numpy(zero_copy_only=False)]
        parts = parts.drop_null()
        self.found = self._plain.copy()
        self.found[self._rest] = True

        around = pc.binary_join_element_wise(parts.field("before"), parts.field("after"), "")
        self._negative = matches(around, r"[−–-]|\(.*\)")
        self._times = parts.field("times")
        self.units: Counter[str] = Counter()
        for side in ("prefix", "suffix"):
            for unit, count in tally(parts.field(side)).items():
                if unit:
                    self.units[_SAME_UNIT.get(unit, unit)] += count

        plain = cells.filter(self._plain)
        self._minus = pc.starts_with(plain, "-").to_numpy(zero_copy_only=False)
        self._digits = pa.concat_arrays([pc.ascii_ltrim(plain, "-"), parts.field("digits")])
        self._either = matches(self._digits, _EITHER_WAY)
        self._comma = matches(self._digits, r"^[^,]*,[^,.]*$|^\d+\.\d+\.") & ~self._either
        points = matches(self._digits, r"\.|,.*,") & ~self._either & ~self._comma
        self.marks = +Counter({".": int(points.sum()), ",": int(self._comma.sum())})
        self.doubtful = self._digits.filter(self._either)

    def values(self, decimal: str | None) -> np.ndarray:
        """Each cell's number, or NaN. `12%` is 12; `1.5k` is 1500; `(5)` and `5-` are −5."""
        digits = self._digits
        comma = self._comma | self._either if decimal == "," else self._comma
        if comma.any():
            swapped = pc.replace_substring(pc.replace_substring(digits, ".", ""), ",", ".")
            digits = pc.if_else(comma, swapped, digits)
        if len(self._rest) or len(self.doubtful):
            digits = pc.replace_substring_regex(digits, "[, '’]", "")
        sizes = pc.cast(digits, pa.float64()).to_numpy()
        values = np.full(len(self.found), np.nan)
        places = np.concatenate([np.flatnonzero(self._plain), self._rest])
        values[places] = np.where(np.concatenate([self._minus, self._negative]), -sizes, sizes)
        for letter in filter(None, tally(self._times)):
            with np.errstate(over="ignore"):
                values[self._rest[matches(self._times, letter)]] *= _TIMES[letter]
        values[np.isinf(values)] = np.nan
        return values


def tally(cells: pa.Array) -> Counter[str]:
    """How often each text occurs."""
    counts = pc.value_counts(cells)
    return Counter(dict(zip(counts.field(0).to_pylist(), counts.field(1).to_pylist(), strict=True)))
