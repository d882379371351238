"""Many windows climbing together. Each is a cluster of a `ClusterSums`, which rows enter and leave.

A window holds a good part of the rows, so listing its neighbours would cost more than testing them all.
"""

import numpy as np

from libc.math cimport sqrt
from libc.stdint cimport int32_t, uint32_t

from twinclust.fast.engine.data.dense_rows cimport Table, Weights
from twinclust.fast.engine.exact.cluster_sums cimport ClusterSums
from twinclust.fast.engine.metric.kernels cimport PANEL, SQUARE_ROOT, SUM_OF_SQUARES, Metric, exact_limit
from twinclust.fast.engine.metric.pairwise cimport Blocks, table_blocks
from twinclust.fast.engine.runtime.arena cimport PerThread, thread_local
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances, take_route

from twinclust.contract.mean_shift import TOLERANCE


cdef extern from "mean_shift/window.h" nogil:
    ctypedef struct window_kernels:
        Py_ssize_t update(const double* panels, Py_ssize_t columns, Py_ssize_t start, Py_ssize_t stop,
                          const double* centre, double limit, uint32_t* inside, int32_t* changed) nogil

    const window_kernels* window_for(int target)

cdef enum:
    BLOCK = 2048  # rows that stay in the cache while a shard's windows all test them
    MOST_BITS = 1 << 28  # one for each row and window of a batch
    MOST_WINDOWS = 1024  # in a batch: enough to keep the threads busy as windows come to rest


def plan(Executor executor):
    return take_route("plain loop" if executor.plain else "incremental windows")


def climb_together(Executor executor, Table points, seeds, double bandwidth, Py_ssize_t max_iter):
    """For each seed: where its window comes to rest, the rows in it, and its steps beyond the tolerance."""
    cdef Blocks rows = table_blocks(executor, points)
    centres, sizes, steps = seeds.copy(), np.zeros(len(seeds), np.intp), np.zeros(len(seeds), np.intp)
    size = max(executor.threads, min(<Py_ssize_t>MOST_WINDOWS, MOST_BITS // points.n))
    for first in range(0, len(seeds), size):
        batch = slice(first, first + size)
        Windows(rows, centres[batch], sizes[batch], bandwidth).climb(steps[batch], max_iter)
    return centres, sizes, steps


cdef class Windows:
    cdef Executor executor
    cdef Blocks rows
    cdef ClusterSums sums  # of each window, and last of the rows that have left one, which is never read
    cdef double bandwidth, limit  # the limit is the least squared distance beyond the bandwidth
    cdef double[:, ::1] centres
    cdef Py_ssize_t[::1] sizes
    cdef Py_ssize_t[::1] moving  # the windows that are not yet at rest come first
    cdef uint32_t[:, ::1] inside  # for each window, a bit for each row
    cdef PerThread labels  # where `ClusterSums` looks for a row's new cluster

    def __init__(self, Blocks rows, centres, sizes, double bandwidth):
        self.executor = Executor(<double>rows.n * rows.table.d * len(centres))
        self.rows, self.centres, self.sizes, self.moving = rows, centres, sizes, np.arange(len(centres))
        self.bandwidth = bandwidth
        self.limit = exact_limit(bandwidth, Metric(SUM_OF_SQUARES, SQUARE_ROOT, 2))
        self.sums = ClusterSums(self.executor, rows.table, Weights(None, rows.n), len(centres) + 1)
        self.inside = np.zeros((len(centres), (rows.n + PANEL - 1) // PANEL), np.uint32)
        self.labels = self.executor.arena.per_thread(rows.n * sizeof(int32_t))

    cdef climb(self, Py_ssize_t[::1] steps, Py_ssize_t max_iter):
        cdef Py_ssize_t count = len(self.moving), kept, window, i
        cdef double nanoseconds = 50 + self.rows.n * (0.1 + 0.05 * self.rows.table.d)
        cdef double short_step = TOLERANCE * self.bandwidth
        while count:
            self.executor.parallel_for(windows_shard, <void*>self, count, nanoseconds, 1)
            count_distances(count * self.rows.n, 0, count * self.rows.n)
            self.sums.refresh()
            kept = 0
            for i in range(count):
                window = self.moving[i]
                if self.sizes[window] and self.shift(window) > short_step and steps[window] < max_iter:
                    steps[window] += 1
                    self.moving[kept], kept = window, kept + 1
            count = kept

    cdef double shift(self, Py_ssize_t window) noexcept:
        """Move a window to the mean of its rows, and return how far that was."""
        cdef const double* mean = self.sums.mean(window)
        cdef double difference, square = 0
        cdef Py_ssize_t column
        for column in range(self.centres.shape[1]):
            difference = mean[column] - self.centres[window, column]
            self.centres[window, column] = mean[column]
            square += difference * difference
        return sqrt(square)

    cdef void update(self, Py_ssize_t window, Py_ssize_t start, int worker) noexcept nogil:
        """Let the rows of one block enter or leave a window."""
        cdef int32_t changed[BLOCK]
        cdef int32_t old[BLOCK]
        cdef int32_t* labels = <int32_t*>thread_local(self.labels, worker)
        cdef Py_ssize_t i, growth = 0, count = window_for(self.executor.target).update(
            self.rows.panels, self.centres.shape[1], start, min(start + BLOCK, self.rows.n),
            &self.centres[window, 0], self.limit, &self.inside[window, 0], changed,
        )
        cdef Py_ssize_t outside = self.centres.shape[0]
        cdef bint enters
        for i in range(count):
            enters = self.inside[window, changed[i] // PANEL] >> changed[i] % PANEL & 1
            old[i] = -1 if enters else window
            labels[changed[i]] = window if enters else outside
            growth += 1 if enters else -1
        if count:
            self.sizes[window] += growth
            self.sums.move_all(changed, old, count, labels, worker)


cdef void windows_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Py_ssize_t block, i
    for block in range(((<Windows>context).rows.n + BLOCK - 1) // BLOCK):
        for i in range(start, stop):
            (<Windows>context).update((<Windows>context).moving[i], block * BLOCK, worker)
