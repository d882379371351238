"""A start that spreads the centres as far apart as it can."""

from math import dist, inf


def farthest_first(points: list[list[float]], k: int, first: int = 0) -> list[int]:
    """The numbers of k rows: `first`, and then always the row farthest from its nearest centre."""
    chosen, gaps = [first], [inf] * len(points)
    while len(chosen) < k:
        gaps = [min(gap, dist(point, points[chosen[-1]])) for point, gap in zip(points, gaps, strict=True)]
        chosen.append(gaps.index(max(gaps)))
    return chosen
