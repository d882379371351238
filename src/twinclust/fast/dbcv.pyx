"""DBCV: the twin of reference/dbcv.py.

Beyond the reference, `WaitingRows` measures the distances from one row at a time with SIMD, on every thread.
The loops that use them are the reference's, so memory is linear in the rows.
"""

from typing import Any

import numpy as np

from libc.math cimport INFINITY, pow
from libc.stdint cimport int32_t

from twinclust.fast.accel.density.waiting_rows cimport WaitingRows
from twinclust.fast.engine.data.labels cimport Labelling
from twinclust.fast.engine.metric.space cimport Space

from twinclust.contract import inputs


def density_validities(points: Any, labels: Any, dimension: int, metric: Any = "euclidean") -> np.ndarray:
    """Each cluster's validity, from −1 to 1. It is 0 for a cluster of under two rows, or with no other."""
    cdef Space space = Space(points, metric)
    cdef Labelling clusters = Labelling(labels, space.n)
    inputs.check_count("dimension", dimension)
    cores, sparseness, interiors = np.zeros(space.n), np.zeros(clusters.k), {}
    for cluster in range(clusters.k):
        if clusters.size(cluster) > 1:
            rows = np.array([clusters.member(cluster, i) for i in range(clusters.size(cluster))])
            fill_core_distances(space, rows, dimension, cores)
            interiors[cluster], sparseness[cluster] = interior(space, rows, cores)
    validities = np.zeros(clusters.k)
    if len(interiors) > 1:
        gaps = separations(space, np.concatenate(list(interiors.values())), clusters, cores)
        for cluster in interiors:
            validities[cluster] = validity(sparseness[cluster], gaps[cluster])
    return validities


cdef fill_core_distances(Space space, rows, Py_ssize_t dimension, double[::1] cores):
    """(Mean of distance⁻ᵈ)^(−1/d) over the rest of the cluster, measured in units of the nearest distance."""
    cdef WaitingRows cluster = WaitingRows(space, rows)
    cdef Py_ssize_t i, j
    cdef double nearest, total
    for i in range(cluster.count):
        cluster.measure_from(cluster.rows[i])
        cluster.distances[i], nearest, total = 0, INFINITY, 0
        for j in range(cluster.count):
            if 0 < cluster.distances[j] < nearest:
                nearest = cluster.distances[j]
        if nearest < INFINITY:
            for j in range(cluster.count):
                if cluster.distances[j]:
                    total += power(nearest / cluster.distances[j], dimension)
            cores[cluster.rows[i]] = nearest * pow(total / (cluster.count - 1), -1.0 / dimension)


cdef inline double power(double base, Py_ssize_t exponent) noexcept:
    """By repeated squaring, which takes a few multiplications."""
    cdef double result = 1
    while exponent:
        result *= base if exponent % 2 else 1
        base, exponent = base * base, exponent // 2
    return result


cdef struct Edge:
    double reach, distance
    int32_t row, parent


cdef inline bint precedes(Edge a, Edge b) noexcept:
    """As Python compares the reference's tuples."""
    if a.reach != b.reach:
        return a.reach < b.reach
    if a.distance != b.distance:
        return a.distance < b.distance
    return a.row < b.row if a.row != b.row else a.parent < b.parent


cdef tuple interior(Space space, rows, const double[::1] cores):
    """The rows that are not leaves of the cluster's spanning tree, and the longest edge between two such."""
    cdef WaitingRows waiting = WaitingRows(space, rows[1:])
    edges = np.empty(waiting.count, [("reach", "f8"), ("distance", "f8"), ("row", "i4"), ("parent", "i4")])
    cdef Edge[::1] best = edges  # of each waiting row, and after those, the edges of the tree
    cdef Py_ssize_t newest = rows[0], first, i
    cdef Edge edge
    for i in range(waiting.count):
        best[i] = Edge(INFINITY, INFINITY, waiting.rows[i], newest)
    while waiting.count:
        waiting.measure_from(newest)
        first = 0
        for i in range(waiting.count):
            edge = Edge(0, waiting.distances[i], waiting.rows[i], newest)
            edge.reach = max(cores[newest], cores[edge.row], edge.distance)
            if precedes(edge, best[i]):
                best[i] = edge
            if precedes(best[i], best[first]):
                first = i
        newest = best[first].row
        waiting.remove(first)
        best[first], best[waiting.count] = best[waiting.count], best[first]
    ends = np.searchsorted(rows, [edges["row"], edges["parent"]])
    is_inner = np.bincount(ends.ravel()) > 1
    inner = edges["reach"][is_inner[ends].all(axis=0)]
    return rows[is_inner] if is_inner.any() else rows, (inner if len(inner) else edges["reach"]).max()


cdef separations(Space space, rows, Labelling clusters, const double[::1] cores):
    """For each cluster, the least mutual reachability from its interior to another's."""
    cdef WaitingRows waiting = WaitingRows(space, rows)
    cdef double[::1] gaps = np.full(clusters.k, INFINITY)
    cdef Py_ssize_t row, i, own, other
    cdef double reach
    while waiting.count:
        row = waiting.rows[waiting.count - 1]
        own = clusters.labels[row]
        waiting.remove(waiting.count - 1)
        waiting.measure_from(row)
        for i in range(waiting.count):
            other = clusters.labels[waiting.rows[i]]
            reach = max(cores[row], cores[waiting.rows[i]], waiting.distances[i])
            if other != own and reach < max(gaps[own], gaps[other]):
                gaps[own], gaps[other] = min(gaps[own], reach), min(gaps[other], reach)
    return gaps.base


cdef double validity(double sparseness, double separation) noexcept:
    """(separation − sparseness) / the larger of the two."""
    if sparseness == separation:
        return 0
    return 1 - sparseness / separation if sparseness < separation else separation / sparseness - 1
