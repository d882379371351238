"""Each cluster's exact sums (cext/exact/cluster_sums.h), kept up as rows come and go, and its exact mean.

Each thread has its own sums. `refresh` merges them into the first thread's, for the clusters touched.
Chunks of one table cut their values into the same limbs, so plain addition merges their sums exactly too.
"""

from collections import namedtuple
from fractions import Fraction

import numpy as np

from libc.math cimport ilogb, isnan, ldexp
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from twinclust.fast.engine.data.dense_rows cimport Table, Weights
from twinclust.fast.engine.data.kernels cimport Magnitudes
from twinclust.fast.engine.data.sparse_rows cimport SparseRows, SparseTable
from twinclust.fast.engine.exact.kernels cimport (
    WEIGHT_SCALE, Accumulator, LimbLayout, accumulator_add, accumulator_round, cluster_size, cluster_sums_for,
    empty_accumulator, limb_size, weight_column
)
from twinclust.fast.engine.runtime.arena cimport Arena, PerThread, thread_local
from twinclust.fast.engine.runtime.executor cimport Executor

# What sets a table's limbs: its row count, and that every term is under 2^top and a multiple of 2^bottom.
Whole = namedtuple("Whole", "rows top bottom", module=__name__)


cdef void refresh_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Py_ssize_t cluster
    for cluster in range(start, stop):
        (<ClusterSums>context).refresh_cluster(cluster)


def measure_whole(Table points not None, Weights weights not None) -> Whole:
    points.check()
    cdef Magnitudes values = points.magnitudes, factors = weights.magnitudes
    cdef int top = ilogb(values.largest or 1) + 1
    cdef int fraction_bits = 23 if points.rows.is_float32 else 52
    cdef int bottom = max(ilogb(values.smallest or 1) - fraction_bits, -1074)
    if weights.values:  # the terms are weight × value, and the weight itself
        top = max(top, 1) + ilogb((factors.largest or 1) * WEIGHT_SCALE) + 1
        bottom = min(bottom, 0) + ilogb((factors.smallest or 1) * WEIGHT_SCALE) - 52
    return Whole(points.n, top, bottom)


def as_part(Table points not None, whole: Whole) -> Table:
    """Mark these rows as one chunk of a greater table."""
    points.whole = whole
    return points


cdef ClusterSums new_cluster_sums(Executor executor, Table points, Weights weights, Py_ssize_t k):
    """Empty sums for rows of either type."""
    if isinstance(points, SparseTable):
        return SparseClusterSums(executor, points, weights, k, 1)
    return ClusterSums(executor, points, weights, k)


cdef ClusterSums labelled_sums(Executor executor, Table points, const int32_t[::1] labels, int k,
                               Weights weights=None):
    """The sums and means of k clusters. A row labelled −1 is in none."""
    cdef ClusterSums sums = new_cluster_sums(executor, points, weights or Weights(None, points.n), k)
    cdef int32_t[::1] rows = np.arange(points.n, dtype=np.int32), old_labels = np.full(points.n, -1, np.int32)
    sums.move_all(&rows[0], &old_labels[0], points.n, &labels[0], 0)
    sums.refresh()
    return sums


cdef cluster_means(Executor executor, Table points, const int32_t[::1] labels, int k, Weights weights=None):
    """The exact means of k clusters; zeros for an empty one."""
    cdef ClusterSums sums = labelled_sums(executor, points, labels, k, weights)
    return np.array(<double[:k, : points.d]>sums.means)


cdef class ClusterSums:
    def __init__(self, Executor executor, Table points, Weights weights, Py_ssize_t k, int workers=0):
        self.executor, self.points, self.weights = executor, points, weights
        self.workers = workers or executor.threads
        self.kernels = cluster_sums_for(executor.target)
        # Enough limbs for every bit of every term: 2 or 3 for ordinary data, dozens for the widest range.
        cdef Py_ssize_t rows
        cdef int top, bottom
        rows, top, bottom = points.whole or measure_whole(points, weights)
        # Between merges a limb takes at most 4 terms a row: two parts of a product, in and out.
        cdef int bits = min(50, 53 - (ilogb(4.0 * rows) + 1))
        cdef int limbs = (top - bottom + bits - 1) // bits
        cdef double* rounders = <double*>executor.arena.alloc(limbs * sizeof(double))
        cdef int limb
        for limb in range(limbs):
            rounders[limb] = ldexp(1.5, 52 + top - (limb + 1) * bits)
        self.layout = LimbLayout(points.d, limbs, rounders, weights.values)
        self.make_room(k)

    cdef int make_room(self, Py_ssize_t k) except -1:
        """Allow for k clusters, keeping the sums so far, which must have been refreshed."""
        if k <= self.k:
            return 0
        k = max(k, 2 * self.k)  # growing copies all the sums, so do it seldom
        cdef Py_ssize_t size = cluster_size(&self.layout) * sizeof(double), d = self.points.d
        cdef Arena arena = Arena(self.workers)
        cdef PerThread sums = arena.per_thread(k * size), touched = arena.per_thread(k)
        cdef double* means = <double*>arena.alloc(k * d * sizeof(double))
        self.unsure = <char*>arena.alloc(k)
        if self.k:
            memcpy(sums.start, self.sums.start, self.k * size)
            memcpy(means, self.means, self.k * d * sizeof(double))
        self.arena, self.sums, self.touched, self.means, self.k = arena, sums, touched, means, k
        return 0

    cdef Py_ssize_t move_all(self, int32_t* rows, int32_t* old, Py_ssize_t count, const int32_t* labels,
                             int worker) noexcept nogil:
        """Move those of the rows whose label is no longer their `old` one, and return their number."""
        return self.kernels.move(&self.layout, &self.points.rows, rows, old, count, labels,
                                 self.cluster(0, worker), <char*>thread_local(self.touched, worker))

    cdef double* cluster(self, Py_ssize_t cluster, int worker) noexcept nogil:
        return <double*>thread_local(self.sums, worker) + cluster * cluster_size(&self.layout)

    cdef bint is_empty(self, Py_ssize_t cluster) noexcept nogil:
        """Rows take out the very limbs they put in, so a cluster with no weight has only zeros."""
        cdef const double* weight = self.cluster(cluster, 0) + weight_column(&self.layout)
        cdef Py_ssize_t limb
        for limb in range(self.layout.limbs):
            if weight[limb * limb_size(&self.layout)]:
                return False
        return True

    cdef void refresh_cluster(self, Py_ssize_t cluster) noexcept nogil:
        cdef bint changed = False
        cdef char* touched
        cdef int worker
        for worker in range(self.workers):
            touched = <char*>thread_local(self.touched, worker) + cluster
            if touched[0] and worker:
                self.kernels.merge(&self.layout, self.cluster(cluster, 0), self.cluster(cluster, worker))
            changed |= touched[0]
            touched[0] = False
        if changed and not self.is_empty(cluster):
            self.unsure[cluster] = self.kernels.mean(
                &self.layout, self.cluster(cluster, 0), self.means + cluster * self.layout.columns
            )

    cdef int refresh(self) except -1:
        """Bring `is_empty` and `mean` up to date."""
        self.executor.parallel_for(refresh_shard, <void*>self, self.k, 20 + 2 * self.layout.columns, 1)
        cdef Py_ssize_t cluster, column
        cdef double* mean
        for cluster in range(self.k):
            if self.unsure[cluster] and not self.is_empty(cluster):
                mean = self.means + cluster * self.layout.columns
                weight = self.exact_value(cluster, weight_column(&self.layout))
                for column in range(self.layout.columns):
                    if isnan(mean[column]):
                        mean[column] = float(self.exact_value(cluster, column) / weight)
            self.unsure[cluster] = False
        return 0

    cdef exact_value(self, Py_ssize_t cluster, Py_ssize_t column):
        cdef const double* limbs = self.cluster(cluster, 0) + column
        return sum([Fraction(limbs[limb * limb_size(&self.layout)]) for limb in range(self.layout.limbs)])

    cdef double total(self, Py_ssize_t cluster, Py_ssize_t column) noexcept:
        """A cluster's exact sum in one column, rounded once. Any weights in it are scaled."""
        cdef const double* limbs = self.cluster(cluster, 0) + column
        if self.layout.limbs == 2:  # as is usual; one addition rounds once
            return limbs[0] + limbs[limb_size(&self.layout)]
        cdef Accumulator total = empty_accumulator()
        cdef Py_ssize_t limb
        for limb in range(self.layout.limbs):
            accumulator_add(&total, limbs[limb * limb_size(&self.layout)])
        return accumulator_round(total)

    cdef double weight(self, Py_ssize_t cluster) except -1:
        """A cluster's exact weight, rounded once."""
        cdef double total = self.total(cluster, weight_column(&self.layout))
        return total / WEIGHT_SCALE if self.weights.values else total

    cdef const double* mean(self, Py_ssize_t cluster) noexcept:
        """A cluster's exact mean, rounded once; NULL if it has no weight."""
        return NULL if self.is_empty(cluster) else self.means + cluster * self.layout.columns

    def limbs(self, Py_ssize_t k) -> np.ndarray:
        """A copy of the first k clusters' sums."""
        return np.array(<double[: min(k, self.k), : cluster_size(&self.layout)]>self.cluster(0, 0))

    def load(self, const double[:, ::1] limbs not None) -> None:
        """Replace the sums by these, the total of every chunk's `limbs`."""
        if len(limbs) > self.k or limbs.shape[1] != cluster_size(&self.layout):
            raise ValueError("the sums do not belong to this table")
        memcpy(self.cluster(0, 0), &limbs[0, 0], limbs.nbytes)
        memset(self.touched.start, True, len(limbs))
        self.refresh()


cdef struct Moves:
    void* sums
    const int32_t* rows
    const int32_t* old
    const int32_t* labels
    Py_ssize_t count


cdef void move_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    (<SparseClusterSums>(<Moves*>context).sums).move_within(<Moves*>context, start, stop)


cdef class SparseClusterSums(ClusterSums):
    """Sparse rows have wide sums, so there is only one copy, and threads divide its clusters among them."""

    cdef Py_ssize_t move_all(self, int32_t* rows, int32_t* old, Py_ssize_t count, const int32_t* labels,
                             int _worker) noexcept nogil:
        cdef Moves moves = Moves(<void*>self, rows, old, labels, count)
        self.move_within(&moves, 0, self.k)
        return count

    def move_rows(self, const int32_t[::1] rows, const int32_t[::1] old, const int32_t[::1] labels) -> None:
        """`move_all`, on every thread."""
        if not len(rows):
            return
        cdef Moves moves = Moves(<void*>self, &rows[0], &old[0], &labels[0], len(rows))
        cdef double cells = <double>len(rows) * (<SparseTable>self.points).cells.values.count / self.points.n
        self.executor.parallel_for(move_shard, &moves, self.k, len(rows) + 5 * cells / self.k, 1)

    cdef void move_within(self, const Moves* moves, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """A cluster at a time, so that its sums stay in the cache."""
        cdef const SparseRows* rows = &(<SparseTable>self.points).cells
        cdef Py_ssize_t cluster, i
        cdef int sign
        for cluster in range(start, stop):
            for i in range(moves.count):
                sign = (moves.labels[moves.rows[i]] == cluster) - (moves.old[i] == cluster)
                if sign:
                    self.kernels.add_sparse(&self.layout, rows, moves.rows[i], sign, self.cluster(cluster, 0))
                    self.touched.start[cluster] = True
