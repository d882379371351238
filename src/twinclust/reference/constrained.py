"""k-means with limits on the clusters' sizes, after Bradley, Bennett and Demiriz.

It is Lloyd's algorithm, but the assignment is a minimum-cost flow, found by successive shortest paths.
"""

from itertools import pairwise
from math import inf
from typing import Any

from twinclust.contract.constrained import PricedPartition, as_limits
from twinclust.contract.inputs import Rows
from twinclust.contract.kmeans import check_stopping
from twinclust.reference.distance import prepare, prepare_centres, prepare_weighted, squared_distance
from twinclust.reference.kmeans import means, separation, shift, total_cost


def constrained_kmeans(
    points: Any,
    centres: Any,
    size_min: int | None = None,
    size_max: int | None = None,
    max_iter: int = 300,
    tol: float = 0.0,
) -> PricedPartition:
    """Alternate between the cheapest assignment within the size limits and moving centres to their means.

    >>> constrained_kmeans([[0], [1], [2], [10]], centres=[[0], [10]], size_max=2)[:3]
    ([[0.5], [6.0]], [0, 0, 1, 1], 32.5)
    """
    check_stopping(max_iter, tol)
    points, weights = prepare_weighted(prepare(points), None, "euclidean")
    centres = prepare_centres(centres, points, "euclidean")
    flow = Flow(len(points), len(centres), *as_limits(size_min, size_max, len(points), len(centres)))

    labels, iterations = flow.assign(points, centres), 0
    while iterations < max_iter:
        old_centres, centres = centres, means(points, centres, labels, weights, "euclidean")
        old_labels, labels = labels, flow.assign(points, centres)
        iterations += 1
        if labels == old_labels or shift(old_centres, centres) <= float(tol) * separation(centres):
            break
    inertia = total_cost(points, centres, labels, weights, "euclidean")
    return PricedPartition(centres, labels, inertia, iterations, flow.prices[: flow.pool])


class Flow:
    """A graph with a node for each cluster, and one more, the pool, through which they trade quotas.

    A cluster's quota is the size that it is to have. Its price is a discount that draws rows to it.
    Both are kept from one assignment to the next, which then has little left to do.
    """

    def __init__(self, n: int, k: int, size_min: int, size_max: int) -> None:
        self.pool, self.size_min, self.size_max = k, size_min, size_max
        self.quotas = [(n + cluster) // k for cluster in range(k)]
        self.prices = [0.0] * (k + 1)

    def assign(self, points: Rows, centres: Rows) -> list[int]:
        """Start each row where it is cheapest, then push each cluster's surplus to those that fall short."""
        self.reset_prices()
        self.costs = [[squared_distance(point, centre) for centre in centres] for point in points]
        self.labels = [min(range(self.pool), key=lambda c: row[c] - self.prices[c]) for row in self.costs]
        self.surplus = [self.labels.count(c) - quota for c, quota in enumerate(self.quotas)] + [0]
        for source in range(self.pool):
            while self.surplus[source] > 0:
                self.push(self.shortest_path(source))
        return self.labels

    def reset_prices(self) -> None:
        """Only a cluster at its least size has a discount, and only one at its greatest a surcharge."""
        for cluster, quota in enumerate(self.quotas):
            price = self.prices[cluster] - self.prices[self.pool]
            is_due = (price > 0 and quota == self.size_min) or (price < 0 and quota == self.size_max)
            self.prices[cluster] = price if is_due else 0.0
        self.prices[self.pool] = 0.0

    def cheapest_move(self, a: int, b: int) -> tuple[float, int]:
        """The least that it costs to move a row from cluster a to b, and that row."""
        rows = [row for row, label in enumerate(self.labels) if label == a]
        return min(((self.costs[row][b] - self.costs[row][a], row) for row in rows), default=(inf, -1))

    def edge_cost(self, a: int, b: int) -> float:
        if b == self.pool:
            return 0.0 if self.quotas[a] < self.size_max else inf
        if a == self.pool:
            return 0.0 if self.quotas[b] > self.size_min else inf
        return self.cheapest_move(a, b)[0]

    def shortest_path(self, source: int) -> list[int]:
        """Dijkstra's algorithm, to the nearest cluster that falls short. With prices, no edge is under 0."""
        unvisited = list(range(self.pool + 1))
        distances, paths = [inf] * len(unvisited), {source: [source]}
        node, distances[source] = source, 0.0
        while self.surplus[node] >= 0:
            unvisited.remove(node)
            for other in unvisited:
                length = max(self.edge_cost(node, other) + (self.prices[node] - self.prices[other]), 0.0)
                if distances[node] + length < distances[other]:
                    distances[other], paths[other] = distances[node] + length, [*paths[node], other]
            node = min(unvisited, key=lambda other: (distances[other], self.surplus[other]))
        for other, distance in enumerate(distances):
            self.prices[other] -= max(distances[node] - distance, 0.0)
        return paths[node]

    def push(self, path: list[int]) -> None:
        """Send one unit along the path, last edge first, so that no row moves twice."""
        for b, a in pairwise(reversed(path)):
            if b == self.pool:
                self.quotas[a] += 1
            elif a == self.pool:
                self.quotas[b] -= 1
            else:
                self.labels[self.cheapest_move(a, b)[1]] = b
        self.surplus[path[0]] -= 1
        self.surplus[path[-1]] += 1
