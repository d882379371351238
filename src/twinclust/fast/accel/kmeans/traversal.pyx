"""Farthest-first's costs, lowered on every thread. Each block of rows notes its largest cost as it goes,
so choosing the next centre reads only the blocks that could hold it.
"""

import numpy as np

from libc.math cimport INFINITY

from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.metric.kernels cimport to_centres_for
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances

cdef enum:
    BLOCK = 128  # rows; larger blocks are fewer to search, and longer to read


cdef void lower_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    while start < stop:
        (<BlockedCosts>context).lower_block(start, min(stop - start, <Py_ssize_t>BLOCK))
        start += BLOCK


cdef class BlockedCosts:
    cdef Executor executor
    cdef Table points
    cdef double[::1] costs, maxima, centre
    cdef Py_ssize_t[::1] found

    def __init__(self, Executor executor, Table points, costs):
        self.executor, self.points, self.costs = executor, points, costs
        self.maxima = np.full((points.n - 1) // BLOCK + 1, INFINITY)
        self.centre, self.found = np.empty(points.d), np.empty(points.n, np.intp)

    def add_centre(self, Py_ssize_t centre) -> None:
        self.centre.base[:] = self.points.array[centre]
        self.executor.parallel_for(lower_shard, <void*>self, self.points.n, 1 + 0.2 * self.points.d, BLOCK)
        count_distances(self.points.n, 0, self.points.n)

    cdef void lower_block(self, Py_ssize_t start, Py_ssize_t count) noexcept nogil:
        cdef double[BLOCK] distances
        cdef double largest = -INFINITY
        cdef double* costs = &self.costs[start]
        cdef Py_ssize_t i
        to_centres_for(self.executor.target).to_own(
            &self.points.rows, NULL, start, count, &self.centre[0], NULL, distances
        )
        for i in range(count):
            costs[i] = min(costs[i], distances[i])
            largest = max(largest, costs[i])
        self.maxima[start // BLOCK] = largest

    def largest(self) -> float:
        return self.maxima[<Py_ssize_t>self.maxima.base.argmax()]

    def at_least(self, double least) -> np.ndarray:
        cdef Py_ssize_t block, row, count = 0
        for block in range(len(self.maxima)):
            if self.maxima[block] >= least:
                for row in range(block * BLOCK, min((block + 1) * BLOCK, self.points.n)):
                    self.found[count] = row
                    count += self.costs[row] >= least
        return self.found.base[:count]
