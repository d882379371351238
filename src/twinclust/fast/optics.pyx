"""OPTICS: the twin of reference/optics.py.

Beyond the reference, the neighbour index finds the core distances, and `WaitingRows` measures each step's
distances with SIMD, on every thread. Under a narrow `max_eps`, accel/density/optics.py skips the pairs beyond
it, which could change nothing.
"""

from typing import Any

import numpy as np

from libc.math cimport INFINITY

from twinclust.fast.accel.density.waiting_rows cimport WaitingRows
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport take_route

from twinclust.contract.optics import NO_PREDECESSOR, Reachability, as_max_eps
from twinclust.fast.accel.density.optics import has_few_neighbours, walk_graph
from twinclust.fast.engine.spatial.index import NeighbourIndex


def optics(
    points: Any, min_samples: int = 5, max_eps: float = np.inf, metric: Any = "euclidean"
) -> Reachability:
    """Walk through the rows, always to the one that is easiest to reach from those already visited."""
    cdef Space space = Space(points, metric)
    max_eps = as_max_eps(max_eps, min_samples, space.n)
    index = NeighbourIndex(Executor(space.work), space)
    cores = index.nearest(min_samples - 1, 1).distances.ravel()  # a row is its own first neighbour
    cores[cores > max_eps] = INFINITY
    if has_few_neighbours(index, space.n, max_eps):
        take_route("radius graph")
        ordering, reachability, predecessors = walk_graph(index, cores, max_eps)
    else:
        ordering, reachability, predecessors = walk(space, cores, max_eps)
    return Reachability(ordering, reachability, cores, predecessors)


cdef tuple walk(Space space, const double[::1] cores, double max_eps):
    """The reference's loop. One pass both lowers the reaches and finds the place of the easiest row."""
    cdef WaitingRows waiting = WaitingRows(space, np.arange(space.n))
    cdef Py_ssize_t[::1] ordering = np.empty(space.n, np.intp)
    cdef Py_ssize_t[::1] predecessors = np.full(space.n, NO_PREDECESSOR, np.intp)
    cdef double[::1] reachability = np.empty(space.n)
    cdef double[::1] reaches = np.full(space.n, INFINITY)  # so far, of the row in each place of `waiting`
    cdef Py_ssize_t step, row, i, easiest = 0
    cdef double reach, least
    for step in range(space.n):
        ordering[step] = row = waiting.rows[easiest]
        reachability[row] = reaches[easiest]
        waiting.remove(easiest)  # the last row takes its place
        reaches[easiest] = reaches[waiting.count]
        waiting.measure_from(row)
        easiest, least = 0, INFINITY
        for i in range(waiting.count):
            reach = max(cores[row], waiting.distances[i])
            if reach < reaches[i] and reach <= max_eps:
                reaches[i], predecessors[waiting.rows[i]] = reach, row
            if reaches[i] <= least and (reaches[i] < least or waiting.rows[i] < waiting.rows[easiest]):
                easiest, least = i, reaches[i]
    return ordering.base, reachability.base, predecessors.base
