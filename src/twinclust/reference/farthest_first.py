"""Starts that spread the centres out by distance alone. Rows of weight 0 are never chosen."""

from collections.abc import Callable
from math import inf
from typing import Any

from twinclust.contract import inputs
from twinclust.contract.inputs import Chance, Row, Rows
from twinclust.contract.starts import check_first
from twinclust.reference.distance import prepare, spread, squared_distance


def farthest_first(
    points: Any, k: int, first: int = 0, weights: Any = None, metric: str = "euclidean"
) -> list[int]:
    """Choose k rows as centres: row `first`, then always the row farthest from its nearest centre.

    >>> farthest_first([[0], [1], [6], [10]], 3)
    [0, 3, 2]
    """
    points, gaps = begin(points, k, weights, metric)
    check_first(first, len(points))
    return traverse(points, k, int(first), gaps, lambda gaps: gaps.index(max(gaps)))


def far_random(points: Any, k: int, rng: Chance, weights: Any = None, metric: str = "euclidean") -> list[int]:
    """Choose k rows as centres, each at random among the rows that are nearly the farthest.

    "Nearly" is drawn afresh each time: from a half to the whole of the largest distance.
    """

    def pick(gaps: Row) -> int:
        share = (1 + inputs.next_draw(rng)) / 2
        least = share * share * max(gaps)
        far = [row for row, gap in enumerate(gaps) if gap >= least]
        return far[int(inputs.next_draw(rng) * len(far))]

    points, gaps = begin(points, k, weights, metric)
    return traverse(points, k, pick(gaps), gaps, pick)


def begin(points: Any, k: int, weights: Any, metric: str) -> tuple[Rows, Row]:
    """The rows, and the squared gap from each to its nearest centre: ∞ at first, or −∞ without weight."""
    points = prepare(points, metric)
    weights = inputs.as_weights(weights, len(points))
    inputs.check_cluster_count(k, len(points))
    inputs.check_spread(spread(points))
    return points, [inf if weight else -inf for weight in weights]


def traverse(points: Rows, k: int, first: int, gaps: Row, pick: Callable[[Row], int]) -> list[int]:
    chosen = [first]
    while len(chosen) < k:
        newest = points[chosen[-1]]
        gaps = [min(gap, squared_distance(point, newest)) for point, gap in zip(points, gaps, strict=True)]
        chosen.append(pick(gaps))
    return chosen
