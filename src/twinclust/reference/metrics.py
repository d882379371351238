"""Rows under a metric: all that DBSCAN, linkage and the silhouette need to know about the data."""

from functools import partial
from itertools import combinations, combinations_with_replacement
from math import cos, inf, isnan, nan, sin
from typing import Any

from twinclust.contract import inputs, metrics
from twinclust.contract.inputs import Row, Rows
from twinclust.contract.metrics import Metric, MetricLike
from twinclust.contract.sparse import has_sparse_rows, is_graph
from twinclust.reference.distance import add_up, spread, unit
from twinclust.reference.metric_formulas import FORMULAS, minkowski
from twinclust.reference.sparse_space import Graph, SparseSpace


class Space:
    """`n` points, and `n_queries` queries to measure against them: the points themselves, unless given.

    With "precomputed", the rows are distances to the points.

    >>> Space([[0, 0], [3, 4]]).distance(0, 1), Space([[0, 0], [3, 4]], queries=[[3, 0]]).distance(0, 1)
    (5.0, 4.0)
    """

    def __init__(
        self,
        points: Any,
        metric: MetricLike = "euclidean",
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
            if self.metric.transform == "by range":
                ranges = metrics.ranges_in_force(self.metric, column_ranges(self.points))
                self.points, self.queries = divided(self.points, ranges), divided(self.queries, ranges)
            if self.metric.unit_rows and any(isnan(row[0]) for row in self.points + self.queries):
                self.metric = metrics.with_zero_rows(self.metric)
            formula = FORMULAS[self.metric.name]
            self.formula = partial(formula, p=self.metric.p) if formula is minkowski else formula
            self.n = len(self.points)
        self.n_queries = len(self.queries)

    def distance(self, i: int, j: int) -> float:
        """From query i to point j. Of a precomputed matrix, the half above the diagonal counts."""
        if i == j and not self.has_queries:
            return 0.0
        if not self.metric.is_precomputed:
            return self.formula(self.queries[i], self.points[j])
        return self.queries[i][j] if self.has_queries else self.queries[min(i, j)][max(i, j)]


def any_space(
    points: Any,
    metric: MetricLike,
    queries: Any = None,
    names: tuple[str, str] = ("points", "queries"),
    takes_graph: bool = True,
) -> Any:
    """A `Space` or its like, for the algorithms that also take sparse rows or sparse graphs."""
    metric = metrics.find_metric(metric)
    if has_sparse_rows(points, metric, queries):
        return SparseSpace(points, metric, queries, names)
    if takes_graph and is_graph(points, metric, queries):
        return Graph(points, queries)
    return Space(points, metric, queries, names)


def checked_rows(points: Any, metric: Metric, name: str) -> Rows:
    """The rows as the metric sees them. One that has no direction is left as NaN."""
    rows = inputs.as_rows(points, name, metric.allows_gaps)
    if metric.needs_spread:
        inputs.check_spread(spread(rows))
    if metric.reduction == "powers":
        metrics.check_powers(metric.p, max(abs(x) for row in rows for x in row), spread(rows))
    if metric.transform == "onto the sphere":
        metrics.check_places([max(map(abs, column)) for column in zip(*rows, strict=True)])
        return [[cos(north) * cos(east), cos(north) * sin(east), sin(north)] for north, east in rows]
    if metric.transform == "centred unit":
        rows = [centred(row) for row in rows]
    return [unit(row) or [nan] * len(row) for row in rows] if metric.unit_rows else rows


def centred(row: Row) -> Row:
    """Less its mean. Taking off the first value beforehand makes a constant row exactly zero."""
    shifted = [x - row[0] for x in row]
    mean = add_up(shifted) / len(row)
    return [x - mean for x in shifted]


def column_ranges(rows: Rows) -> Row:
    columns = [[x for x in column if not isnan(x)] for column in zip(*rows, strict=True)]
    return [max(column, default=0) - min(column, default=0) for column in columns]


def divided(rows: Rows, ranges: Row) -> Rows:
    return [[x / size for x, size in zip(row, ranges, strict=True)] for row in rows]


def symmetric_matrix(distances: Any) -> Rows:
    matrix = metrics.as_matrix(distances)
    largest = max((value for row in matrix for value in row if value < inf), default=0.0)
    for i, j in combinations_with_replacement(range(len(matrix)), 2):
        metrics.check_mirrored(i, j, matrix[i][j], matrix[j][i], largest)
    return matrix


def pairwise_distances(
    points: Any, others: Any = None, metric: MetricLike = "euclidean", condensed: bool = False
) -> Rows | Row:
    """The distance from each point to each point, or to each of `others`. `condensed` lists each pair once.

    >>> pairwise_distances([[0], [1], [5]], condensed=True)
    [1.0, 5.0, 4.0]
    """
    metrics.check_pairwise(metric, others is not None, condensed)
    if others is None:
        space = any_space(points, metric, takes_graph=False)
    else:
        space = any_space(others, metric, points, ("others", "points"))
    size = metrics.pair_count(space.n) if condensed else space.n_queries * space.n
    metrics.check_fits(f"the distances of {space.n_queries:,} rows", size, metrics.BYTES_IN_LIST)
    if condensed:
        return [space.distance(i, j) for i, j in combinations(range(space.n), 2)]
    return [[space.distance(i, j) for j in range(space.n)] for i in range(space.n_queries)]
