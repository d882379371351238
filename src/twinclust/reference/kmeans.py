"""k-means by Lloyd's algorithm: give each point to its nearest centre, move each centre to its mean."""

from fractions import Fraction
from itertools import combinations
from math import fsum, inf
from statistics import mean
from typing import Any

from twinclust.contract import inputs
from twinclust.contract.inputs import Row, Rows
from twinclust.contract.kmeans import SPHERICAL, check_stopping
from twinclust.contract.results import Partition
from twinclust.reference import sparse
from twinclust.reference.distance import (
    as_centres,
    prepare_any,
    prepare_centres,
    prepare_weighted,
    squared_distance,
    unit,
)


def lloyd(
    points: Any,
    centres: Any,
    weights: Any = None,
    metric: str = "euclidean",
    max_iter: int = 300,
    tol: float = 0.0,
) -> Partition:
    """Alternate between the two halves of k-means until the clusters stop changing.

    >>> lloyd([[0], [1], [10], [11]], centres=[[0], [1]])
    Partition(centres=[[0.5], [10.5]], labels=[0, 0, 1, 1], inertia=1.0, iterations=2)
    """
    check_stopping(max_iter, tol)
    points, weights = prepare_weighted(points, weights, metric)
    centres = prepare_centres(centres, points, metric)
    inputs.check_cluster_count(len(centres), len(points))

    labels, iterations = assign(points, centres), 0
    while iterations < max_iter:
        labels = fill_empty_clusters(points, centres, labels, weights)
        old_centres, centres = centres, means(points, centres, labels, weights, metric)
        old_labels, labels = labels, assign(points, centres)
        iterations += 1
        if labels == old_labels or shift(old_centres, centres) <= float(tol) * separation(centres):
            break
    return Partition(centres, labels, total_cost(points, centres, labels, weights, metric), iterations)


def assign(points: Rows, centres: Rows) -> list[int]:
    """Give each point to its nearest centre."""
    return [nearest(point, centres) for point in points]


def nearest(point: Row, centres: Rows) -> int:
    """The number of the nearest centre; the lowest, if several tie."""
    distances = [squared_distance(point, centre) for centre in centres]
    return distances.index(min(distances))


def means(points: Rows, centres: Rows, labels: list[int], weights: Row, metric: str) -> Rows:
    """Move each centre to the mean of its points. One with no points, or no direction, stays where it is."""
    moved = list(centres)
    for cluster, rows in members(labels, weights).items():
        centre = mean_row([points[row] for row in rows], [weights[row] for row in rows])
        moved[cluster] = (unit(centre) or centres[cluster]) if metric in SPHERICAL else centre
    return as_centres(moved, points)


def mean_row(points: Rows, weights: Row) -> Row:
    if isinstance(points[0], sparse.SparseRow):
        return sparse.mean_row(points, weights)
    return [weighted_mean(list(column), weights) for column in zip(*points, strict=True)]


def weighted_mean(values: Row, weights: Row) -> float:
    """Σ w·x / Σ w, worked out exactly and rounded once, so that the mean of 0.1s is 0.1."""
    if len(set(weights)) == 1:
        return mean(values)
    total = sum(Fraction(w) * Fraction(x) for w, x in zip(weights, values, strict=True))
    return float(total / sum(map(Fraction, weights)))


def members(labels: list[int], weights: Row) -> dict[int, list[int]]:
    """The rows of each cluster that has any. A row of weight 0 does not count."""
    clusters: dict[int, list[int]] = {}
    for row, label in enumerate(labels):
        if weights[row] > 0:
            clusters.setdefault(label, []).append(row)
    return clusters


def fill_empty_clusters(points: Rows, centres: Rows, labels: list[int], weights: Row) -> list[int]:
    """Give each empty cluster the row farthest from its centre, from a cluster with two distinct rows."""
    labels = list(labels)
    for empty in sorted(range(len(centres)) - members(labels, weights).keys()):
        clusters = members(labels, weights).values()
        donors = [rows for rows in clusters if any(points[row] != points[rows[0]] for row in rows)]
        if donors:
            distances = costs(points, centres, labels)
            farthest = max(sorted(row for rows in donors for row in rows), key=distances.__getitem__)
            if distances[farthest] == 0:
                raise ValueError(inputs.VANISHING_SQUARES)
            labels[farthest] = empty
    return labels


def costs(points: Rows, centres: Rows, labels: list[int]) -> Row:
    """The squared distance from each point to its own centre."""
    return [squared_distance(point, centres[label]) for point, label in zip(points, labels, strict=True)]


def total_cost(points: Rows, centres: Rows, labels: list[int], weights: Row, metric: str) -> float:
    """The inertia of a partition: Σ weight × cost. Cosine distance is half the squared distance."""
    total = fsum(w * cost for w, cost in zip(weights, costs(points, centres, labels), strict=True))
    return total / 2 if metric in SPHERICAL else total


def shift(old_centres: Rows, centres: Rows) -> float:
    """The sum of the centres' squared moves."""
    return fsum(map(squared_distance, old_centres, centres))


def separation(centres: Rows) -> float:
    """The squared distance between the two closest centres."""
    return min((squared_distance(a, b) for a, b in combinations(centres, 2)), default=0.0)


def nearest_centres(points: Any, centres: Any, metric: str = "euclidean") -> list[int]:
    """The number of each point's nearest centre."""
    points = prepare_any(points, metric)
    return assign(points, prepare_centres(centres, points, metric))


def inertia(points: Any, centres: Any, weights: Any = None, metric: str = "euclidean") -> float:
    """Σ weight × cost, with each point at its nearest centre.

    >>> inertia([[0], [1], [10]], centres=[[0], [12]])
    5.0
    """
    points = prepare_any(points, metric)
    centres = prepare_centres(centres, points, metric)
    weights = inputs.as_weights(weights, len(points))
    return total_cost(points, centres, assign(points, centres), weights, metric)


class Lloyd:
    """`lloyd`, a step at a time. It starts with every point assigned; call `update` and `assign` in turn."""

    def __init__(self, points: Any, centres: Any, weights: Any = None, metric: str = "euclidean") -> None:
        self.points, self.weights = prepare_weighted(points, weights, metric)
        self.metric, self.iterations = metric, 0
        self.place(centres)

    def place(self, centres: Any) -> None:
        """Start again from these centres, however many, and assign every point."""
        self.centres = prepare_centres(centres, self.points, self.metric)
        self.labels, self.shift = [-1] * len(self.points), inf
        self.assign()

    def assign(self) -> None:
        """Give each point to its nearest centre, and count the points that changed cluster."""
        old_labels, self.labels = self.labels, assign(self.points, self.centres)
        self.changed = sum(old != new for old, new in zip(old_labels, self.labels, strict=True))

    def update(self) -> None:
        """Move each centre to the mean of its points, and add up the squared moves."""
        self.labels = fill_empty_clusters(self.points, self.centres, self.labels, self.weights)
        moved = means(self.points, self.centres, self.labels, self.weights, self.metric)
        self.centres, self.shift = moved, shift(self.centres, moved)
        self.iterations += 1

    def converged(self, tol: float = 0.0) -> bool:
        """Whether no label changed, or the centres moved little beside the distance between them."""
        return self.changed == 0 or self.shift <= float(tol) * separation(self.centres)

    def partition(self) -> Partition:
        """The centres and labels so far, with their inertia."""
        total = total_cost(self.points, self.centres, self.labels, self.weights, self.metric)
        return Partition([list(centre) for centre in self.centres], list(self.labels), total, self.iterations)
