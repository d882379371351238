"""Rousseeuw's silhouette: the twin of reference/silhouette.py.

Beyond the reference, accel/silhouette works out each distance once, for both of its rows and for every
labelling. It keeps each sum in two doubles, with a proved bound on the error. Where the bound leaves the last
bit in doubt, the plain loop adds that sum up again, so every total is the exact sum rounded once.
"""

from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, NAN

from twinclust.fast.engine.data.dense_rows cimport Table, own_table
from twinclust.fast.engine.data.kernels cimport magnitudes_for
from twinclust.fast.engine.data.labels cimport Labelling
from twinclust.fast.engine.exact.cluster_sums cimport ClusterSums, cluster_means, labelled_sums
from twinclust.fast.engine.exact.kernels cimport (
    Accumulator, accumulator_add, accumulator_round, empty_accumulator
)
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.metric.to_centres cimport all_distances
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances

from twinclust.contract.inputs import as_list
from twinclust.contract.labels import check_comparable, out_of_reach
from twinclust.fast.accel.silhouette import pair_sums
from twinclust.fast.sparse_space import sparse_space

cdef Py_ssize_t MOST_HELD = 1 << 22  # values of means, or distances to them, that are in memory at a time


def silhouette_samples(points: Any, labels: Any, metric: str = "euclidean") -> np.ndarray:
    """Each row's silhouette, from −1 (misplaced) to 1 (well placed). Noise is left out, and scores NaN."""
    return silhouettes(points, [labels], metric)[0]


def silhouettes(points: Any, labellings: Any, metric: str = "euclidean") -> list[np.ndarray]:
    """The silhouettes of the same rows under each of several labellings."""
    if not isinstance(labellings, np.ndarray) or not labellings.ndim:
        labellings = as_list(labellings, "labellings")
    if not len(labellings):
        return []
    if sparse := sparse_space(points, metric, takes_graph=False):
        return sparse_silhouettes(sparse, [MeanDistances(sparse, labels) for labels in labellings])
    cdef Space space = Space(points, metric)
    cdef Executor executor = Executor(<double>space.n * space.n * (space.d + 8))
    cdef MeanDistances means
    every = [MeanDistances(space, labels) for labels in labellings]
    route = pair_sums.plan(executor, space)
    if route != "compensated blocks":
        return [means.by_way_of_means() if route == "cluster means" else means.by_pairs() for means in every]
    originals, found = pair_sums.mean_distances(executor, space, every)
    for means, (means.own, means.other, doubtful) in zip(every, found):
        for i, cluster in doubtful:
            means.note(i, cluster, means.total_distance(i, cluster))
    return [means.widths()[originals] for means in every]


cdef list sparse_silhouettes(space, list every):
    cdef MeanDistances means
    if space.metric.is_quadratic:
        return [means.by_way_of_means() for means in every]
    for rows, distances in space.distance_blocks():
        for means in every:
            means.note_block(rows, distances)
    return [means.widths() for means in every]


cdef inline double width(double own, double other) noexcept:
    """Compare a row's mean distance to the rest of its cluster with that to the nearest other cluster."""
    cdef bint alone = own == INFINITY
    return 0 if alone or own == other else (other - own) / max(own, other)


cdef class MeanDistances(Labelling):
    """A labelling, with each row's mean distance to its `own` cluster and to the nearest `other` so far."""

    cdef Space space  # None if the rows are sparse
    cdef Table points
    cdef object metric
    cdef double[::1] own, other

    def __init__(self, space, labels):
        Labelling.__init__(self, labels, space.n)
        check_comparable(self.used())
        self.space = space if isinstance(space, Space) else None
        self.points, self.metric = space.points, space.metric
        self.own, self.other = np.full(space.n, INFINITY), np.full(space.n, INFINITY)
        cdef Py_ssize_t rows = self.starts[self.k]
        count_distances(rows * (self.used() if space.metric.is_quadratic else rows), 0, 0)

    cdef by_pairs(self):
        """The plain loop."""
        cdef Py_ssize_t cluster, i
        for cluster in range(self.k):
            if self.size(cluster):
                for i in range(self.n):
                    if self.labels[i] >= 0:
                        self.note(i, cluster, self.total_distance(i, cluster))
        count_distances(0, 0, <Py_ssize_t>self.starts[self.k] * self.starts[self.k])
        return self.widths()

    cdef double total_distance(self, Py_ssize_t i, Py_ssize_t cluster) except? -1:
        """From row i, the exact sum of the distances to a cluster's members."""
        cdef Accumulator total = empty_accumulator()
        cdef Py_ssize_t member
        cdef double distance
        PyErr_CheckSignals()
        for member in range(self.size(cluster)):
            distance = self.space.distance(i, self.member(cluster, member))
            if distance == INFINITY:
                return INFINITY
            accumulator_add(&total, distance)
        return accumulator_round(total)

    cdef note_block(self, const Py_ssize_t[::1] rows, distances):
        """Take in some rows' distances to every row. With a column for each, they add up as clusters do."""
        cdef Table columns = own_table(np.ascontiguousarray(distances.T))
        cdef Executor executor = Executor(distances.size)
        columns.magnitudes = magnitudes_for(executor.target).scan(&columns.rows, 0, columns.n)
        columns.checked = True  # a distance may be larger than a value is allowed to be
        cdef ClusterSums sums = labelled_sums(executor, columns, self.array, self.k)
        cdef Py_ssize_t cluster, i
        for cluster in range(self.k):
            for i in range(len(rows) if self.size(cluster) else 0):
                self.note(rows[i], cluster, sums.total(cluster, i))

    cdef by_way_of_means(self):
        """A distance that is a square adds up by way of the mean: Σ d(x, y) = m·d(x, μ) + Σ d(y, μ)."""
        cdef Executor executor = Executor(<double>self.n * self.k * self.points.d)
        clusters = np.unique(self.array[self.array >= 0]).astype(np.intp)
        batch = max(1, MOST_HELD // max(self.n, self.points.d))
        for first in range(0, len(clusters), batch):
            some = clusters[first : first + batch]
            places = np.full(self.k + 1, -1, np.int32)  # in the batch; the last is for noise
            places[some] = np.arange(len(some))
            means = own_table(cluster_means(executor, self.points, places[self.array], len(some)))
            squares = all_distances(executor, self.points, means)
            if self.metric.finish == "half":
                squares /= 2
            self.note_squares(some, squares)
        count_distances(0, 0, self.n * len(clusters))
        return self.widths()

    cdef note_squares(self, const Py_ssize_t[::1] clusters, const double[:, ::1] squares):
        cdef double[::1] scatters = np.empty(len(clusters))
        cdef Accumulator scatter
        cdef Py_ssize_t i, c
        for c in range(len(clusters)):
            scatter = empty_accumulator()
            for i in range(self.size(clusters[c])):
                accumulator_add(&scatter, squares[self.member(clusters[c], i), c])
            scatters[c] = accumulator_round(scatter)
        for i in range(self.n):
            for c in range(len(clusters)):
                self.note(i, clusters[c], self.size(clusters[c]) * squares[i, c] + scatters[c])

    cdef inline void note(self, Py_ssize_t i, Py_ssize_t cluster, double total) noexcept:
        """Take in row i's total distance to a cluster. −∞ marks a row that is out of another's reach."""
        if total == INFINITY:
            self.other[i] = -INFINITY
        elif self.labels[i] != cluster:
            self.other[i] = min(self.other[i], total / self.size(cluster))
        elif self.size(cluster) > 1:
            self.own[i] = total / (self.size(cluster) - 1)

    cdef widths(self):
        cdef double[::1] widths = np.empty(self.n)
        cdef Py_ssize_t i, j
        for i in range(self.n):
            if self.other[i] < 0:
                for j in range(self.n):
                    if self.labels[j] >= 0 and self.space.distance(i, j) == INFINITY:
                        raise out_of_reach(i, j)
            widths[i] = NAN if self.labels[i] < 0 else width(self.own[i], self.other[i])
        return widths.base
