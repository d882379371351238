"""DIANA: the twin of reference/divisive.py.

The accelerated route (accel/linkage/diana.pyx) keeps each row's sums of distances from move to move. The sums
are exact, so their order cannot change the bits.
"""

from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY

from twinclust.fast.accel.linkage.diana cimport split_with_running_sums
from twinclust.fast.dendrogram cimport linkage_matrix
from twinclust.fast.engine.exact.accumulator cimport rounded
from twinclust.fast.engine.exact.kernels cimport Accumulator, accumulator_add, empty_accumulator
from twinclust.fast.engine.graph.edges cimport Edge, new_edges
from twinclust.fast.engine.metric.pairwise cimport distance_matrix
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport take_route
from twinclust.fast.linkage cimport check_reachable, space_of

from twinclust.contract import linkage as rules
from twinclust.contract.metrics import MetricLike


def diana(points: Any, metric: MetricLike | None = None) -> np.ndarray:
    """The splits as a linkage matrix, the last first. A split's height is the diameter of what it splits."""
    cdef Space space = space_of(points, metric)
    rules.check_matrix_fits("divisive", space.n)
    cdef Executor executor = Executor(space.work * min(space.n, 16))
    distances = distance_matrix(executor, space, not executor.plain)
    cdef double largest = distances.max(initial=0)
    if largest == INFINITY:
        check_reachable(space)
    if take_route("plain loop" if executor.plain else "running sums") == "plain loop":
        return linkage_matrix(divide(distances))
    return linkage_matrix(split_with_running_sums(executor, distances, space.n, largest))


cdef divide(const double[:, ::1] distances):
    cdef Py_ssize_t n = len(distances), step
    result = new_edges(n - 1)
    cdef Edge[::1] splits = result
    rows = list(range(n))
    clusters = [(-diameter(distances, rows), rows)]
    for step in reversed(range(n - 1)):
        clusters.sort()  # the widest first, then by lowest row
        negated_diameter, rows = clusters.pop(0)
        splinter, rest = split(distances, rows)
        splits[step] = Edge(-negated_diameter, splinter[0], rest[0])
        clusters += [(-diameter(distances, part), part) for part in (splinter, rest) if len(part) > 1]
    return result


cdef double diameter(const double[:, ::1] distances, list cluster) except -1:
    cdef double longest = 0
    cdef Py_ssize_t i, j
    for i in cluster:
        for j in cluster:
            longest = max(longest, distances[i, j])
    return longest


cdef tuple split(const double[:, ::1] distances, list rest):
    """The most remote row leaves. Others follow, by highest splinter score, while that is positive."""
    cdef list splinter = []
    cdef Py_ssize_t row, leaver = 0
    cdef double score, highest
    while len(rest) > 1:
        highest = -INFINITY
        for row in rest:
            score = total(distances, row, rest) / (len(rest) - 1)
            score -= total(distances, row, splinter) / max(len(splinter), 1)
            if score > highest:
                leaver, highest = row, score
        if splinter and highest <= 0:
            break
        rest.remove(leaver)
        splinter.append(leaver)
        PyErr_CheckSignals()
    return sorted(splinter), rest


cdef double total(const double[:, ::1] distances, Py_ssize_t row, list others) except -1:
    cdef Accumulator exact = empty_accumulator()
    cdef Py_ssize_t other
    for other in others:
        accumulator_add(&exact, distances[row, other])
    return rounded(&exact)
