"""Read a column of dates as day numbers. The whole column settles which number is the day."""

import datetime
import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinclust.tables.errors import ColumnError, TableError
from twinclust.tables.parsing import words
from twinclust.tables.parsing.cells import MOSTLY, TIME, is_date, matches, mostly, tidy

ORDERS = ("dmy", "mdy", "ymd")
_YYYYMMDD = r"^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\.0)?$"
# A spreadsheet's count of days, or Unix time.
_COUNT = r"^([1-4]\d{4}([.,]\d+)?|1\d{9}(\d{3})?)$"
_SPREADSHEET_EPOCH, _UNIX_EPOCH = (
    datetime.date(1899, 12, 30).toordinal(),
    datetime.date(1970, 1, 1).toordinal(),
)
# Dates such as 1900-01-01 and 9999-12-31 stand for "never".
_FIRST, _LAST = datetime.date(1900, 1, 2).toordinal(), datetime.date(2099, 1, 1).toordinal()
_YEARS_AHEAD = 5  # of today, that a year of two digits may be


def are_dates(name: str, cells: pa.Array) -> bool:
    """Whether nearly all of a column's filled, tidy cells are dates or times."""
    cells = cells.filter(~matches(cells, r"^(0|-1)([.,]00?)?$"))  # these stand in for no date
    if not len(cells):
        return False
    counted = words.is_named(name, words.DATE) and not words.is_named(name, ["to date", *words.ORDER_VALUE])
    if matches(cells, r"^-?\d+([.,]\d+)?$").all():
        return mostly(cells, _YYYYMMDD) or (counted and mostly(cells, _COUNT))
    return bool(is_date(cells).mean() >= MOSTLY)


def read_days(name: str, cells: pa.Array, order: str | None) -> np.ndarray:
    """Each cell's day, as `date.toordinal` counts them, or NaN. The time of day is dropped.

    Raises:
        ColumnError: day and month could be either way round, and no `order` is given.
    """
    if order not in (None, *ORDERS):
        raise TableError(f"--dates must be dmy, mdy or ymd, not {order!r}.")
    stamps = pc.dictionary_encode(cells)
    dates = pc.dictionary_encode(_without_time(stamps.dictionary))
    texts = tidy(dates.dictionary).to_pylist()
    days = {each: np.array([_day(text, each) for text in texts]) for each in ORDERS}
    chosen = days[_settle(name, texts, days, order)]
    return chosen[dates.indices.to_numpy()][stamps.indices.to_numpy()]


def last_day(columns: Iterable[np.ndarray]) -> int:
    """The last date in some columns of days, or 0. A mistyped year, far beyond the rest, does not count."""
    last = 0
    for days in columns:
        if len(days := days[np.isfinite(days)]):
            middle, late = np.quantile(days, [0.5, 0.98], method="lower")
            last = max(last, int(days[days <= late + max(366, late - middle)].max()))
    return last


def _without_time(cells: pa.Array) -> pa.Array:
    if matches(cells, r"^(\d{4}-\d\d-\d\d([ T]|$)|$)").all():  # far quicker, and how databases write them
        return pc.utf8_slice_codeunits(cells, 0, 10)
    return pc.replace_substring_regex(cells, rf"(?i)(^|,?[ T]){TIME}\s*$", "")


def _settle(name: str, texts: list[str], days: dict[str, np.ndarray], given: str | None) -> str:
    """The order of day and month: the column's own cells say, or else the user."""
    day_first, month_first = np.isfinite(days["dmy"]), np.isfinite(days["mdy"])
    only_day_first, only_month_first = (day_first & ~month_first).sum(), (month_first & ~day_first).sum()
    doubtful = np.flatnonzero(day_first & month_first & (days["dmy"] != days["mdy"]))
    if given == "ymd" or np.isfinite(days["ymd"]).sum() > max(day_first.sum(), month_first.sum()):
        return "ymd"
    if max(only_day_first, only_month_first) > 20 * min(only_day_first, only_month_first):  # but for a slip
        return "dmy" if only_day_first > only_month_first else "mdy"
    if given or not (len(doubtful) or only_day_first):
        return given or "dmy"
    if only_day_first:
        raise ColumnError(
            name, "has the day first in some dates and the month in others", "write them one way."
        )
    if "." in texts[doubtful[0]]:  # those who write 01.02.2024 put the day first
        return "dmy"
    remedy = (
        f"say whether {texts[doubtful[0]]} has the day first, with --dates dmy, or the month, --dates mdy."
    )
    raise ColumnError(name, "has ambiguous dates", remedy)


def _day(text: str, order: str) -> float:
    if re.fullmatch(_COUNT, text):
        count = int(re.split("[.,]", text)[0])
        return _SPREADSHEET_EPOCH + count if count < 1e5 else _UNIX_EPOCH + int(text[:10]) // 86_400
    try:
        year, month, day = _fields(text, order)
        if len(year) <= 2:
            latest = datetime.date.today().year + _YEARS_AHEAD
            year = str(latest - (latest - int(year)) % 100)
        ordinal = datetime.date(int(year), int(month), int(day)).toordinal()
    except (ValueError, OverflowError):
        return np.nan
    return ordinal if _FIRST <= ordinal < _LAST else np.nan


def _fields(text: str, order: str) -> list[str]:
    """The year, month and day. A date with no day is the first of its month."""
    if re.fullmatch(_YYYYMMDD, text):
        return [text[:4], text[4:6], text[6:8]]
    numbers = re.findall(r"\d+", text)
    names = re.findall(r"[^\W\d]{3,}", text.casefold())
    months = [str(i) for name in names for i, starts in enumerate(words.MONTHS, 1) if name.startswith(starts)]
    if numbers and len(numbers[0]) == 4:
        fields = [numbers[0], *months[-1:], *numbers[1:]]
        return [*fields, "1"] if len(fields) == 2 else fields
    if months:  # the last, since "martes" is a day of the week
        return [*numbers[-1:], months[-1], *(numbers[:-1] or ["1"])]
    return [numbers[order.index(field)] for field in "ymd"] if len(numbers) == 3 else []
