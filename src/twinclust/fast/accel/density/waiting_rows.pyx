"""The rows that a walk has yet to visit, and their distances from one row at a time.

OPTICS and Prim's algorithm both take such a walk. Each step depends on the last, so threads share a step.
"""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals

from twinclust.fast.engine.metric.kernels cimport PANEL
from twinclust.fast.engine.metric.pairwise cimport point_blocks
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances, take_route

cdef double WASTE = 4  # the kernel measures from this many rows at once, and only one is wanted


cdef str plan(Executor executor):
    return take_route("plain loop" if executor.plain else "SIMD blocks")


cdef class WaitingRows:
    def __init__(self, Space space, rows):
        self.space, self.rows, self.count = space, np.array(rows, np.int32), len(rows)
        self.distances = np.empty(self.count)
        self.executor = Executor(<double>self.count * self.count * space.d)
        if plan(self.executor) == "SIMD blocks":
            self.source = point_blocks(self.executor, space, &self.source_row, 1)
            self.targets = point_blocks(self.executor, space, &self.rows[0], self.count)

    cdef int measure_from(self, Py_ssize_t row) except -1:
        """A row's distance to itself, if it is waiting, may be anything."""
        cdef Py_ssize_t i
        count_distances(self.count, 0, self.count)
        if self.targets is None:
            for i in range(self.count):
                self.distances[i] = self.space.distance(row, self.rows[i])
            return PyErr_CheckSignals()
        self.source_row = row
        self.source.pack(0, 1)
        return self.executor.parallel_for(
            shard, <void*>self, self.count, WASTE * self.targets.nanoseconds, PANEL
        )

    cdef void remove(self, Py_ssize_t i) noexcept:
        """The last waiting row takes place i."""
        self.count -= 1
        self.rows[i] = self.rows[self.count]
        if self.targets is not None:
            self.targets.pack(i, i + 1)


cdef void shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef double* out = &(<WaitingRows>context).distances[0] + start
    (<WaitingRows>context).source.fill(0, 1, (<WaitingRows>context).targets, start, stop, out, 0)
