"""k-modes and k-prototypes (Huang 1998): Lloyd's two steps, with the mode as the mean of a category."""

from math import fsum, isnan
from typing import Any

from twinclust.contract import inputs
from twinclust.contract.mixed import Mixed, as_gamma
from twinclust.contract.results import Partition
from twinclust.reference.kmeans import weighted_mean
from twinclust.reference.mixed_distance import (
    Record,
    centre_records,
    dissimilarity,
    records,
    votes,
    widest_range,
)


def kprototypes(
    points: Any, centres: Any, gamma: float = 1.0, weights: Any = None, max_iter: int = 100
) -> Partition:
    """Alternate between the two steps until no row changes cluster. Tables are tuples (numbers, codes).

    >>> kprototypes(([[0], [1], [10]], [[5], [5], [7]]), centres=([[0], [1]], [[5], [5]])).centres
    Mixed(numbers=[[0.5], [10.0]], codes=[[5], [7]])
    """
    inputs.check_count("max_iter", max_iter, least=0)
    fit = Prototypes(points, centres, gamma, weights)
    inputs.check_cluster_count(len(fit.centres), len(fit.points))
    while fit.iterations < max_iter and fit.changed:
        fit.update()
        fit.assign()
    return fit.partition()


def kmodes(codes: Any, centres: Any, weights: Any = None, max_iter: int = 100) -> Partition:
    """k-prototypes with no numbers, so that the cost is a count of mismatches.

    >>> kmodes([[0, 0], [0, 1], [0, 1], [2, 2]], centres=[[0, 0], [2, 2]])
    Partition(centres=[[0, 1], [2, 2]], labels=[0, 0, 0, 1], inertia=1.0, iterations=1)
    """
    result = kprototypes((None, codes), (None, centres), 1.0, weights, max_iter)
    return result._replace(centres=result.centres.codes)


def nearest_prototypes(points: Any, centres: Any, gamma: float = 1.0) -> list[int]:
    """The number of each point's nearest centre."""
    points = records(points)
    centres, gamma = centre_records(centres, points), as_gamma(gamma)
    return [nearest(point, centres, gamma) for point in points]


def nearest(point: Record, centres: list[Record], gamma: float) -> int:
    """The number of the nearest centre; the lowest, if several tie."""
    distances = [dissimilarity(point, centre, gamma) for centre in centres]
    return distances.index(min(distances))


class Prototypes:
    """A fit in progress. It starts with every point assigned; call `update` and `assign` in turn."""

    def __init__(self, points: Any, centres: Any, gamma: float = 1.0, weights: Any = None) -> None:
        self.points = records(points)
        self.centres, self.gamma = centre_records(centres, self.points), as_gamma(gamma)
        self.weights = inputs.as_weights(weights, len(self.points))
        inputs.check_spread(widest_range(self.points))
        self.labels = [-1] * len(self.points)
        self.iterations = 0
        self.assign()

    def assign(self) -> None:
        """Give each point to its nearest centre, count those that changed cluster, and add up the cost."""
        labels = [nearest(point, self.centres, self.gamma) for point in self.points]
        self.changed = sum(new != old for new, old in zip(labels, self.labels, strict=True))
        self.labels = labels
        self.costs = [
            dissimilarity(point, self.centres[label], self.gamma)
            for point, label in zip(self.points, labels, strict=True)
        ]
        self.inertia = fsum(weight * cost for weight, cost in zip(self.weights, self.costs, strict=True))

    def update(self) -> None:
        """Move each centre to the means and modes of its points."""
        self.refill()
        for cluster in range(len(self.centres)):
            self.move(cluster, self.members(cluster))
        self.iterations += 1

    def partition(self) -> Partition:
        """The centres and labels so far, with their inertia: Σ weight × cost."""
        numbers, codes = ([list(row) for row in half] for half in zip(*self.centres, strict=True))
        return Partition(Mixed(numbers, codes), list(self.labels), self.inertia, self.iterations)

    def members(self, cluster: int) -> list[int]:
        """The rows that give a cluster its weight."""
        return [row for row, label in enumerate(self.labels) if label == cluster and self.weights[row] > 0]

    def move(self, cluster: int, rows: list[int]) -> None:
        """Put a centre amid these rows. In a column that they all miss, it stays where it is."""
        numbers, codes = self.centres[cluster]
        weights = [self.weights[row] for row in rows]
        for column in range(len(numbers)):
            values = [self.points[row][0][column] for row in rows]
            if present := [i for i, value in enumerate(values) if not isnan(value)]:
                numbers[column] = weighted_mean([values[i] for i in present], [weights[i] for i in present])
        for column in range(len(codes)):
            if totals := votes([self.points[row][1][column] for row in rows], weights):
                codes[column] = max(sorted(totals), key=totals.__getitem__)  # the lowest code, if several tie

    def refill(self) -> None:
        """While a cluster is empty, move its centre onto the row that is farthest from its own."""
        while empty := [cluster for cluster in range(len(self.centres)) if not self.members(cluster)]:
            rows = (row for row, weight in enumerate(self.weights) if weight > 0)
            farthest = max(rows, key=self.costs.__getitem__)
            if self.costs[farthest] == 0:
                return
            self.move(empty[0], [farthest])
            self.assign()
