"""Each point's nearest centre."""

from math import dist

Rows = list[list[float]]


def nearest_centres(points: Rows, centres: Rows) -> list[int]:
    """The number of each point's nearest centre; the lowest, if several tie."""
    return [min(range(len(centres)), key=lambda cluster: dist(point, centres[cluster])) for point in points]
