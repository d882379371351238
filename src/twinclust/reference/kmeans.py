"""k-means by Lloyd's algorithm: give each point to its nearest centre, move each centre to its mean."""

from fractions import Fraction
from itertools import combinations
from math import fsum, inf
from statistics import mean
from typing import Any

from twinclust.contract import inputs
from twinclust.contract.inputs import Row, Rows
from twinclust.contract.kmeans import check_stopping
from twinclust.contract.results import Partition
from twinclust.reference.distance import prepare, prepare_centres, spread, squared_distance, unit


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
    fit = Lloyd(points, centres, weights, metric)
    inputs.check_cluster_count(len(fit.centres), len(fit.points))
    while fit.iterations < max_iter and not fit.converged(tol):
        fit.update()
        fit.assign()
    return fit.partition()


def nearest_centres(points: Any, centres: Any, metric: str = "euclidean") -> list[int]:
    """The number of each point's nearest centre."""
    points = prepare(points, metric)
    centres = prepare_centres(centres, points, metric)
    return [nearest(point, centres) for point in points]


def inertia(points: Any, centres: Any, weights: Any = None, metric: str = "euclidean") -> float:
    """Σ weight × cost, with each point at its nearest centre.

    >>> inertia([[0], [1], [10]], centres=[[0], [12]])
    5.0
    """
    points = prepare(points, metric)
    centres = prepare_centres(centres, points, metric)
    weights = inputs.as_weights(weights, len(points))
    costs = [min(squared_distance(point, centre) for centre in centres) for point in points]
    total = fsum(weight * cost for weight, cost in zip(weights, costs, strict=True))
    return total / 2 if metric == "cosine" else total


def nearest(point: Row, centres: Rows) -> int:
    """The number of the nearest centre; the lowest, if several tie."""
    distances = [squared_distance(point, centre) for centre in centres]
    return distances.index(min(distances))


def weighted_mean(values: Row, weights: list[float]) -> float:
    """Σ w·x / Σ w, worked out exactly and rounded once, so that the mean of 0.1s is 0.1."""
    if len(set(weights)) == 1:
        return mean(values)
    total = sum(Fraction(w) * Fraction(x) for w, x in zip(weights, values, strict=True))
    return float(total / sum(map(Fraction, weights)))


class Lloyd:
    """A fit in progress. It starts with every point assigned; call `update` and `assign` in turn."""

    def __init__(self, points: Any, centres: Any, weights: Any = None, metric: str = "euclidean") -> None:
        self.points = prepare(points, metric)
        self.weights = inputs.as_weights(weights, len(self.points))
        inputs.check_spread(spread(self.points))
        self.metric = metric
        self.iterations = 0
        self.place(centres)

    def place(self, centres: Any) -> None:
        """Start again from these centres, however many, and assign every point."""
        self.centres = prepare_centres(centres, self.points, self.metric)
        self.labels = [-1] * len(self.points)
        self.shift = inf
        self.assign()

    def assign(self) -> None:
        """Give each point to its nearest centre, and count the points that changed cluster."""
        labels = [nearest(point, self.centres) for point in self.points]
        self.changed = sum(new != old for new, old in zip(labels, self.labels, strict=True))
        self.labels = labels

    def update(self) -> None:
        """Move each centre to the mean of its points, and add up the squared moves."""
        for cluster in range(len(self.centres)):
            if not self.members(cluster):
                self.refill(cluster)
        means = [self.mean(cluster) or centre for cluster, centre in enumerate(self.centres)]
        self.shift = fsum(map(squared_distance, self.centres, means))
        self.centres = means
        self.iterations += 1

    def converged(self, tol: float = 0.0) -> bool:
        """Whether no label changed, or the centres moved little beside the smallest gap between two."""
        gap = min((squared_distance(a, b) for a, b in combinations(self.centres, 2)), default=0.0)
        return self.changed == 0 or self.shift <= float(tol) * gap

    def partition(self) -> Partition:
        """The centres and labels so far, with their inertia: Σ weight × cost."""
        inertia = fsum(weight * self.cost(row) for row, weight in enumerate(self.weights))
        if self.metric == "cosine":
            inertia /= 2
        return Partition(
            [list(centre) for centre in self.centres], list(self.labels), inertia, self.iterations
        )

    def members(self, cluster: int) -> list[int]:
        """The rows that give a cluster its weight."""
        return [row for row, label in enumerate(self.labels) if label == cluster and self.weights[row] > 0]

    def cost(self, row: int) -> float:
        """The squared distance from a row to its own centre."""
        return squared_distance(self.points[row], self.centres[self.labels[row]])

    def mean(self, cluster: int) -> Row | None:
        """Where a cluster's centre belongs, or None if its rows do not say."""
        rows = self.members(cluster)
        if not rows:
            return None
        weights = [self.weights[row] for row in rows]
        columns = zip(*(self.points[row] for row in rows), strict=True)
        centre = [weighted_mean(list(column), weights) for column in columns]
        return unit(centre) if self.metric == "cosine" else centre

    def refill(self, empty: int) -> None:
        """Give an empty cluster the row farthest from its centre, from a cluster with two distinct rows."""
        spare: list[int] = []
        for rows in map(self.members, range(len(self.centres))):
            if any(self.points[row] != self.points[rows[0]] for row in rows):
                spare += rows
        if spare:
            farthest = max(sorted(spare), key=self.cost)
            if self.cost(farthest) == 0:
                raise ValueError(inputs.VANISHING_SQUARES)
            self.labels[farthest] = empty
