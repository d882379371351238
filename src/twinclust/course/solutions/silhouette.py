"""Rousseeuw's silhouette (1987)."""

from collections import defaultdict
from math import dist
from statistics import fmean


def silhouette_samples(points: list[list[float]], labels: list[int]) -> list[float]:
    """Each row's silhouette, from −1 (misplaced) to 1 (well placed)."""
    scores = []
    for i, point in enumerate(points):
        distances = defaultdict(list)
        for j, other in enumerate(points):
            if j != i:
                distances[labels[j]].append(dist(point, other))
        own = distances.pop(labels[i], None)
        b = min(map(fmean, distances.values()))
        a = fmean(own) if own else b
        scores.append(0.0 if a == b else (b - a) / max(a, b))
    return scores
