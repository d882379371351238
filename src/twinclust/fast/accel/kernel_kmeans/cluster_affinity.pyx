"""Kernel k-means' sums (cext/kernel_kmeans/affinity.h): each column's affinity to each cluster, as rows come and go."""

import numpy as np

from twinclust.fast.engine.data.dense_rows cimport Table, Weights
from twinclust.fast.engine.data.labels cimport Labelling
from twinclust.fast.engine.runtime.cpu cimport MOST_LANES, round_up
from twinclust.fast.engine.runtime.executor cimport Executor

from twinclust.contract import metrics

# Columns in a shard: their sums stay in the cache, and each row of the matrix is read in long stretches.
cdef Py_ssize_t FEWEST_COLUMNS = 256, MOST_COLUMNS = 1024


cdef void move_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    (<Affinities>context).move_columns(start, stop)


cdef class Affinities:
    """The clusters and, unless the executor is plain, bounds on each column's affinity to each."""

    def __init__(self, Table gram, Weights weights, Labelling clusters):
        self.gram, self.weights, self.executor = gram, weights, Executor(<double>gram.n * gram.d * 8)
        self.kernels, self.stride = affinity_for(self.executor.target), round_up(gram.d, MOST_LANES)
        if not self.executor.plain:
            metrics.check_fits(f"the sums of {clusters.k:,} clusters", 3 * clusters.k * self.stride)
            self.sums = <double*>self.executor.arena.alloc(3 * clusters.k * self.stride * sizeof(double))
        self.move_to(clusters)

    cdef int move_to(self, Labelling clusters) except -1:
        """Take up new members. A row that was in a cluster must still be in one."""
        was = np.full(clusters.n, -1, np.int32) if self.clusters is None else self.clusters.array
        self.clusters, self.was, self.moved = clusters, was, (was != clusters.array).nonzero()[0]
        if self.sums:
            self.executor.parallel_for(move_shard, <void*>self, self.gram.d, 0.4 * len(self.moved) + 0.01,
                          MOST_LANES if self.executor.grain else FEWEST_COLUMNS, MOST_COLUMNS)
        return 0

    cdef void move_columns(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef Py_ssize_t place, row
        cdef double weight
        for place in range(self.moved.shape[0]):
            row = self.moved[place]
            weight = self.weights.at(row)
            if self.was[row] >= 0:
                self.kernels.add(&self.gram.rows, row, -weight, start, stop, self.of(self.was[row]))
            self.kernels.add(&self.gram.rows, row, weight, start, stop, self.of(self.clusters.labels[row]))
