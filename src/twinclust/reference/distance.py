"""How far apart two rows are.

Cosine distance is half the squared distance between rows of length 1, so one formula serves both metrics.
"""

from collections.abc import Iterable
from math import sqrt
from typing import Any

from twinclust.contract import inputs
from twinclust.contract.inputs import Row, Rows
from twinclust.contract.kmeans import METRICS, SPHERICAL
from twinclust.contract.metrics import find_metric
from twinclust.contract.sparse import is_sparse
from twinclust.reference import sparse


def add_up(terms: Iterable[float]) -> float:
    """From left to right. How `sum` rounds depends on the version of Python."""
    total = 0.0
    for term in terms:
        total += term
    return total


def squared_distance(a: Row, b: Row) -> float:
    """Σ (a − b)², added from left to right.

    >>> squared_distance([0.0, 0.0], [3.0, 4.0])
    25.0
    """
    if isinstance(a, sparse.SparseRow):
        return sparse.squared_distance(a, b)
    total = 0.0
    for x, y in zip(a, b, strict=True):
        total += (x - y) * (x - y)
    return total


def unit(row: Row) -> Row | None:
    """Scale a row to length 1. A zero row has no direction, and gives None."""
    length = sqrt(squared_distance(row, [0.0] * len(row)))
    if length < inputs.SMALLEST_SPREAD:
        return None
    return row if abs(length - 1) <= inputs.UNIT_TOLERANCE else [x / length for x in row]


def unit_rows(rows: Rows, name: str) -> Rows:
    for i, row in enumerate(rows):
        if (direction := unit(row)) is None:
            raise inputs.no_direction(name, i)
        rows[i] = direction
    return rows


def spread(points: Rows) -> float:
    """The largest difference between any value and the first row's."""
    return max(abs(x - first) for point in points for x, first in zip(point, points[0], strict=True))


def prepare(points: Any, metric: str = "euclidean", name: str = "points") -> Rows:
    """Check a table and return its rows as the metric sees them. Every twin accepts the result."""
    is_unit = find_metric(metric, METRICS).unit_rows
    rows = inputs.as_rows(points, name)
    return unit_rows(rows, name) if is_unit else rows


def prepare_any(points: Any, metric: str = "euclidean", name: str = "points") -> Rows:
    """`prepare`, for the algorithms that also take sparse rows."""
    if is_sparse(points):
        return sparse.prepare(points, find_metric(metric, METRICS).unit_rows, name)
    return prepare(points, metric, name)


def prepare_weighted(points: Any, weights: Any, metric: str) -> tuple[Rows, Row]:
    """Prepare rows that are to be clustered, and a weight for each."""
    points = prepare_any(points, metric)
    weights = inputs.as_weights(weights, len(points))
    inputs.check_spread(sparse.spread(points) if is_sparse(points) else spread(points))
    return points, weights


def prepare_weights(weights: Any, count: int) -> list[float] | None:
    """Check the weights of `count` rows. The result is None if they are all 1."""
    weights = inputs.as_weights(weights, count)
    return None if set(weights) == {1.0} else weights


def prepare_centres(centres: Any, points: Rows, metric: str) -> Rows:
    """Prepare centres that must have the same columns as the points."""
    centres = prepare(centres, metric, "centres")
    inputs.check_columns("centres", len(centres[0]), len(points[0]))
    return as_centres(centres, points)


def as_centres(centres: Rows, points: Rows) -> Rows:
    """Centres are dense even where the points are sparse. There, each remembers its squared length."""
    return [sparse.Centre(centre) for centre in centres] if is_sparse(points) else centres


def distance(a: Row, b: Row, metric: str) -> float:
    square = squared_distance(a, b)
    return square / 2 if metric in SPHERICAL else sqrt(square)


def centre_distances(points: Any, centres: Any, metric: str = "euclidean") -> Rows:
    """The distance from each point to each centre.

    >>> centre_distances([[0, 0]], [[3, 4], [0, 1]])
    [[5.0, 1.0]]
    """
    points = prepare_any(points, metric)
    centres = prepare_centres(centres, points, metric)
    return [[distance(point, centre, metric) for centre in centres] for point in points]
