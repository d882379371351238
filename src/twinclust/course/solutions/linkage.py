"""Agglomerative clustering, straight from the definitions."""

from collections.abc import Callable
from itertools import combinations
from math import dist
from statistics import fmean

Rows = list[list[float]]
COMBINE: dict[str, Callable[[list[float]], float]] = {"single": min, "complete": max, "average": fmean}


def linkage(points: Rows, method: str = "single") -> Rows:
    """A row [a, b, height, size] for each merge."""
    if method not in COMBINE:
        raise ValueError(f"unknown method {method}")
    distances = [[dist(a, b) for b in points] for a in points]
    clusters = {row: [row] for row in range(len(points))}

    def gap(pair: tuple[int, int]) -> float:
        return COMBINE[method]([distances[i][j] for i in clusters[pair[0]] for j in clusters[pair[1]]])

    merges: Rows = []
    while len(clusters) > 1:
        a, b = min(combinations(clusters, 2), key=gap)
        height, merged = gap((a, b)), clusters.pop(a) + clusters.pop(b)
        clusters[len(points) + len(merges)] = merged
        merges.append([a, b, height, len(merged)])
    return merges
