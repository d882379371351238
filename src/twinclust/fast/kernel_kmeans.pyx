"""Kernel k-means: the twin of reference/kernel_kmeans.py.

Beyond the reference, accel/kernel_kmeans keeps bounds on each affinity from one iteration to the next, adding
and subtracting only the rows that changed cluster. Wherever the bounds could give two answers, the plain loop
adds the sum up again, so every number used is the reference's.
"""

from math import fsum
from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from twinclust.fast.distance cimport prepare
from twinclust.fast.engine.data.dense_rows cimport Table, Weights
from twinclust.fast.engine.data.labels cimport Labelling
from twinclust.fast.engine.exact.accumulator cimport rounded
from twinclust.fast.engine.exact.kernels cimport Accumulator, accumulator_add, empty_accumulator

from twinclust.contract import inputs
from twinclust.contract.kernel_kmeans import GRAM, KernelPartition, as_squares, check_gram, check_started
from twinclust.contract.labels import NOISE
from twinclust.fast.accel.kernel_kmeans.cluster_affinity import AffinityBounds


def kernel_kmeans(gram: Any, members: Any, weights: Any = None, max_iter: int = 300) -> KernelPartition:
    """Cluster by a kernel matrix. Each centre starts as the mean of its `members`; −1 is in no cluster."""
    inputs.check_count("max_iter", max_iter, least=0)
    cdef Table matrix = prepare(gram, "euclidean", GRAM)
    check_gram(matrix.n, matrix.d)
    cdef Centres centres = Centres(matrix, members, weights)
    cdef Py_ssize_t k = centres.clusters.k, iterations = 0, cluster
    cdef Labelling clusters
    diagonal = matrix.array.diagonal().astype(np.float64)
    while True:
        squares = np.array([centres.squared_length(cluster) for cluster in range(k)])
        rests, labels = centres.nearest(squares)
        costs = np.maximum(0.0, diagonal + rests)
        members = with_weight(labels, centres.weights)
        if (members == centres.clusters.array).all() or iterations == max_iter:
            inertia = fsum(
                (costs if centres.weights.array is None else centres.weights.array * costs).tolist()
            )
            return KernelPartition(labels, inertia, iterations, centres.clusters.array, squares)
        iterations += 1
        clusters = Labelling(members, matrix.n, k)
        for cluster in range(k):
            if not clusters.size(cluster):
                refill(matrix, members, costs, cluster)
        centres.move_to(clusters if clusters.used() == k else Labelling(members, matrix.n, k))


def nearest_kernel_centres(gram: Any, members: Any, squares: Any, weights: Any = None) -> np.ndarray:
    """Each new row's nearest centre. The matrix has a row for each fitted row, a column for each new one."""
    cdef Centres centres = Centres(prepare(gram, "euclidean", GRAM), members, weights)
    return centres.nearest(np.array(as_squares(squares, centres.clusters.k)))[1]


cdef with_weight(labels, Weights weights):
    """A row of no weight is a member of no cluster."""
    return labels if weights.array is None else np.where(weights.array > 0, labels, np.int32(NOISE))


cdef class Centres:
    """Centres that have no coordinates: each is the mean of its cluster's members."""

    cdef Table gram
    cdef Weights weights
    cdef Labelling clusters
    cdef object bounds
    cdef const double[:, ::1] least, most  # of each affinity

    def __init__(self, Table gram, members, weights):
        cdef Labelling clusters = Labelling(members, gram.n)
        self.gram, self.weights = gram, Weights(weights, gram.n)
        if self.weights.array is not None:
            clusters = Labelling(with_weight(clusters.array, self.weights), gram.n, clusters.k)
        check_started(clusters.used())
        self.bounds = AffinityBounds(gram, self.weights, clusters.k)
        self.least, self.most = self.bounds.least, self.bounds.most
        self.move_to(clusters)

    cdef move_to(self, Labelling clusters):
        self.clusters = clusters
        self.bounds.move_to(clusters.array)

    cdef double size_of(self, Py_ssize_t cluster) except? -1:
        """A cluster's weight."""
        cdef Accumulator total = empty_accumulator()
        cdef Py_ssize_t member
        if self.weights.array is None:
            return self.clusters.size(cluster)
        for member in range(self.clusters.size(cluster)):
            accumulator_add(&total, self.weights.at(self.clusters.member(cluster, member)))
        return rounded(&total)

    cdef double affinity(self, Py_ssize_t cluster, Py_ssize_t i) except? -1:
        """Σ weight × K(c, x), over a cluster's rows c: the plain loop."""
        cdef Accumulator total = empty_accumulator()
        cdef Py_ssize_t member, row
        PyErr_CheckSignals()
        for member in range(self.clusters.size(cluster)):
            row = self.clusters.member(cluster, member)
            accumulator_add(&total, self.weights.at(row) * self.gram.at(row, i))
        return rounded(&total)

    cdef double squared_length(self, Py_ssize_t cluster) except? -1:
        """Mean K(c, c′). An empty cluster has no centre."""
        cdef Accumulator total = empty_accumulator()
        cdef Py_ssize_t member, i
        cdef double size = self.size_of(cluster), affinity
        for member in range(self.clusters.size(cluster)):
            i = self.clusters.member(cluster, member)
            affinity = self.least[cluster, i]
            if affinity != self.most[cluster, i]:
                affinity = self.affinity(cluster, i)
            accumulator_add(&total, self.weights.at(i) * (affinity / size))
        return rounded(&total) / size if size else INFINITY

    cdef tuple nearest(self, const double[::1] squares):
        """Each row's least squared distance but for K(x, x), which is the same for all, and whose it is."""
        cdef double[::1] rests = np.full(self.gram.d, INFINITY)
        cdef int32_t[::1] labels = np.full(self.gram.d, NOISE, np.int32)
        cdef Py_ssize_t cluster, i
        cdef double size, rest
        for cluster in range(self.clusters.k):
            size = self.size_of(cluster)
            if size:
                for i in range(self.gram.d):
                    # Rounding keeps order, so the distance lies between those that the two bounds give.
                    rest = squares[cluster] - 2 * self.most[cluster, i] / size
                    if rest >= rests[i] and labels[i] >= 0:
                        continue
                    if rest != squares[cluster] - 2 * self.least[cluster, i] / size:
                        rest = squares[cluster] - 2 * self.affinity(cluster, i) / size
                    if rest < rests[i] or labels[i] < 0:
                        rests[i], labels[i] = rest, cluster
        return rests.base, labels.base


cdef int refill(Table gram, members, const double[::1] costs, Py_ssize_t empty) except -1:
    """Give an empty cluster the row farthest from its centre, from a cluster with two distinct rows."""
    cdef Labelling clusters = Labelling(members, gram.n)
    cdef int32_t[::1] can_spare = np.zeros(clusters.k, np.int32)
    cdef Py_ssize_t cluster, member, i, first, farthest = -1
    PyErr_CheckSignals()
    for cluster in range(clusters.k):
        for member in range(clusters.size(cluster)):
            first, i = clusters.member(cluster, 0), clusters.member(cluster, member)
            can_spare[cluster] |= gram.at(i, i) + gram.at(first, first) > 2 * gram.at(first, i)
    for i in range(gram.n):
        cluster = clusters.labels[i]
        if cluster >= 0 and can_spare[cluster] and (farthest < 0 or costs[i] > costs[farthest]):
            farthest = i
    if farthest >= 0:
        members[farthest] = empty
    return 0
