"""DBSCAN (Ester, Kriegel, Sander and Xu, 1996)."""

from math import dist

NOISE = -1


def dbscan(points: list[list[float]], eps: float, min_samples: int = 5) -> tuple[list[int], list[bool]]:
    """Each row's cluster or NOISE, and whether each is a core row."""
    neighbours = [[j for j, other in enumerate(points) if dist(point, other) <= eps] for point in points]
    is_core = [len(near) >= min_samples for near in neighbours]
    labels = [NOISE] * len(points)
    for seed in range(len(points)):
        cluster, frontier = max(labels) + 1, [seed] if is_core[seed] else []
        while frontier:
            if labels[row := frontier.pop()] == NOISE:
                labels[row] = cluster
                frontier += neighbours[row] if is_core[row] else []
    return labels, is_core
