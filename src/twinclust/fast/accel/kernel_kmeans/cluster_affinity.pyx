"""Each row's affinity to each cluster, Σ weight × K(c, x), kept up to date as rows change cluster.

The sums are compensated (cext/kernel_kmeans/affinity.h), so what is known of each is an interval. Nearly
always its two ends are one number, which is then the exact sum, rounded once.
"""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport Table, Weights
from twinclust.fast.engine.data.kernels cimport Rows
from twinclust.fast.engine.runtime.cpu cimport MOST_LANES, round_up
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport take_route

from twinclust.contract import metrics


cdef extern from "kernel_kmeans/affinity.h" nogil:
    ctypedef struct Affinity:
        double* high
        double* low
        double* drift

    ctypedef struct affinity_kernels:
        void add(
            const Rows*, Py_ssize_t row, double factor, Py_ssize_t start, Py_ssize_t stop, Affinity
        ) nogil

    const affinity_kernels* affinity_for(int target)

# Columns in a shard: their sums stay in the cache, and each row of the matrix is read in long stretches.
cdef Py_ssize_t FEWEST_COLUMNS = 256, MOST_COLUMNS = 1024


def plan(Executor executor):
    return take_route("plain loop" if executor.plain else "incremental sums")


cdef class AffinityBounds:
    """`least[cluster, i]` and `most[cluster, i]` enclose column i's affinity to a cluster."""

    cdef readonly double[:, ::1] least, most
    cdef Table gram
    cdef Weights weights
    cdef Executor executor
    cdef double* sums  # NULL on the plain route, where nothing is known
    cdef Py_ssize_t stride
    cdef const int32_t[::1] before, after
    cdef const Py_ssize_t[::1] moved

    def __init__(self, Table gram, Weights weights, Py_ssize_t k):
        self.gram, self.weights, self.executor = gram, weights, Executor(<double>gram.n * gram.d * 8)
        self.stride, self.after = round_up(gram.d, MOST_LANES), np.full(gram.n, -1, np.int32)
        metrics.check_fits(f"the sums of {k:,} clusters", 5 * k * self.stride)
        self.least, self.most = np.full((k, gram.d), -INFINITY), np.full((k, gram.d), INFINITY)
        if plan(self.executor) == "incremental sums":
            self.sums = <double*>self.executor.arena.alloc(3 * k * self.stride * sizeof(double))

    def move_to(self, members):
        """Take up new members. A row that was in a cluster must still be in one."""
        self.moved = (members != self.after.base).nonzero()[0]
        self.before, self.after = self.after, members
        if self.sums:
            self.executor.parallel_for(
                move_shard, <void*>self, self.gram.d, 0.4 * len(self.moved) + 0.5 * len(self.least),
                MOST_LANES if self.executor.grain else FEWEST_COLUMNS, MOST_COLUMNS,
            )

    cdef inline Affinity sums_of(self, Py_ssize_t cluster) noexcept nogil:
        cdef double* high = self.sums + 3 * cluster * self.stride
        return Affinity(high, high + self.stride, high + 2 * self.stride)

    cdef void move_columns(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef const affinity_kernels* kernels = affinity_for(self.executor.target)
        cdef Py_ssize_t i, row, cluster
        cdef Affinity sums
        cdef double weight
        for i in range(self.moved.shape[0]):
            row = self.moved[i]
            weight = self.weights.at(row)
            if self.before[row] >= 0:
                kernels.add(&self.gram.rows, row, -weight, start, stop, self.sums_of(self.before[row]))
            kernels.add(&self.gram.rows, row, weight, start, stop, self.sums_of(self.after[row]))
        for cluster in range(self.least.shape[0]):
            sums = self.sums_of(cluster)
            for i in range(start, stop):
                self.least[cluster, i] = sums.high[i] + (sums.low[i] - 2.0**-51 * sums.drift[i])
                self.most[cluster, i] = sums.high[i] + (sums.low[i] + 2.0**-51 * sums.drift[i])


cdef void move_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    (<AffinityBounds>context).move_columns(start, stop)
