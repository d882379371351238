"""Rousseeuw's silhouette: the twin of reference/silhouette.py.

Beyond the reference: one `Sweep` works out each distance once, for both of its rows and for every
labelling, and counts identical rows without visiting them. It carries each sum in two doubles, with a
proved bound on the error. Where the bound leaves the last bit in doubt, the plain loop adds that sum up
again, so every total is the exact sum rounded once, as in the reference.
"""

from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, NAN, isnan
from libc.stdint cimport int32_t

from twinclust.fast.accel.silhouette.pair_sums cimport SIDE, Carried, Sweep
from twinclust.fast.engine.data.dense_rows cimport Table, Weights, own_table
from twinclust.fast.engine.data.labels cimport Labelling
from twinclust.fast.engine.exact.accumulator cimport rounded
from twinclust.fast.engine.exact.cluster_sums cimport ClusterSums
from twinclust.fast.engine.exact.kernels cimport Accumulator, accumulator_add, empty_accumulator
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.metric.to_centres cimport all_distances
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances

from twinclust.contract.inputs import as_list
from twinclust.contract.labels import check_comparable, out_of_reach

# A cluster whose ordinary sum puts it this much further than another cannot be the nearest.
cdef double CLEARLY = 1 + 2.0**-19, UNDERFLOW = 1e-300
# Distances from rows to centres that are held at a time.
cdef Py_ssize_t MOST_HELD = 1 << 22


def silhouette_samples(points: Any, labels: Any, metric: str = "euclidean") -> np.ndarray:
    """Each row's silhouette, from −1 (misplaced) to 1 (well placed). Noise is left out, and scores NaN."""
    return silhouettes(points, [labels], metric)[0]


cdef inline double width(double own, double other) noexcept:
    """Compare a row's mean distance to the rest of its cluster with that to the nearest other cluster."""
    cdef bint alone = own == INFINITY
    return 0 if alone or own == other else (other - own) / max(own, other)


cdef class Means(Labelling):
    """A labelling, with each row's mean distance to its `own` cluster and to the nearest `other` so far."""

    cdef Space space
    cdef double[::1] own, other
    cdef Py_ssize_t stranded  # the first row that is infinitely far from another

    def __init__(self, Space space, labels):
        Labelling.__init__(self, labels, space.n)
        check_comparable(self.used())
        self.space, self.stranded = space, space.n
        self.own, self.other = np.full(space.n, INFINITY), np.full(space.n, INFINITY)

    cdef inline void note(self, Py_ssize_t i, Py_ssize_t cluster, double total) noexcept:
        """Take in row i's total distance to a cluster."""
        if total == INFINITY:
            self.stranded = min(self.stranded, i)
        elif self.labels[i] != cluster:
            self.other[i] = min(self.other[i], total / self.size(cluster))
        elif self.size(cluster) > 1:
            self.own[i] = total / (self.size(cluster) - 1)

    cdef widths(self):
        cdef Py_ssize_t i = self.stranded, j
        if i < self.n:
            for j in range(self.n):
                if self.labels[j] >= 0 and self.space.distance(i, j) == INFINITY:
                    raise out_of_reach(i, j)
        result = np.empty(self.n)
        cdef double* values = <double*>data_ptr(result)
        for i in range(self.n):
            values[i] = NAN if self.labels[i] < 0 else width(self.own[i], self.other[i])
        return result


cdef double total_distance(Means means, Py_ssize_t i, Py_ssize_t cluster) except? -1:
    """From row i, the sum of the distances to a cluster's members."""
    cdef Accumulator total = empty_accumulator()
    cdef Py_ssize_t member
    cdef double distance
    PyErr_CheckSignals()
    for member in range(means.size(cluster)):
        distance = means.space.distance(i, means.members(cluster)[member])
        if distance == INFINITY:
            return INFINITY
        accumulator_add(&total, distance)
    return rounded(&total)


cdef int total_distances(Executor executor, Means means) except -1:
    """The plain loop."""
    cdef Py_ssize_t cluster, i
    for cluster in range(means.k):
        if means.size(cluster):
            for i in range(means.n):
                if means.labels[i] >= 0:
                    means.note(i, cluster, total_distance(means, i, cluster))
    return count_distances(0, 0, <Py_ssize_t>means.starts[means.k] * means.starts[means.k])


cdef centres_of(Executor executor, Means means, const Py_ssize_t[::1] clusters):
    cdef Table points = means.space.points
    cdef ClusterSums sums = ClusterSums(executor, points, Weights(None, means.n), means.k)
    cdef int32_t[::1] rows = np.flatnonzero(means.array >= 0).astype(np.int32)
    cdef int32_t[::1] was = np.full(len(rows), -1, np.int32)
    sums.move_all(&rows[0], &was[0], len(rows), means.labels, 0)
    sums.refresh()
    return np.asarray(<double[: means.k, : points.d]>sums.means)[clusters]


cdef int total_cosines(Executor executor, Means means) except -1:
    """Cosine distance is a square, so it adds up by way of the mean: Σ d(x, y) = m·d(x, μ) + Σ d(y, μ)."""
    cdef Py_ssize_t batch = max(1, MOST_HELD // means.n), first, place, i
    cdef const Py_ssize_t[::1] clusters = np.unique(means.array[means.array >= 0]).astype(np.intp)
    cdef double[::1] scatters = np.empty(len(clusters))
    cdef double[:, ::1] squares
    cdef double size
    cdef Accumulator scatter
    centres = centres_of(executor, means, clusters)
    for first in range(0, len(clusters), batch):
        squares = all_distances(executor, means.space.points, own_table(centres[first : first + batch]))
        for place in range(squares.shape[1]):
            scatter = empty_accumulator()
            for i in range(means.size(clusters[first + place])):
                accumulator_add(&scatter, squares[means.members(clusters[first + place])[i], place] / 2)
            scatters[place] = rounded(&scatter)
        for i in range(means.n):
            for place in range(squares.shape[1]):
                size = means.size(clusters[first + place])
                means.note(i, clusters[first + place], size * (squares[i, place] / 2) + scatters[place])
    return count_distances(0, 0, means.n * len(clusters))


cdef int read_block(Sweep sweep, Py_ssize_t block, Means means, Py_ssize_t offset) except -1:
    """Note the exact totals of a block's rows, for their own clusters and any that may be the nearest."""
    cdef const int32_t* rows = sweep.blocks.order + block * SIDE
    cdef const Carried* sums = sweep.sums(block) + offset
    cdef Py_ssize_t count = min(<Py_ssize_t>SIDE, sweep.blocks.n - block * SIDE), cluster, lane
    cdef double nearest[SIDE]
    cdef int32_t labels[SIDE]
    cdef double size, total
    for lane in range(count):
        nearest[lane], labels[lane] = INFINITY, means.labels[rows[lane]]
    for cluster in range(means.k):
        size = means.size(cluster)
        for lane in range(count if size else 0):
            if sums[cluster].high[lane] < nearest[lane] * size and labels[lane] != cluster:
                nearest[lane] = sums[cluster].high[lane] / size
    for cluster in range(means.k):
        size = means.size(cluster)
        for lane in range(count if size else 0):
            total = sums[cluster].high[lane]
            if (nearest[lane] * CLEARLY + UNDERFLOW) * size < total < INFINITY and labels[lane] != cluster:
                continue
            if labels[lane] >= 0:
                if total < INFINITY:
                    total = sweep.total(sums + cluster, lane, means.size(cluster))
                if isnan(total):
                    total = total_distance(means, rows[lane], cluster)
                means.note(rows[lane], cluster, total)
    return 0


cdef swept_widths(Executor executor, Space space, list labellings):
    cdef Sweep sweep = Sweep(executor, space, labellings)
    cdef Py_ssize_t first, block
    cdef Means means
    for first in range(0, sweep.block_count, sweep.band_size):
        sweep.sum_band(first)
        for block in range(first, sweep.last):
            for means, offset in zip(labellings, sweep.offsets):
                read_block(sweep, block, means, offset)
    return [means.widths()[sweep.originals] for means in labellings]


def silhouettes(points: Any, labellings: Any, metric: str = "euclidean") -> list[np.ndarray]:
    """The silhouettes of the same rows under each of several labellings."""
    if not isinstance(labellings, np.ndarray) or not labellings.ndim:
        labellings = as_list(labellings, "labellings")
    if not len(labellings):
        return []
    cdef Space space = Space(points, metric)
    cdef list all_means = [Means(space, labels) for labels in labellings]
    cdef Executor executor = Executor(<double>space.n * space.n * (space.d + 8))
    cdef Means means
    for means in all_means:
        rows = <object>means.starts[means.k]
        count_distances(rows * (means.used() if space.metric.name == "cosine" else rows), 0, 0)
    if not executor.plain and space.metric.name != "cosine":
        return swept_widths(executor, space, all_means)
    for means in all_means:
        if space.metric.name == "cosine":
            total_cosines(Executor(<double>space.n * means.k * space.d), means)
        else:
            total_distances(executor, means)
    return [means.widths() for means in all_means]
