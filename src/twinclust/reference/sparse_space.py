"""What neighbours, DBSCAN and the silhouette measure in place of a `Space`, when their input is sparse."""

from math import fsum, inf, sqrt
from typing import Any

from twinclust.contract import inputs, metrics
from twinclust.contract.metrics import Metric
from twinclust.contract.sparse import as_graph
from twinclust.reference.sparse import (
    SparseRow,
    SparseTable,
    as_sparse_rows,
    differences,
    spread,
    squared_distance,
    unit,
)


def cosine(a: SparseRow | None, b: Any) -> float:
    """Between rows of length 1. One that has no direction is at distance 1 from every other."""
    return 1.0 if a is None or b is None else squared_distance(a, b) / 2


FORMULAS = {
    "euclidean": lambda a, b: sqrt(squared_distance(a, b)),
    "cosine": cosine,
    "sqeuclidean": squared_distance,
    "manhattan": lambda a, b: fsum(differences(a, b)),
}


class SparseSpace:
    """`n` points and `n_queries` queries, as sparse rows. Either table may come dense."""

    def __init__(self, points: Any, metric: Metric, queries: Any, names: tuple[str, str]) -> None:
        self.metric, self.formula, self.has_queries = metric, FORMULAS[metric.name], queries is not None
        self.points = checked_rows(points, metric, names[0])
        self.queries = checked_rows(queries, metric, names[1]) if self.has_queries else self.points
        metrics.check_same_columns(names, len(self.points[0]), len(self.queries[0]))
        self.n, self.n_queries = len(self.points), len(self.queries)
        if metric.unit_rows:
            self.points, self.queries = (SparseTable(map(unit, rows)) for rows in (self.points, self.queries))
            if None in self.points + self.queries:
                self.metric = metrics.with_zero_rows(metric)

    def distance(self, i: int, j: int) -> float:
        """From query i to point j."""
        return 0.0 if i == j and not self.has_queries else self.formula(self.queries[i], self.points[j])


def checked_rows(table: Any, metric: Metric, name: str) -> SparseTable:
    rows = as_sparse_rows(table, name)
    if metric.needs_spread:
        inputs.check_spread(spread(rows))
    return rows


class Graph:
    """Precomputed distances, of which only some are stored. Query i's are in row i, whatever row j says."""

    def __init__(self, points: Any, queries: Any) -> None:
        stored = as_graph(points, queries).tocoo()
        self.has_queries, (self.n_queries, self.n) = queries is not None, stored.shape
        slack = metrics.rounding_slack(stored.data.tolist())
        edges = zip(stored.row.tolist(), stored.col.tolist(), stored.data.tolist(), strict=True)
        self.distances = {(i, j): metrics.as_distance(distance, i, j, slack) for i, j, distance in edges}

    def distance(self, i: int, j: int) -> float:
        """From query i to point j. A pair that is not stored is out of reach."""
        return 0.0 if i == j and not self.has_queries else self.distances.get((i, j), inf)
