"""From a table as it comes (text, categoricals, gaps) to the twins' numbers and codes, and back."""

from contextlib import suppress
from numbers import Integral
from types import ModuleType
from typing import Any

import numpy as np
from sklearn.utils import check_array

from twinclust.contract import inputs
from twinclust.contract.mixed import MISSING, Encoding, Mixed, is_missing
from twinclust.contract.storage import check_in_memory


def as_columns(X: Any, name: str = "X") -> list[Any]:
    """A table's columns: arrays, or Series for the types that only pandas has."""
    check_in_memory(X, name)
    if hasattr(X, "iloc") and X.ndim == 2 and X.size:
        return [column.to_numpy() if is_plain(column) else column for _, column in X.items()]
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(np.ma.getmaskarray(X), np.array(None), X.data)
    elif isinstance(X, list | tuple):
        X = np.array(X, dtype=object)  # left to itself, NumPy would turn the numbers beside text into text
        if X.ndim == 1 and any(isinstance(row, list | tuple | np.ndarray) for row in X):
            raise ValueError(f"{name} is ragged: its rows differ in length")
    if not (type(X) is np.ndarray and X.ndim == 2 and X.size and is_plain(X)):
        X = check_array(X, dtype=None, ensure_all_finite=False, input_name=name)
    if X.dtype.kind in "mM":  # as Python objects, nanoseconds would become integers; as a number, NaT −9e18
        return [np.where(np.isnat(column), np.array(None), np.fromiter(column, object)) for column in X.T]
    return list(X.T)


def is_plain(values: Any) -> bool:
    return isinstance(values.dtype, np.dtype) and values.dtype.kind in "biufSUO"


def are_codes(X: Any, centres: np.ndarray) -> bool:
    """Whether both hold only small whole numbers from 0 up, which can stand as their own codes."""
    if type(X) is not np.ndarray or X.shape[1:] != centres.shape[1:] or not X.size:
        return False
    return all(
        table.dtype == np.uint8 or (table.dtype.kind in "iu" and 0 <= table.min() <= table.max() < 2**16)
        for table in (centres, X)
    )


def find_categorical(X: Any, columns: list[Any]) -> list[int]:
    """The columns that do not hold numbers: by their types, or in an array of objects by their values."""
    found = []
    for place, column in enumerate(columns):
        kind = column.dtype.kind
        if kind in "mM":
            raise ValueError(f"column {place} holds times: make it a number, or name it in categorical=")
        if kind in "SU" and isinstance(column, np.ndarray):
            raise ValueError("X is an array of text: say which columns are categories with categorical=")
        if kind == "O" and not hasattr(X, "iloc"):
            samples = {type(value): value for value in column if not is_missing(value)}.values()
            if any(isinstance(x, bool | np.bool_) or inputs.as_number(x) is None for x in samples):
                found.append(place)
        elif kind not in "iuf":
            found.append(place)
    return found


def named_columns(chosen: Any, X: Any, count: int) -> list[int]:
    """The places of columns given as places, as names or as a mask."""
    chosen = [chosen] if isinstance(chosen, str | Integral) else inputs.as_list(chosen, "categorical")
    if len(chosen) == count and all(isinstance(each, bool | np.bool_) for each in chosen):
        return np.flatnonzero(chosen).tolist()
    names, places = list(getattr(X, "columns", ())), set()
    for each in chosen:
        if isinstance(each, Integral) and not isinstance(each, bool) and -count <= int(each) < count:
            places.add(int(each) % count)
        elif isinstance(each, str) and each in names:
            places.update(place for place, name in enumerate(names) if name == each)
        else:
            raise ValueError(f"categorical names {each!r}, which is not one of the {count} columns of X")
    return sorted(places)


def as_numbers(column: Any, place: int) -> np.ndarray:
    """A column as floats, with NaN in its gaps."""
    if not isinstance(column, np.ndarray):
        column = column.to_numpy(float if column.dtype.kind in "iuf" else object, na_value=np.nan)
    try:
        try:
            numbers = column.astype(float, copy=False)
        except TypeError:  # pandas' NA does not convert
            numbers = np.array([np.nan if is_missing(value) else value for value in column], float)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"column {place} is not all numbers ({error}): name it in categorical=") from None
    for row in np.flatnonzero(np.abs(numbers) > inputs.LARGEST_VALUE)[:1]:
        inputs.as_value(numbers[row], "X", row, place)  # raises, with the user's own column number
    return numbers


def encode_column(twin: ModuleType, column: Any, known: list[Any]) -> Encoding:
    if isinstance(column, np.ndarray):
        return twin.encode(column, known)
    places, values = column.factorize()  # also in order of first appearance, with −1 for a gap
    codes, categories = twin.encode(list(values), known)
    return Encoding(np.append(codes, MISSING).astype(np.int32)[places], categories)


class Coding:
    """Which columns are categories, and what the codes met so far stand for."""

    def __init__(self, twin: ModuleType, count: int, categorical: list[int]) -> None:
        self.twin, self.categorical = twin, categorical
        self.numeric = sorted(set(range(count)) - set(categorical))
        self.categories: list[list[Any]] = [[] for _ in categorical]

    def encode(self, columns: list[Any]) -> Mixed:
        """Numbers and codes. A category not met before gets a new code."""
        numbers = np.empty((len(self.numeric), len(columns[0])))
        codes = np.empty((len(self.categorical), len(columns[0])), np.int32)
        for i, place in enumerate(self.numeric):
            numbers[i] = as_numbers(columns[place], place)
        for i, place in enumerate(self.categorical):
            codes[i], self.categories[i] = encode_column(self.twin, columns[place], self.categories[i])
        return Mixed(numbers.T, codes.T)

    def sort(self, table: Mixed) -> Mixed:
        """Renumber the categories in place, so that a tied vote goes to the one that sorts first."""
        for categories, codes in zip(self.categories, table.codes.T, strict=True):
            with suppress(TypeError):  # values that cannot be compared stay in order of appearance
                order = sorted(range(len(categories)), key=categories.__getitem__)
                categories[:] = [categories[code] for code in order]
                codes[:] = np.append(np.argsort(order), MISSING).astype(np.int32).take(codes)
        return table

    def decode(self, table: Mixed) -> np.ndarray:
        """An array of objects, in the user's own order and values."""
        values = np.empty((len(table.codes), len(self.numeric) + len(self.categorical)), object)
        values[:, self.numeric] = table.numbers
        for place, categories, codes in zip(self.categorical, self.categories, table.codes.T, strict=True):
            for row, code in enumerate(codes.tolist()):
                values[row, place] = None if code == MISSING else categories[code]
        return values


def gaps(table: Mixed) -> Mixed:
    """Which cells are missing."""
    return Mixed(np.isnan(table.numbers), table.codes == MISSING)


def blanked(table: Mixed, where: Mixed) -> Mixed:
    """A copy with these cells missing."""
    return Mixed(np.where(where.numbers, np.nan, table.numbers), np.where(where.codes, MISSING, table.codes))


def filled(table: Mixed, filling: Mixed) -> Mixed:
    """A copy whose gaps are filled from one row."""
    return Mixed(*map(np.where, gaps(table), filling, table))


def as_arrays(table: Mixed) -> Mixed:
    return Mixed(np.asarray(table.numbers, float), np.asarray(table.codes, np.int32))
