"""Nearest neighbours by brute force: measure the distance to every point, and keep the k smallest."""

from heapq import nsmallest
from typing import Any

from twinclust.contract.neighbours import Neighbours, check_neighbour_count
from twinclust.reference.queries import Queries


def nearest_neighbors(points: Any, k: int, queries: Any = None, metric: str = "euclidean") -> Neighbours:
    """The k points nearest to each query or, with no queries, to each point, leaving out itself.

    >>> nearest_neighbors([[0], [1], [5]], 2, queries=[[4]])
    Neighbours(distances=[[1.0, 3.0]], indices=[[2, 1]])
    """
    asking = Queries(points, queries, metric)
    check_neighbour_count(k, asking.n, asking.are_points)
    found = [nearest(asking, i, k) for i in range(asking.count)]
    distances = [[distance for distance, _ in pairs] for pairs in found]
    indices = [[j for _, j in pairs] for pairs in found]
    return Neighbours(distances, indices)


def k_distances(points: Any, k: int, metric: str = "euclidean") -> list[float]:
    """The distance from each point to the k-th nearest of the others.

    >>> k_distances([[0], [1], [5]], 2)
    [5.0, 4.0, 5.0]
    """
    asking = Queries(points, None, metric)
    check_neighbour_count(k, asking.n, asking.are_points)
    return [nearest(asking, i, k)[-1][0] for i in range(asking.count)]


def nearest(asking: Queries, i: int, k: int) -> list[tuple[float, int]]:
    """Query i's k smallest pairs of (distance, point). Of points equally far, the lowest comes first."""
    others = (j for j in range(asking.n) if not (asking.are_points and j == i))
    return nsmallest(k, ((asking.distance(i, j), j) for j in others))
