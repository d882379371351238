"""Where two results part, and by how much."""

import reprlib
from collections.abc import Iterator
from math import inf, isclose, isfinite, isnan
from typing import Any, NamedTuple

from twinclust.contract.results import plain

# Floats this close, relative to their size, differ only by rounding.
ROUNDING = 1e-9
WHOLE = "result"


class Difference(NamedTuple):
    place: str
    expected: Any
    found: Any

    def __str__(self) -> str:
        return f"{self.place} is {describe(self.found)}, where the reference has {describe(self.expected)}"

    @property
    def is_nonsense(self) -> bool:
        """Whether no tie could explain it: NaN, or the wrong kind of thing altogether."""
        kind = list if isinstance(self.expected, list) else int | float
        return is_nan(self.found) or not isinstance(self.found, kind)

    @property
    def gap(self) -> float:
        """0 for rounding, the distance between two floats, and infinity for any other difference."""
        if not isinstance(self.expected, float) or not isinstance(self.found, int | float):
            return inf
        if isclose(self.expected, self.found, rel_tol=ROUNDING):
            return 0.0
        return abs(self.expected - self.found) if isfinite(self.expected - self.found) else inf


def describe(value: Any) -> str:
    if isinstance(value, list):
        return f"a sequence of length {len(value)}"
    return reprlib.repr(value) if isinstance(value, int | float | str | None) else f"a {type(value).__name__}"


def differences(expected: Any, found: Any) -> Iterator[Difference]:
    """Every value that is not `==`, in order. Lists, tuples and arrays count alike."""
    fields, expected, found = getattr(expected, "_fields", ()), plain(expected), plain(found)
    if fields and isinstance(found, list) and len(found) == len(fields):
        for field, ours, theirs in zip(fields, expected, found, strict=True):
            yield from walk(field, ours, theirs)
    else:
        yield from walk(WHOLE, expected, found)


def is_nan(value: Any) -> bool:
    return isinstance(value, float) and isnan(value)


def walk(place: str, expected: Any, found: Any) -> Iterator[Difference]:
    """NaN matches NaN. What still has a shape, such as a DataFrame, cannot be compared with `==`."""
    if isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        if not all(type(each) in (int, float) for each in found) or expected != found:
            for index, (ours, theirs) in enumerate(zip(expected, found, strict=True)):
                yield from walk(f"{place}[{index}]", ours, theirs)
    elif hasattr(found, "shape") or not (expected == found or (is_nan(expected) and is_nan(found))):
        yield Difference(place, expected, found)


def first_difference(expected: Any, found: Any) -> str | None:
    """A sentence on the first value that differs, or None if the results are identical."""
    return next(map(str, differences(expected, found)), None)
