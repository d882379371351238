"""Neighbours: the twin of reference/neighbours.py.

The plain loops below run on tiny inputs, and under `settings(simd=False)`. Otherwise a `NeighbourIndex` rules
out most points without measuring them: by the boxes of a k-d tree, or by estimates with a proved error. Every
other point is measured with the reference's arithmetic, and ranked as it ranks them, so no bit can change.
"""

from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t

from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor

from twinclust.contract.neighbours import (
    Neighbours, RadiusGraph, as_eps, check_neighbour_count, check_neighbours_fit
)
from twinclust.fast.engine.spatial.index import NeighbourIndex
from twinclust.fast.sparse_space import sparse_space


def nearest_neighbors(points: Any, k: int, queries: Any = None, metric: str = "euclidean") -> Neighbours:
    """The k points nearest to each query or, with no queries, to each point, leaving out itself."""
    return search(points, metric, queries, k, k)


def k_distances(points: Any, k: int, metric: str = "euclidean") -> np.ndarray:
    """The distance from each point to the k-th nearest of the others."""
    return search(points, metric, None, k, 1).distances.ravel()


cdef search(points, metric, queries, k, kept):
    """Find each query's k neighbours, and keep the farthest `kept` of them."""
    if sparse := sparse_space(points, metric, queries):
        check_neighbour_count(k, sparse.n, not sparse.has_queries)
        return sparse.nearest(int(k), int(kept))
    cdef Space space = Space(points, metric, queries)
    check_neighbour_count(k, space.n, not space.has_queries)
    index = NeighbourIndex(Executor(space.work), space)
    if not index.is_plain:
        return index.nearest(k, kept)
    check_neighbours_fit(space.n_queries, space.n_queries * int(kept))
    result = Neighbours(np.empty((space.n_queries, kept)), np.empty((space.n_queries, kept), np.int64))
    cdef double[:, ::1] all_distances = result.distances
    cdef int64_t[:, ::1] all_indices = result.indices
    cdef double[::1] distances = np.empty(k)
    cdef int64_t[::1] indices = np.empty(k, np.int64)
    cdef Py_ssize_t i, dropped = k - kept
    for i in range(space.n_queries):
        nearest(space, i, distances, indices)
        all_distances[i, :], all_indices[i, :] = distances[dropped:], indices[dropped:]
        PyErr_CheckSignals()
    return result


cdef void nearest(Space space, Py_ssize_t i, double[::1] distances, int64_t[::1] indices) noexcept:
    """Query i's k nearest points, by insertion sort. Of points equally far, the lowest comes first."""
    cdef Py_ssize_t k = len(distances), found = 0, j, slot
    cdef double distance
    for j in range(space.n):
        distance = space.distance(i, j)
        if (space.has_queries or j != i) and (found < k or distance < distances[k - 1]):
            found = min(found + 1, k)
            slot = found - 1
            while slot > 0 and distance < distances[slot - 1]:
                distances[slot], indices[slot] = distances[slot - 1], indices[slot - 1]
                slot -= 1
            distances[slot], indices[slot] = distance, j


def radius_neighbors(
    points: Any, radius: float, queries: Any = None, metric: str = "euclidean"
) -> RadiusGraph:
    """The points within `radius` of each query or, with no queries, of each point, leaving out itself."""
    cdef double limit = as_eps(radius, "radius"), distance
    if sparse := sparse_space(points, metric, queries):
        return sparse.radius_graph(limit)
    cdef Space space = Space(points, metric, queries)
    index = NeighbourIndex(Executor(space.work), space)
    if not index.is_plain:
        return index.radius_graph(limit)
    distances, indices, starts = [], [], [0]
    cdef Py_ssize_t i, j
    for i in range(space.n_queries):
        for j in range(space.n):
            distance = space.distance(i, j)
            if (space.has_queries or j != i) and distance <= limit:
                distances.append(distance)
                indices.append(j)
        starts.append(len(indices))
        PyErr_CheckSignals()
    return RadiusGraph(np.array(distances), np.array(indices, np.int64), np.array(starts, np.int64))
