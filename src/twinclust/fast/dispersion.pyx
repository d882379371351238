"""Calinski and Harabasz's score, and Davies and Bouldin's: the twin of reference/dispersion.py.

The engine finds the centroids, and each row's distance to its own. Means and sums over the rows are exact
until rounded once, so their order changes no bit.
"""

from math import fsum
from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport Table, Weights, as_table, own_table
from twinclust.fast.engine.data.labels cimport Labelling
from twinclust.fast.engine.exact.cluster_sums cimport cluster_means
from twinclust.fast.engine.exact.kernels cimport (
    Accumulator, accumulator_add, accumulator_round, empty_accumulator
)
from twinclust.fast.engine.metric.to_centres cimport labelled_distances
from twinclust.fast.engine.runtime.executor cimport Executor

from twinclust.contract.labels import NOISE, check_scorable


def calinski_harabasz(points: Any, labels: Any) -> float:
    """The variance between the clusters over the variance within them. Higher is better."""
    cdef Clusters clusters = Clusters(points, labels)
    cdef Py_ssize_t n = clusters.sizes.sum(), k = len(clusters.sizes), c
    cdef Table centre = clusters.centre()
    between = fsum([clusters.sizes[c] * squared_distance(clusters.centroids, c, centre, 0) for c in range(k)])
    within = fsum(clusters.scatters(squared=True))
    if within == 0:
        return INFINITY if between else 0.0
    return (between / (k - 1)) / (within / (n - k))


def davies_bouldin(points: Any, labels: Any) -> float:
    """The mean similarity of each cluster to the one most like it. Lower is better, and 0 is the least."""
    cdef Clusters clusters = Clusters(points, labels)
    cdef Py_ssize_t k = len(clusters.sizes), a, b
    cdef double[::1] radii = clusters.scatters(squared=False) / clusters.sizes, highest = np.zeros(k)
    cdef double distance, similarity
    for a in range(k):
        for b in range(a):
            distance = sqrt(squared_distance(clusters.centroids, a, clusters.centroids, b))
            similarity = (radii[a] + radii[b]) / distance if distance else INFINITY
            highest[a], highest[b] = max(highest[a], similarity), max(highest[b], similarity)
        PyErr_CheckSignals()
    return fsum(highest.base) / k


cdef class Clusters:
    """The rows of each cluster, and its centroid. Noise is left out, and unused labels are closed up."""

    cdef Table points, centroids
    cdef Labelling labelling
    cdef object sizes
    cdef Executor executor

    def __init__(self, points, labels):
        self.points = as_table(points, "points")
        self.points.check()
        self.labelling = Labelling(labels, self.points.n)
        sizes = np.array([self.labelling.size(c) for c in range(self.labelling.k)])
        self.sizes = sizes[sizes > 0]
        check_scorable(len(self.sizes), self.sizes.sum())
        if not sizes.all():
            numbers = np.append(np.cumsum(sizes > 0) - 1, NOISE)
            self.labelling = Labelling(numbers[self.labelling.array], self.points.n)
        self.executor = Executor(<double>self.points.n * self.points.d)
        means = cluster_means(self.executor, self.points, self.labelling.array, len(self.sizes))
        self.centroids = own_table(means)

    cdef Table centre(self):
        """The mean of the centroids, each weighted by its cluster's size."""
        k = len(self.sizes)
        together, weights = np.zeros(k, np.int32), Weights(self.sizes, k)
        return own_table(cluster_means(self.executor, self.centroids, together, 1, weights))

    cdef scatters(self, bint squared):
        """For each cluster, the sum of its rows' distances to its centroid, or of their squares."""
        cdef const int32_t[::1] labels = np.maximum(self.labelling.array, 0)  # noise is never added up
        cdef double[::1] squares = labelled_distances(self.executor, self.points, self.centroids, &labels[0])
        cdef double[::1] totals = np.empty(self.labelling.k)
        cdef Py_ssize_t row, c, member
        cdef Accumulator total
        for c in range(self.labelling.k):
            total = empty_accumulator()
            for member in range(self.labelling.size(c)):
                row = self.labelling.member(c, member)
                accumulator_add(&total, squares[row] if squared else sqrt(squares[row]))
            totals[c] = accumulator_round(total)
        return totals.base


cdef inline double squared_distance(Table a, Py_ssize_t i, Table b, Py_ssize_t j) noexcept nogil:
    """That of distance.pxd, for tables, whose rows may be float32."""
    cdef double total = 0, difference
    cdef Py_ssize_t column
    for column in range(a.d):
        difference = a.at(i, column) - b.at(j, column)
        total += difference * difference
    return total
