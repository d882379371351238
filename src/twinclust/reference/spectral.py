"""The graph that spectral clustering cuts, with local scaling (Zelnik-Manor and Perona 2004).

The other steps are in models/spectral_embedding.py: SciPy finds the eigenvectors, and k-means groups them.
"""

from functools import reduce
from math import exp, inf
from operator import add
from typing import Any

from twinclust.contract.spectral import LARGEST_EXPONENT, NeighbourGraph
from twinclust.reference.neighbours import nearest_neighbors


def neighbour_graph(points: Any, k: int = 10, metric: str = "euclidean") -> NeighbourGraph:
    """Link each row to its k nearest, strongly if they are near by the standard of their surroundings.

    >>> graph = neighbour_graph([[0], [1], [5]], k=1)
    >>> graph.indices, graph.weights == [[exp(-1)], [exp(-1)], [exp(-4)]]
    ([[1], [0], [1]], True)
    """
    distances, indices = nearest_neighbors(points, k, metric=metric)
    scales = [reduce(add, row) / len(row) for row in distances]  # added from left to right
    weights = []
    for i, neighbours in enumerate(indices):
        links = zip(distances[i], neighbours, strict=True)
        weights.append([affinity(distance, scales[i], scales[j]) for distance, j in links])
    return NeighbourGraph(weights, indices)


def affinity(distance: float, scale: float, other_scale: float) -> float:
    """exp(−d² / (sᵢ·sⱼ)), where a row's scale s is its mean distance to its neighbours."""
    if distance == 0:
        return 1.0
    if distance == inf or scale == 0 or other_scale == 0:
        return exp(-LARGEST_EXPONENT)
    return exp(-min((distance / scale) * (distance / other_scale), LARGEST_EXPONENT))
