"""Rows that are mostly zeros, such as the counts of words in documents.

A sum from left to right must visit every column. An exact sum has no order, so it can start from a centre's
own Σc² and visit only the row's non-zeros. It may differ from the dense distance in the last bits.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import fsum, sqrt
from typing import Any

from twinclust.contract import inputs
from twinclust.contract.inputs import Row
from twinclust.contract.sparse import as_cells, as_csr, is_sparse, without_duplicates


@dataclass
class SparseRow:
    """The values that are not 0, by column. `list(row)` is the dense row."""

    cells: dict[int, float]
    width: int

    def __post_init__(self) -> None:
        self.cells = {column: x for column, x in self.cells.items() if x}

    def __len__(self) -> int:
        return self.width

    def __iter__(self) -> Iterator[float]:
        return (self.cells.get(column, 0.0) for column in range(self.width))


class SparseTable(list[Any]):
    """A list of checked `SparseRow`s."""

    def take(self, numbers: Any) -> "SparseTable":
        return SparseTable(self[number] for number in numbers)

    def toarray(self) -> list[Row]:
        return [list(row) for row in self]


class Centre(list[float]):
    """A dense row that sparse rows are measured against."""

    @cached_property
    def squared_length(self) -> Row:
        """A few floats whose sum is exactly Σc²: the rounded sum, then what that missed, and so on."""
        squares, parts = [c * c for c in self], list[float]()
        while missed := fsum(squares + [-part for part in parts]):
            parts.append(missed)
        return parts


def as_sparse_rows(table: Any, name: str) -> SparseTable:
    """Copy and check any table."""
    if not is_sparse(table):
        return SparseTable(SparseRow(dict(enumerate(row)), len(row)) for row in inputs.as_rows(table, name))
    if isinstance(table, SparseTable):
        return SparseTable(table)
    csr = without_duplicates(as_csr(table, name))
    return SparseTable(SparseRow(as_cells(csr, row, name), csr.shape[1]) for row in range(csr.shape[0]))


def differences(a: SparseRow, b: SparseRow) -> Row:
    """|a − b| in the columns where either row has a value."""
    return [abs(a.cells.get(column, 0.0) - b.cells.get(column, 0.0)) for column in a.cells | b.cells]


def squared_distance(a: SparseRow, b: Any) -> float:
    """Σ (a − b)², added exactly. `b` is another sparse row, or a `Centre`.

    >>> squared_distance(SparseRow({0: 3.0}, width=3), Centre([0.0, 4.0, 0.0]))
    25.0
    """
    if isinstance(b, SparseRow):
        return fsum(x * x for x in differences(a, b))
    terms = list(b.squared_length)  # the distance from a row of zeros
    for column, x in a.cells.items():
        c = b[column]
        terms += [(x - c) * (x - c), -c * c]
    return fsum(terms)


def unit(row: SparseRow) -> SparseRow | None:
    """Scale a row to length 1. A zero row has no direction, and gives None."""
    length = sqrt(fsum(x * x for x in row.cells.values()))
    if length < inputs.SMALLEST_SPREAD:
        return None
    divisor = 1.0 if abs(length - 1) <= inputs.UNIT_TOLERANCE else length
    return SparseRow({column: x / divisor for column, x in row.cells.items()}, row.width)


def prepare(table: Any, is_unit: bool, name: str) -> SparseTable:
    """Check the rows, and scale them to length 1 if only their direction counts."""
    rows = as_sparse_rows(table, name)
    if is_unit:
        rows = SparseTable(map(unit, rows))
        if None in rows:
            raise inputs.no_direction(name, rows.index(None))
    return rows


def spread(points: list[Any]) -> float:
    """The largest difference between any value and the first row's."""
    return max(max(differences(point, points[0]), default=0.0) for point in points)


def mean_row(points: list[Any], weights: Row) -> Row:
    """Σ w·x / Σ w in each column, worked out exactly and rounded once."""
    totals: dict[int, Fraction] = defaultdict(Fraction)
    for point, weight in zip(points, weights, strict=True):
        for column, x in point.cells.items():
            totals[column] += Fraction(weight) * Fraction(x)
    total_weight, mean = sum(map(Fraction, weights)), [0.0] * len(points[0])
    for column, total in totals.items():
        mean[column] = float(total / total_weight)
    return mean
