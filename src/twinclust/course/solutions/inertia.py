"""The cost that k-means lowers."""

from math import dist

Rows = list[list[float]]


def inertia(points: Rows, centres: Rows, weights: list[float] | None = None) -> float:
    """Σ weight × the squared distance to the nearest centre. With no weights, each is 1."""
    costs = [min(dist(point, centre) for centre in centres) ** 2 for point in points]
    return sum(weight * cost for weight, cost in zip(weights or [1.0] * len(points), costs, strict=True))
