"""The distance from each point to each centre."""

from math import sqrt

Rows = list[list[float]]


def centre_distances(points: Rows, centres: Rows) -> Rows:
    """A row for each point, with a column for each centre."""
    return [[sqrt(squared_distance(point, centre)) for centre in centres] for point in points]


def squared_distance(a: list[float], b: list[float]) -> float:
    """Σ (a − b)²."""
    total = 0.0
    for x, y in zip(a, b, strict=True):
        total += (x - y) * (x - y)
    return total
