"""Greedy k-means++: spread the starting centres by drawing rows in proportion to their squared distance."""

from bisect import bisect_right
from math import fsum
from typing import Any

from twinclust.contract import inputs
from twinclust.contract.inputs import Chance
from twinclust.contract.kmeans import SMALLEST_POTENTIAL, as_trials
from twinclust.reference.distance import prepare, spread, squared_distance


def kmeans_plusplus(
    points: Any,
    k: int,
    rng: Chance,
    weights: Any = None,
    metric: str = "euclidean",
    trials: int | None = None,
) -> list[int]:
    """Choose k rows as centres. For each, draw a few candidates and keep the one that helps most.

    >>> from random import Random
    >>> kmeans_plusplus([[0], [1], [10], [11]], 2, Random(0))
    [3, 1]
    """
    points = prepare(points, metric)
    weights = inputs.as_weights(weights, len(points))
    inputs.check_cluster_count(k, len(points))
    inputs.check_spread(spread(points))
    trials = as_trials(trials, k)

    def costs_from(centre: int) -> list[float]:
        return [w * squared_distance(point, points[centre]) for point, w in zip(points, weights, strict=True)]

    chosen = [draw(weights, rng)]
    costs = costs_from(chosen[0])
    while len(chosen) < k:
        # Once every row lies on a centre, any further centre is a repeat.
        odds = costs if fsum(costs) >= SMALLEST_POTENTIAL else weights
        candidates = [draw(odds, rng) for _ in range(trials)]
        outcomes = [list(map(min, costs, costs_from(candidate))) for candidate in candidates]
        potentials = [fsum(outcome) for outcome in outcomes]
        best = potentials.index(min(potentials))
        chosen.append(candidates[best])
        costs = outcomes[best]
    return chosen


def draw(odds: list[float], rng: Chance) -> int:
    """Pick a row in proportion to its odds: the first whose running sum passes a random share of the sum."""
    target = inputs.next_draw(rng) * fsum(odds)
    return bisect_right(range(len(odds)), target, key=lambda row: fsum(odds[: row + 1]))
