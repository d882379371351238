"""k-means++ (Arthur and Vassilvitskii, 2007)."""

from math import dist, inf
from random import Random


def kmeans_plusplus(points: list[list[float]], k: int, rng: Random) -> list[int]:
    """The numbers of k rows, each drawn in proportion to its squared distance from the nearest so far."""
    evenly, costs = [1.0] * len(points), [inf] * len(points)
    chosen = [draw(evenly, rng)]
    while len(chosen) < k:
        newest = points[chosen[-1]]
        costs = [min(cost, dist(point, newest) ** 2) for point, cost in zip(points, costs, strict=True)]
        chosen.append(draw(costs if any(costs) else evenly, rng))
    return chosen


def draw(weights: list[float], rng: Random) -> int:
    """One row's number, in proportion to its weight."""
    return rng.choices(range(len(weights)), weights)[0]
