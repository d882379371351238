"""Rows under a metric: all that DBSCAN, linkage and the silhouette need to know about the data."""

from itertools import combinations, combinations_with_replacement
from math import inf, isnan, sqrt
from typing import Any

from twinclust.contract import inputs, metrics
from twinclust.contract.inputs import Row, Rows
from twinclust.reference.distance import spread, squared_distance, unit_rows


def euclidean(a: Row, b: Row) -> float:
    return sqrt(squared_distance(a, b))


def cosine(a: Row, b: Row) -> float:
    """1 − the cosine of the angle between two rows of length 1, in a form that is never negative."""
    return squared_distance(a, b) / 2


def manhattan(a: Row, b: Row) -> float:
    """Σ |a − b|, added from left to right."""
    total = 0.0
    for x, y in zip(a, b, strict=True):
        total += abs(x - y)
    return total


def nan_euclidean(a: Row, b: Row) -> float:
    """Euclidean over the columns that both rows have, scaled up to stand for all the columns.

    >>> nan_euclidean([0.0, 0.0, 1.0, float("nan")], [float("nan"), 3.0, 4.0, 5.0])
    6.0
    """
    shared = [column for column in range(len(a)) if not isnan(a[column]) and not isnan(b[column])]
    if not shared:
        return inf
    square = squared_distance([a[column] for column in shared], [b[column] for column in shared])
    return sqrt(square * (len(a) / len(shared)))


FORMULAS = {"euclidean": euclidean, "cosine": cosine, "manhattan": manhattan, "nan_euclidean": nan_euclidean}


class Space:
    """`n` points, and `n_queries` queries to measure against them: the points themselves, unless given.

    With "precomputed", the rows are distances to the points.

    >>> Space([[0, 0], [3, 4]]).distance(0, 1), Space([[0, 0], [3, 4]], queries=[[3, 0]]).distance(0, 1)
    (5.0, 4.0)
    """

    def __init__(
        self,
        points: Any,
        metric: str = "euclidean",
        queries: Any = None,
        names: tuple[str, str] = ("points", "queries"),
    ) -> None:
        self.metric, self.has_queries = metrics.find_metric(metric), queries is not None
        if self.metric.is_precomputed:
            self.queries = (
                metrics.as_query_distances(queries) if self.has_queries else symmetric_matrix(points)
            )
            self.n = len(self.queries[0])
        else:
            self.points = checked_rows(points, self.metric, names[0])
            self.queries = checked_rows(queries, self.metric, names[1]) if self.has_queries else self.points
            metrics.check_same_columns(names, len(self.points[0]), len(self.queries[0]))
            self.n = len(self.points)
        self.n_queries = len(self.queries)

    def distance(self, i: int, j: int) -> float:
        """From query i to point j. Of a precomputed matrix, the half above the diagonal counts."""
        if i == j and not self.has_queries:
            return 0.0
        if not self.metric.is_precomputed:
            return FORMULAS[self.metric.name](self.queries[i], self.points[j])
        return self.queries[i][j] if self.has_queries else self.queries[min(i, j)][max(i, j)]


def checked_rows(points: Any, metric: metrics.Metric, name: str) -> Rows:
    """The rows as the metric sees them."""
    rows = inputs.as_rows(points, name, metric.allows_gaps)
    if metric.needs_spread:
        inputs.check_spread(spread(rows))
    return unit_rows(rows, name) if metric.unit_rows else rows


def symmetric_matrix(distances: Any) -> Rows:
    matrix = metrics.as_matrix(distances)
    largest = max((value for row in matrix for value in row if value < inf), default=0.0)
    for i, j in combinations_with_replacement(range(len(matrix)), 2):
        metrics.check_mirrored(i, j, matrix[i][j], matrix[j][i], largest)
    return matrix


def pairwise_distances(
    points: Any, others: Any = None, metric: str = "euclidean", condensed: bool = False
) -> Rows | Row:
    """The distance from each point to each point, or to each of `others`. `condensed` lists each pair once.

    >>> pairwise_distances([[0], [1], [5]], condensed=True)
    [1.0, 5.0, 4.0]
    """
    metrics.check_pairwise(metric, others is not None, condensed)
    space = Space(points, metric) if others is None else Space(others, metric, points, ("others", "points"))
    size = metrics.pair_count(space.n) if condensed else space.n_queries * space.n
    metrics.check_fits(f"the distances of {space.n_queries:,} rows", size, metrics.BYTES_IN_LIST)
    if condensed:
        return [space.distance(i, j) for i, j in combinations(range(space.n), 2)]
    return [[space.distance(i, j) for j in range(space.n)] for i in range(space.n_queries)]
