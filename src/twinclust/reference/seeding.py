"""Greedy k-means++: spread the starting centres by drawing rows in proportion to their squared distance."""

from bisect import bisect_right
from math import fsum, inf
from typing import Any

from twinclust.contract import inputs
from twinclust.contract.inputs import Chance, Row, Rows
from twinclust.contract.kmeans import SMALLEST_POTENTIAL, SeedingCosts, as_trials
from twinclust.reference.distance import prepare_weighted, squared_distance


def kmeans_plusplus(
    points: Any,
    k: int,
    rng: Chance,
    weights: Any = None,
    metric: str = "euclidean",
    trials: int | None = None,
) -> list[int]:
    """Choose k rows as centres, far from each other.

    >>> from random import Random
    >>> kmeans_plusplus([[0], [1], [10], [11]], 2, Random(0))
    [3, 1]
    """
    points, weights = prepare_weighted(points, weights, metric)
    inputs.check_cluster_count(k, len(points))
    return greedy_seeding(Costs(points, weights), k, rng, as_trials(trials, k))


def greedy_seeding(costs: SeedingCosts, k: int, rng: Chance, trials: int) -> list[int]:
    """Draw the first centre. For each of the others, draw a few candidates and keep the best."""
    chosen = costs.draw(rng, 1)
    while len(chosen) < k:
        costs.add_centre(chosen[-1])
        candidates = costs.draw(rng, trials)
        chosen.append(costs.best_of(candidates))
    return chosen


class Costs:
    """Each row's weight × squared distance to its nearest centre so far. Their sum is the *potential*."""

    def __init__(self, points: Rows, weights: Row) -> None:
        self.points, self.weights, self.costs = points, weights, [inf] * len(points)

    def draw(self, rng: Chance, count: int) -> list[int]:
        """Draw rows by cost; but by weight before the first centre, and once every row lies on one."""
        chances = self.costs if SMALLEST_POTENTIAL <= fsum(self.costs) < inf else self.weights
        return [first_past(chances, inputs.next_draw(rng) * fsum(chances)) for _ in range(count)]

    def best_of(self, candidates: list[int]) -> int:
        """The candidate that leaves the lowest potential; the first, if several tie."""
        return min(candidates, key=lambda candidate: fsum(self.with_centre(candidate)))

    def add_centre(self, centre: int) -> None:
        self.costs = self.with_centre(centre)

    def with_centre(self, centre: int) -> Row:
        """The costs, were this row a centre too."""
        rows = zip(self.points, self.weights, self.costs, strict=True)
        return [min(cost, w * squared_distance(point, self.points[centre])) for point, w, cost in rows]


def first_past(chances: Row, target: float) -> int:
    """The first row whose running sum passes the target."""
    return bisect_right(range(len(chances)), target, key=lambda row: fsum(chances[: row + 1]))
