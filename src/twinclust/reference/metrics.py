"""Rows under a metric: all that DBSCAN, linkage and the silhouette need to know about the data."""

from itertools import combinations, combinations_with_replacement
from math import inf, isnan, sqrt
from typing import Any

from twinclust.contract import inputs, metrics
from twinclust.contract.inputs import Row, Rows
from twinclust.reference.distance import prepare, spread, squared_distance


def euclidean(a: Row, b: Row) -> float:
    return sqrt(squared_distance(a, b))


def cosine(a: Row, b: Row) -> float:
    """1 − the cosine of the angle between two rows of length 1, in a form that is never negative."""
    return squared_distance(a, b) / 2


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


FORMULAS = {"euclidean": euclidean, "cosine": cosine, "nan_euclidean": nan_euclidean}


class Space:
    """Checked rows, and the distance between any two. With "precomputed", `points` are the distances.

    >>> Space([[0, 0], [3, 4]]).distance(0, 1), Space([7, 8, 9], "precomputed").distance(2, 0)
    (5.0, 8.0)
    """

    def __init__(self, points: Any, metric: str = "euclidean", name: str = "points") -> None:
        inputs.check_choice("metric", metric, metrics.METRICS)
        self.metric = metric
        if metric == "precomputed":
            self.points = symmetric_matrix(points)
        elif metric == "nan_euclidean":
            self.points = inputs.as_rows(points, name, missing=True)
        else:
            self.points = prepare(points, metric, name)
        if metric == "euclidean":
            inputs.check_spread(spread(self.points))
        self.n = len(self.points)

    def distance(self, i: int, j: int) -> float:
        """From row i to row j. Of a precomputed matrix, the half above the diagonal counts."""
        if i == j:
            return 0.0
        if self.metric == "precomputed":
            return self.points[min(i, j)][max(i, j)]
        return FORMULAS[self.metric](self.points[i], self.points[j])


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
    space = Space(points, metric)
    targets = space if others is None else Space(others, metric, "others")
    inputs.check_columns("others", len(targets.points[0]), len(space.points[0]))
    size = metrics.pair_count(space.n) if condensed else space.n * targets.n
    metrics.check_fits(f"the distances of {space.n:,} rows", size, metrics.BYTES_IN_LIST)
    if condensed:
        return [space.distance(i, j) for i, j in combinations(range(space.n), 2)]
    if others is None:
        return [[space.distance(i, j) for j in range(space.n)] for i in range(space.n)]
    return [[FORMULAS[metric](a, b) for b in targets.points] for a in space.points]
