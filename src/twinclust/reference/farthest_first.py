"""Starts that spread the centres out by distance alone. Rows of weight 0 are never chosen."""

from collections.abc import Callable
from math import inf
from typing import Any

from twinclust.contract import inputs
from twinclust.contract.inputs import Chance, Row, Rows
from twinclust.contract.starts import check_first
from twinclust.reference.distance import prepare_weighted, squared_distance


def farthest_first(
    points: Any, k: int, first: int = 0, weights: Any = None, metric: str = "euclidean"
) -> list[int]:
    """Choose k rows as centres: row `first`, then always the row farthest from its nearest centre.

    >>> farthest_first([[0], [1], [6], [10]], 3)
    [0, 3, 2]
    """
    points, costs = begin(points, k, weights, metric)
    check_first(first, len(points))
    return traverse(points, k, int(first), costs, lambda costs: costs.index(max(costs)))


def far_random(points: Any, k: int, rng: Chance, weights: Any = None, metric: str = "euclidean") -> list[int]:
    """Choose k rows as centres, each at random among the rows that are nearly the farthest.

    "Nearly" is drawn afresh each time: from a half to the whole of the largest distance.
    """

    def pick(costs: Row) -> int:
        fraction = (1 + inputs.next_draw(rng)) / 2
        least = fraction * fraction * max(costs)
        far = [row for row, cost in enumerate(costs) if cost >= least]
        return far[int(inputs.next_draw(rng) * len(far))]

    points, costs = begin(points, k, weights, metric)
    return traverse(points, k, pick(costs), costs, pick)


def begin(points: Any, k: int, weights: Any, metric: str) -> tuple[Rows, Row]:
    """The rows, and each one's squared distance to its nearest centre: ∞ at first, or −∞ without weight."""
    points, weights = prepare_weighted(points, weights, metric)
    inputs.check_cluster_count(k, len(points))
    return points, [inf if weight else -inf for weight in weights]


def traverse(points: Rows, k: int, first: int, costs: Row, pick: Callable[[Row], int]) -> list[int]:
    chosen = [first]
    while len(chosen) < k:
        newest = points[chosen[-1]]
        costs = [
            min(cost, squared_distance(point, newest)) for point, cost in zip(points, costs, strict=True)
        ]
        chosen.append(pick(costs))
    return chosen
