"""Neighbours by brute force: measure the distance to every point, and keep the nearest."""

from heapq import nsmallest
from typing import Any

from twinclust.contract.neighbours import Neighbours, RadiusGraph, as_eps, check_neighbour_count
from twinclust.reference.metrics import Space, any_space


def nearest_neighbors(points: Any, k: int, queries: Any = None, metric: str = "euclidean") -> Neighbours:
    """The k points nearest to each query or, with no queries, to each point, leaving out itself.

    >>> nearest_neighbors([[0], [1], [5]], 2, queries=[[4]])
    Neighbours(distances=[[1.0, 3.0]], indices=[[2, 1]])
    """
    space = any_space(points, metric, queries)
    check_neighbour_count(k, space.n, not space.has_queries)
    found = [nearest(space, i, k) for i in range(space.n_queries)]
    distances = [[distance for distance, _ in pairs] for pairs in found]
    indices = [[j for _, j in pairs] for pairs in found]
    return Neighbours(distances, indices)


def k_distances(points: Any, k: int, metric: str = "euclidean") -> list[float]:
    """The distance from each point to the k-th nearest of the others.

    >>> k_distances([[0], [1], [5]], 2)
    [5.0, 4.0, 5.0]
    """
    space = any_space(points, metric)
    check_neighbour_count(k, space.n, not space.has_queries)
    return [nearest(space, i, k)[-1][0] for i in range(space.n_queries)]


def nearest(space: Space, i: int, k: int) -> list[tuple[float, int]]:
    """Query i's k smallest pairs of (distance, point). Of points equally far, the lowest comes first."""
    others = (j for j in range(space.n) if space.has_queries or j != i)
    return nsmallest(k, ((space.distance(i, j), j) for j in others))


def radius_neighbors(
    points: Any, radius: float, queries: Any = None, metric: str = "euclidean"
) -> RadiusGraph:
    """The points within `radius` of each query or, with no queries, of each point, leaving out itself.

    >>> radius_neighbors([[0], [1], [3], [9]], 2)
    RadiusGraph(distances=[1.0, 1.0, 2.0, 2.0], indices=[1, 0, 2, 1], starts=[0, 1, 3, 4, 4])
    """
    radius, space = as_eps(radius, "radius"), any_space(points, metric, queries)
    distances, indices, starts = [], [], [0]
    for i in range(space.n_queries):
        for j in range(space.n):
            if (space.has_queries or j != i) and (distance := space.distance(i, j)) <= radius:
                distances.append(distance)
                indices.append(j)
        starts.append(len(indices))
    return RadiusGraph(distances, indices, starts)
