"""Kernel k-means: the twin of reference/kernel_kmeans.py.

Beyond the reference: `Affinities` keeps each row's affinity to each cluster from one iteration to the next,
and adds and subtracts only the rows that changed cluster. It carries the sums in two doubles with a running
bound on their error. Wherever that bound could change a bit, the plain loop adds the sum up again, so every
number used is the reference's.
"""

from math import fsum
from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from twinclust.fast.accel.kernel_kmeans.cluster_affinity cimport Affinities
from twinclust.fast.distance cimport prepare
from twinclust.fast.engine.data.dense_rows cimport Table, Weights
from twinclust.fast.engine.data.labels cimport Labelling
from twinclust.fast.engine.exact.accumulator cimport rounded
from twinclust.fast.engine.exact.kernels cimport Accumulator, accumulator_add, empty_accumulator

from twinclust.contract import inputs
from twinclust.contract.kernel_kmeans import GRAM, KernelPartition, as_squares, check_gram, check_started
from twinclust.contract.labels import NOISE


def kernel_kmeans(gram: Any, members: Any, weights: Any = None, max_iter: int = 300) -> KernelPartition:
    """Cluster by a kernel matrix. Each centre starts as the mean of its `members`; −1 is in no cluster."""
    inputs.check_count("max_iter", max_iter, least=0)
    cdef Table matrix = prepare(gram, "euclidean", GRAM)
    check_gram(matrix.n, matrix.d)
    cdef Affinities centres = start(matrix, members, weights)
    cdef Py_ssize_t k = centres.clusters.k, iterations = 0, cluster
    cdef Labelling clusters
    diagonal = matrix.array.diagonal().astype(np.float64)
    while True:
        squares = np.array([squared_length(centres, cluster) for cluster in range(k)])
        rests, labels = nearest_centres(centres, squares)
        costs = np.maximum(0.0, diagonal + rests)
        members = with_weight(labels, centres.weights)
        if (members == centres.clusters.array).all() or iterations == max_iter:
            inertia = fsum((centres.weights.array * costs if centres.weights.values else costs).tolist())
            return KernelPartition(labels, inertia, iterations, centres.clusters.array, squares)
        iterations += 1
        clusters = Labelling(members, matrix.n, k)
        for cluster in range(k):
            if not clusters.size(cluster):
                refill(matrix, members, costs, cluster)
        centres.move_to(clusters if clusters.used() == k else Labelling(members, matrix.n, k))


def nearest_kernel_centres(gram: Any, members: Any, squares: Any, weights: Any = None) -> np.ndarray:
    """Each new row's nearest centre. The matrix has a row for each fitted row, a column for each new one."""
    cdef Affinities centres = start(prepare(gram, "euclidean", GRAM), members, weights)
    return nearest_centres(centres, np.array(as_squares(squares, centres.clusters.k)))[1]


cdef Affinities start(Table gram, members, weights):
    """Check the members and the weights."""
    cdef Labelling clusters = Labelling(members, gram.n)
    cdef Weights row_weights = Weights(weights, gram.n)
    if row_weights.values:
        clusters = Labelling(with_weight(clusters.array, row_weights), gram.n, clusters.k)
    check_started(clusters.used())
    return Affinities(gram, row_weights, clusters)


cdef with_weight(labels, Weights weights):
    """A row of no weight is a member of no cluster."""
    return np.where(weights.array > 0, labels, np.int32(NOISE)) if weights.values else labels


cdef double size_of(Affinities centres, Py_ssize_t cluster) except? -1:
    """A cluster's weight."""
    cdef Accumulator total = empty_accumulator()
    cdef Py_ssize_t member
    if not centres.weights.values:
        return centres.clusters.size(cluster)
    for member in range(centres.clusters.size(cluster)):
        accumulator_add(&total, centres.weights.at(centres.clusters.members(cluster)[member]))
    return rounded(&total)


cdef double affinity(Affinities centres, Py_ssize_t cluster, Py_ssize_t i) except? -1:
    """Σ weight × K(c, x), over a cluster's rows c: the plain loop."""
    cdef Accumulator total = empty_accumulator()
    cdef Py_ssize_t member, row
    PyErr_CheckSignals()
    for member in range(centres.clusters.size(cluster)):
        row = centres.clusters.members(cluster)[member]
        accumulator_add(&total, centres.weights.at(row) * centres.gram.at(row, i))
    return rounded(&total)


cdef double squared_length(Affinities centres, Py_ssize_t cluster) except? -1:
    """Mean K(c, c′). An empty cluster has no centre."""
    cdef Accumulator total = empty_accumulator()
    cdef Py_ssize_t member, i
    cdef double size = size_of(centres, cluster), its_affinity
    for member in range(centres.clusters.size(cluster)):
        i = centres.clusters.members(cluster)[member]
        its_affinity = centres.bound(cluster, i, -1)
        if its_affinity != centres.bound(cluster, i, 1):
            its_affinity = affinity(centres, cluster, i)
        accumulator_add(&total, centres.weights.at(i) * (its_affinity / size))
    return rounded(&total) / size if size else INFINITY


cdef tuple nearest_centres(Affinities centres, const double[::1] squares):
    """Each row's least squared distance but for K(x, x), which is the same for all, and whose it is."""
    cdef Py_ssize_t count = centres.gram.d, cluster, i
    rests, labels = np.full(count, INFINITY), np.empty(count, np.int32)
    cdef double[::1] best = rests
    cdef int32_t[::1] label = labels
    cdef double size, rest
    cdef bint first = True
    for cluster in range(centres.clusters.k):
        size = size_of(centres, cluster)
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


cdef int refill(Table gram, members, const double[::1] costs, Py_ssize_t empty) except -1:
    """Give an empty cluster the row farthest from its centre, from a cluster with two distinct rows."""
    cdef Labelling clusters = Labelling(members, gram.n)
    cdef int32_t[::1] can_spare = np.zeros(clusters.k, np.int32)
    cdef Py_ssize_t cluster, member, i, first, farthest = -1
    PyErr_CheckSignals()
    for cluster in range(clusters.k):
        for member in range(clusters.size(cluster)):
            first, i = clusters.members(cluster)[0], clusters.members(cluster)[member]
            can_spare[cluster] |= gram.at(i, i) + gram.at(first, first) > 2 * gram.at(first, i)
    for i in range(gram.n):
        cluster = clusters.labels[i]
        if cluster >= 0 and can_spare[cluster] and (farthest < 0 or costs[i] > costs[farthest]):
            farthest = i
    if farthest >= 0:
        members[farthest] = empty
    return 0
