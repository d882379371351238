"""Rows under a metric: the twin of reference/metrics.py.

Every algorithm needs `Space`, so it lives in the engine, and the formulas in cext/metric/metric.h. Beyond
the reference, `distance_matrix` works out many distances to a SIMD vector, on every thread.
"""

from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals

from twinclust.fast.engine.metric.pairwise cimport distance_matrix
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances, take_route

from twinclust.contract import metrics
from twinclust.fast.sparse_space import sparse_space

NAMES = ("others", "points")  # here the points are the queries


def pairwise_distances(
    points: Any, others: Any = None, metric: str = "euclidean", condensed: bool = False
) -> np.ndarray:
    """The distance from each point to each point, or to each of `others`. `condensed` has each pair once."""
    metrics.check_pairwise(metric, others is not None, condensed)
    if others is None:
        sparse = sparse_space(points, metric, takes_graph=False)
    else:
        sparse = sparse_space(others, metric, points, NAMES)
    if sparse:
        return by_blocks(sparse, condensed)
    cdef Space space = Space(points, metric) if others is None else Space(others, metric, points, NAMES)
    cdef Executor executor = Executor(space.work)
    if take_route("plain loop" if executor.plain else "SIMD blocks") == "plain loop":
        return each_pair(space) if condensed else all_pairs(space)
    return distance_matrix(executor, space, condensed)


cdef by_blocks(space, bint condensed):
    metrics.check_fits(f"the distances of {space.n_queries:,} rows", space.n_queries * space.n)
    distances = np.empty((space.n_queries, space.n))
    for rows, block in space.distance_blocks():
        distances[rows] = block
    return distances[~np.tri(space.n, dtype=bool)] if condensed else distances


cdef all_pairs(Space space):
    metrics.check_fits(f"the distances of {space.n_queries:,} rows", <object>space.n_queries * space.n)
    cdef double[:, ::1] distances = np.empty((space.n_queries, space.n))
    cdef Py_ssize_t i, j
    for i in range(space.n_queries):
        for j in range(space.n):
            distances[i, j] = space.distance(i, j)
        PyErr_CheckSignals()  # compiled code hears Ctrl-C only when it asks
    count_distances(distances.size, 0, distances.size)
    return distances.base


cdef each_pair(Space space):
    metrics.check_fits(f"the distances of {space.n:,} rows", metrics.pair_count(space.n))
    cdef double[::1] distances = np.empty(metrics.pair_count(space.n))
    cdef Py_ssize_t i, j, place = 0
    for i in range(space.n):
        for j in range(i + 1, space.n):
            distances[place], place = space.distance(i, j), place + 1
        PyErr_CheckSignals()
    count_distances(place, 0, place)
    return distances.base
