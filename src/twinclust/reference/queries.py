"""Rows that ask which points are near them."""

from typing import Any

from twinclust.contract import inputs
from twinclust.contract.neighbours import as_distance_rows
from twinclust.reference.metrics import FORMULAS, Space


class Queries:
    """`count` queries, and the distance from each to each of `n` points.

    With no `queries`, the points themselves ask. Precomputed queries are their distances to the points,
    which are then not read.

    >>> Queries([[0, 0], [3, 4]], [[3, 0]], "euclidean").distance(0, 1)
    4.0
    """

    def __init__(self, points: Any, queries: Any, metric: str) -> None:
        self.are_points, self.metric = queries is None, metric
        if queries is not None and metric == "precomputed":
            self.rows = as_distance_rows(queries)
            self.count, self.n = len(self.rows), len(self.rows[0])
            return
        self.space = Space(points, metric)
        self.rows = self.space.points if self.are_points else Space(queries, metric, "queries").points
        inputs.check_columns("queries", len(self.rows[0]), len(self.space.points[0]))
        self.count, self.n = len(self.rows), self.space.n

    def distance(self, i: int, j: int) -> float:
        """From query i to point j."""
        if self.are_points:
            return self.space.distance(i, j)
        if self.metric == "precomputed":
            return self.rows[i][j]
        return FORMULAS[self.metric](self.rows[i], self.space.points[j])
