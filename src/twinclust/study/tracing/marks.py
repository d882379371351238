"""What a player draws. A mark names variables of the reference, and says what kind of thing they hold.

A name is looked for among the locals of every running function, and among the attributes of those locals;
"width()" is what `width` has just returned. Of the variables that have a fitting shape, the one that changed
last is drawn. In place of a name, a function may work the value out from a dictionary of the variables.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from math import isfinite
from typing import Any

Rows = list[list[float]]
Name = str | Callable[[dict[str, Any]], Any]
# What a value of the wrong shape raises in a reader, or a variable that is not there yet in a function.
MISFIT = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError)


@dataclass(frozen=True)
class Mark:
    """`kind` is how pages/player.js draws it, and `read` turns a variable into the numbers for that.

    A mark that `stays` keeps its last value once its variable is gone. `radius` names an argument.
    """

    kind: str
    read: Callable[[Any, Rows], Any]
    names: tuple[Name, ...]
    meaning: str
    stays: bool = True
    radius: str | None = None


def marks_of(kind: str, read: Callable[[Any, Rows], Any], stays: bool = True) -> Callable[..., Mark]:
    def mark(meaning: str, *names: Name, stays: bool = stays, radius: str | None = None) -> Mark:
        return Mark(kind, read, names, meaning, stays, radius)

    return mark


def whole(value: Any) -> int:
    if type(value) is not int:
        raise TypeError("not a whole number")
    return value


def real(value: Any) -> float | None:
    """Enough digits to draw with, and None for what cannot be drawn."""
    return float(f"{value:.12g}") if value is not None and isfinite(value) else None


def row_number(value: Any, rows: Rows) -> int:
    return range(len(rows)).index(whole(value))


def by_row(value: Any, rows: Rows, blank: Any) -> list[Any]:
    """A value for every row: from a list, one still being filled, or a dictionary by row."""
    if isinstance(value, Mapping):
        known = {row_number(row, rows): each for row, each in value.items()}
        return [known.get(row, blank) for row in range(len(rows))]
    if len(value) > len(rows):
        raise ValueError("not one for each row")
    return [*value, *[blank] * (len(rows) - len(value))]


def read_labels(value: Any, rows: Rows) -> list[int]:
    return [-1 if label is None else whole(label) for label in by_row(value, rows, -1)]


def read_shares(value: Any, rows: Rows) -> list[int]:
    return read_labels([list(shares).index(max(shares)) for shares in value], rows)


def read_groups(value: Any, rows: Rows) -> list[int]:
    groups = value.values() if isinstance(value, Mapping) else value
    return read_labels({row: label for label, group in enumerate(groups) for row in group}, rows)


def read_numbers(value: Any, rows: Rows) -> list[float | None]:
    return list(map(real, by_row(value, rows, None)))


def read_row_numbers(value: Any, rows: Rows) -> list[int]:
    """From row numbers, or from a truth value for each row."""
    if value and all(type(each) is bool for each in value):
        return [row for row, is_in in enumerate(by_row(value, rows, False)) if is_in]
    return [row_number(row, rows) for row in value]


def read_point(value: Any, rows: Rows) -> list[float | None]:
    """From a row number, or from two coordinates."""
    x, y = rows[row_number(value, rows)] if isinstance(value, int) else value
    return [real(x), real(y)]


def read_points(value: Any, rows: Rows) -> list[list[float | None]]:
    return [read_point(each, rows) for each in value]


def read_edges(value: Iterable[Any], rows: Rows) -> list[list[Any]]:
    """From tuples of two row numbers and perhaps a length, in any order."""
    edges = []
    for edge in value:
        a, b, *_ = (row_number(each, rows) for each in edge if type(each) is int)
        edges.append([a, b, next((real(each) for each in edge if type(each) is float), None)])
    return edges


def read_gaussians(value: Any, rows: Rows) -> list[list[float | None]]:
    """From an object with `means` and `covariances`, or from that pair. A covariance may be a diagonal."""
    means, covariances = (value.means, value.covariances) if hasattr(value, "means") else value
    found = []
    for (x, y), (top, bottom) in zip(means, covariances, strict=True):
        entries = (top, 0, bottom) if isinstance(top, float) else (top[0], top[1], bottom[1])
        found.append(list(map(real, (x, y, *entries))))
    return found


# The colour of each row: from its label, its shares in the clusters, or the clusters' lists of rows.
labels = marks_of("labels", read_labels)
shares = marks_of("labels", read_shares)
groups = marks_of("labels", read_groups)
# A number for each row: as the size of its dot, or as a bar under the picture, where `order` sorts the rows.
sizes = marks_of("sizes", read_numbers)
bars = marks_of("bars", read_numbers)
order = marks_of("order", read_row_numbers)
# Some of the rows.
rings = marks_of("rings", read_row_numbers)
halos = marks_of("halos", read_row_numbers, stays=False)
# Points, as coordinates or row numbers. With `radius`, each has a circle round it.
centres = marks_of("centres", read_points)
focus = marks_of("focus", read_point, stays=False)
ellipses = marks_of("ellipses", read_gaussians)
# Pairs of rows. Merges and splits have heights, colour the rows, and draw a dendrogram.
edges = marks_of("edges", read_edges)
merges = marks_of("merges", read_edges)
splits = marks_of("splits", read_edges)
