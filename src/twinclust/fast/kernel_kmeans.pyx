"""Kernel k-means: the twin of reference/kernel_kmeans.py.

Beyond the reference: each row's affinity to each cluster is kept from one iteration to the next, and only
the rows that changed cluster are added and subtracted. The sums are carried in two doubles with a running
bound on their error (cext/affinity.h). Wherever that bound could change a bit, the plain loop adds the sum
up again, so every number used is the reference's.
"""

from math import fsum
from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from twinclust.fast.distance cimport prepare
from twinclust.fast.support.crew cimport Crew
from twinclust.fast.support.kernels cimport MOST_LANES, Rows, Total, round_up, total_add, zero_total
from twinclust.fast.support.labelling cimport Labelling
from twinclust.fast.support.table cimport Table
from twinclust.fast.support.totals cimport rounded

from twinclust.contract import inputs, metrics
from twinclust.contract.kernel_kmeans import GRAM, KernelPartition, as_squares, check_gram, check_started


cdef extern from "affinity.h" nogil:
    ctypedef struct Affinity:
        double* high
        double* low
        double* drift

    ctypedef struct affinity_kernels:
        void add(const Rows*, Py_ssize_t row, double sign, Py_ssize_t start, Py_ssize_t stop, Affinity) nogil

    const affinity_kernels* affinity_for(int target)

# Columns in a shard: their sums stay in the cache, and each row of the matrix is read in long stretches.
cdef Py_ssize_t FEWEST_COLUMNS = 256, MOST_COLUMNS = 1024


def kernel_kmeans(gram: Any, members: Any, max_iter: int = 300) -> KernelPartition:
    """Cluster by a kernel matrix. Each centre starts as the mean of its `members`; −1 is in no cluster."""
    inputs.check_count("max_iter", max_iter, least=0)
    cdef Table matrix = prepare(gram, "euclidean", GRAM)
    check_gram(matrix.n, matrix.d)
    cdef Centres centres = Centres(matrix, Labelling(members, matrix.n))
    cdef Py_ssize_t k = centres.clusters.k, iterations = 0, cluster
    diagonal = matrix.array.diagonal().astype(np.float64)
    while True:
        squares = np.array([squared_length(centres, cluster) for cluster in range(k)])
        rest, labels = nearest_centres(centres, squares)
        costs = np.maximum(0.0, diagonal + rest)
        if (labels == centres.clusters.array).all() or iterations == max_iter:
            return KernelPartition(labels, fsum(costs.tolist()), iterations, centres.clusters.array, squares)
        iterations += 1
        for cluster in np.flatnonzero(np.bincount(labels, minlength=k) == 0):
            refill(matrix, Labelling(labels, matrix.n), labels, costs, cluster)
        centres.move_to(Labelling(labels, matrix.n, k))


def nearest_kernel_centres(gram: Any, members: Any, squares: Any) -> np.ndarray:
    """Each new row's nearest centre. The matrix has a row for each fitted row, a column for each new one."""
    cdef Table matrix = prepare(gram, "euclidean", GRAM)
    cdef Centres centres = Centres(matrix, Labelling(members, matrix.n))
    return nearest_centres(centres, np.array(as_squares(squares, centres.clusters.k)))[1]


cdef void move_shard(void* owner, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    (<Centres>owner).move_columns(start, stop)


cdef class Centres:
    """The clusters, and unless the crew is plain, each column's affinity to each."""

    cdef Table gram
    cdef Labelling clusters
    cdef Crew crew
    cdef const affinity_kernels* kernels
    cdef double* sums
    cdef Py_ssize_t stride
    cdef const int32_t[::1] was
    cdef const Py_ssize_t[::1] moved

    def __init__(self, Table gram, Labelling clusters):
        check_started(clusters.k)
        self.gram, self.crew = gram, Crew(<double>gram.n * gram.d * 8)
        self.kernels, self.stride = affinity_for(self.crew.target), round_up(gram.d, MOST_LANES)
        if not self.crew.plain:
            metrics.check_fits(f"the sums of {clusters.k:,} clusters", 3 * clusters.k * self.stride)
            self.sums = <double*>self.crew.take(3 * clusters.k * self.stride * sizeof(double))
        self.move_to(clusters)

    cdef int move_to(self, Labelling clusters) except -1:
        was = np.full(clusters.n, -1, np.int32) if self.clusters is None else self.clusters.array
        self.clusters, self.was, self.moved = clusters, was, (was != clusters.array).nonzero()[0]
        if self.sums:
            self.crew.run(move_shard, <void*>self, self.gram.d, 0.4 * len(self.moved) + 0.01,
                          MOST_LANES if self.crew.grain else FEWEST_COLUMNS, MOST_COLUMNS)
        return 0

    cdef inline Affinity of(self, Py_ssize_t cluster) noexcept nogil:
        cdef double* high = self.sums + 3 * cluster * self.stride
        return Affinity(high, high + self.stride, high + 2 * self.stride)

    cdef void move_columns(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef Py_ssize_t place, row
        for place in range(self.moved.shape[0]):
            row = self.moved[place]
            if self.was[row] >= 0:
                self.kernels.add(&self.gram.rows, row, -1, start, stop, self.of(self.was[row]))
            self.kernels.add(&self.gram.rows, row, 1, start, stop, self.of(self.clusters.labels[row]))

    cdef inline double bound(self, Py_ssize_t cluster, Py_ssize_t i, double side) noexcept:
        """The least (side −1) or the most (side 1) that `affinity` can be."""
        if not self.sums:
            return side * INFINITY
        cdef Affinity sums = self.of(cluster)
        return sums.high[i] + (sums.low[i] + side * 2.0**-51 * sums.drift[i])


cdef double affinity(Centres centres, Py_ssize_t cluster, Py_ssize_t i) except? -1:
    """Σ K(c, x), over a cluster's rows c: the plain loop."""
    cdef Total total = zero_total()
    cdef Py_ssize_t member
    PyErr_CheckSignals()
    for member in range(centres.clusters.size(cluster)):
        total_add(&total, centres.gram.at(centres.clusters.members(cluster)[member], i))
    return rounded(&total)


cdef double squared_length(Centres centres, Py_ssize_t cluster) except? -1:
    """Mean K(c, c′). An empty cluster has no centre."""
    cdef Total total = zero_total()
    cdef Py_ssize_t size = centres.clusters.size(cluster), member, i
    cdef double least
    for member in range(size):
        i = centres.clusters.members(cluster)[member]
        least = centres.bound(cluster, i, -1)
        total_add(&total, least if least == centres.bound(cluster, i, 1) else affinity(centres, cluster, i))
    return rounded(&total) / size / size if size else INFINITY


cdef tuple nearest_centres(Centres centres, const double[::1] squares):
    """Each row's least squared distance but for K(x, x), which is the same for all, and whose it is."""
    cdef Py_ssize_t count = centres.gram.d, cluster, i
    rests, labels = np.full(count, INFINITY), np.empty(count, np.int32)
    cdef double[::1] best = rests
    cdef int32_t[::1] label = labels
    cdef double size, rest
    cdef bint first = True
    for cluster in range(centres.clusters.k):
        size = centres.clusters.size(cluster)
        if not size:
            continue
        PyErr_CheckSignals()
        for i in range(count):
            # Rounding keeps order, so the distance lies between those that the two bounds give.
            rest = squares[cluster] - 2 * centres.bound(cluster, i, 1) / size
            if first or not rest >= best[i]:
                if rest != squares[cluster] - 2 * centres.bound(cluster, i, -1) / size:
                    rest = squares[cluster] - 2 * affinity(centres, cluster, i) / size
                if first or rest < best[i]:
                    best[i], label[i] = rest, cluster
        first = False
    return rests, labels


cdef int refill(Table gram, Labelling clusters, int32_t[::1] members, const double[::1] costs,
                Py_ssize_t empty) except -1:
    """Give an empty cluster the row farthest from its centre, from a cluster with two distinct rows."""
    cdef int32_t[::1] can_spare = np.zeros(clusters.k, np.int32)
    cdef Py_ssize_t i, first, farthest = -1
    PyErr_CheckSignals()
    for i in range(gram.n):
        first = clusters.members(members[i])[0]
        can_spare[members[i]] |= gram.at(i, i) + gram.at(first, first) > 2 * gram.at(first, i)
    for i in range(gram.n):
        if can_spare[members[i]] and (farthest < 0 or costs[i] > costs[farthest]):
            farthest = i
    if farthest >= 0:
        members[farthest] = empty
    return 0
