"""The rules for tables that hold categories, numbers or both, any of which may be missing."""

from math import isnan
from typing import Any, NamedTuple

from twinclust.contract import inputs
from twinclust.contract.results import compared_by_value

MISSING = -1  # the code of a missing category; a missing number is NaN
MOST_CATEGORIES = 10_000_000  # in one column
LARGEST_GAMMA = inputs.LARGEST_VALUE**2


@compared_by_value
class Mixed(NamedTuple):
    """The same rows in two tables: their numbers, and their categories' codes. Either may be None."""

    numbers: Any
    codes: Any


@compared_by_value
class Encoding(NamedTuple):
    """A code for each value of a column, and the category that each code stands for."""

    codes: Any
    categories: list[Any]


def is_missing(value: Any) -> bool:
    """None, and whatever is not equal to itself: NaN, NaT and pandas' NA."""
    try:
        return value is None or bool(value != value)
    except TypeError:  # NA is neither true nor false
        return True


def check_category(value: Any, row: int) -> None:
    try:
        hash(value)
    except TypeError:
        rule = "a category argument must be a string, a number or another hashable value"
        raise TypeError(f"row {row} holds {value!r:.40}, but {rule}") from None


def as_pair(table: Any, name: str) -> Mixed:
    """The two halves of a table, with None for a half that has no columns."""
    if not isinstance(table, tuple) or len(table) != 2:
        raise ValueError(f"{name} must be a tuple (numbers, codes), either of which may be None")
    numbers, codes = (None if half is None or has_no_columns(half) else half for half in table)
    if numbers is None and codes is None:
        raise ValueError(f"{name} is empty: it needs at least one row and one column")
    return Mixed(numbers, codes)


def has_no_columns(half: Any) -> bool:
    if isinstance(half, list):
        return all(isinstance(row, list) and not row for row in half)
    return getattr(half, "shape", ())[1:] == (0,)


def as_codes(table: Any, name: str) -> list[list[int]]:
    """Copy a table into rows of codes."""
    rows = inputs.as_rows(table, name)
    for i, row in enumerate(rows):
        for j, code in enumerate(row):
            if not (code.is_integer() and MISSING <= code < MOST_CATEGORIES):
                raise ValueError(
                    f"{name} contains {code:g} at row {i}, column {j}: "
                    f"a code is a whole number below {MOST_CATEGORIES:,}, or {MISSING} if missing"
                )
    return [list(map(int, row)) for row in rows]


def check_halves(name: str, number_rows: int, code_rows: int) -> None:
    if number_rows != code_rows:
        raise ValueError(f"{name} has {number_rows} rows of numbers, but {code_rows} rows of codes")


def check_centres(numbers: list[list[float]], codes: list[list[int]], columns: tuple[int, int]) -> None:
    """Centres have the points' columns of numbers and of codes, and a value in every one."""
    inputs.check_columns("centres' numbers", len(numbers[0]), columns[0])
    inputs.check_columns("centres' codes", len(codes[0]), columns[1])
    for centre, (its_numbers, its_codes) in enumerate(zip(numbers, codes, strict=True)):
        if MISSING in its_codes or any(map(isnan, its_numbers)):
            raise ValueError(f"centre {centre} has a missing value")


def as_gamma(gamma: Any) -> float:
    inputs.check_not_negative("gamma", gamma)
    if float(gamma) > LARGEST_GAMMA:
        raise ValueError(f"gamma is {gamma:g}, beyond {LARGEST_GAMMA:g}: rescale the data")
    return float(gamma)
