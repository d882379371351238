"""How far apart two clusters are: the twin of reference/lance_williams.py. `gap_to_union` is in clusters.pxd.

Beyond the reference: `Clusters` keeps its gaps in one condensed matrix, and `Centroids` keeps none. A gap
between centres depends only on the two clusters, so working it out again gives the same bits.
"""

import numpy as np

from libc.math cimport sqrt
from libc.stdint cimport int32_t

from twinclust.fast.engine.data.condensed cimport condensed_for, line_start
from twinclust.fast.engine.data.distance_matrix cimport pair_place
from twinclust.fast.engine.data.kernels cimport Rows, value_at
from twinclust.fast.engine.metric.pairwise cimport distance_matrix
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.executor cimport Executor

from twinclust.contract import inputs, metrics
from twinclust.contract import linkage as rules

cdef double SMALLEST_SPREAD = inputs.SMALLEST_SPREAD


cdef Space space_of(points, metric, method="single"):
    """Check the input of a hierarchy."""
    cdef Space space = Space(points, rules.as_metric(points, metric, method))
    if metric is None and space.metric.name == "euclidean" and space.n == space.d:
        rules.check_not_distances(space.points.array)
    return space


cdef inline double share_of_b(Method method, double size_a, double size_b) noexcept nogil:
    """How much b counts in the union of a and b."""
    return 0.5 if method == WEIGHTED or method == MEDIAN else size_b / (size_a + size_b)


cdef void copy_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    (<Clusters>context).copy_distances(start, stop)


cdef class Clusters:
    """Clusters known only by the gaps between them, which each merge updates (Lance and Williams, 1967)."""

    def __init__(self, Executor executor, Space space, str method):
        rules.check_matrix_fits(method, space.n)
        self.start_apart(executor, space, method)
        cdef bint is_given = space.is_precomputed
        size = metrics.pair_count(space.n)
        self.matrix = np.empty(size) if is_given else distance_matrix(executor, space, True)
        self.gaps = <double*>data_ptr(self.matrix)
        if is_given or self.method >= WARD:
            executor.parallel_for(copy_shard, <void*>self, space.n - 1, space.n, 1)
            inputs.check_spread(self.too_small)

    cdef void copy_distances(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """The first gaps of rows start..stop, from their distances. The centre methods square them."""
        cdef bint is_given = self.space.is_precomputed
        cdef Rows source = self.space.matrix.values if is_given else Rows(self.gaps, self.n, self.n, False)
        cdef Py_ssize_t a, place
        cdef double least
        for a in range(start, stop):
            place = pair_place(self.n, a, a + 1)
            least = condensed_for(self.executor.target).copy(
                &source, line_start(self.space.matrix, a) if is_given else place, self.n - a - 1,
                self.method >= WARD, self.gaps + place,
            )
            if self.method >= WARD and least < SMALLEST_SPREAD:
                self.too_small = least

    cdef int start_apart(self, Executor executor, Space space, str method) except -1:
        self.executor, self.space, self.n, self.method = executor, space, space.n, rules.METHODS.index(method)
        self.sizes = <int32_t*>executor.arena.alloc(space.n * sizeof(int32_t))
        cdef Py_ssize_t row
        for row in range(space.n):
            self.sizes[row] = 1
        return 0

    cdef double gap(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        return self.gaps[pair_place(self.n, min(a, b), max(a, b))]

    cdef double height(self, double gap) noexcept nogil:
        return sqrt(gap) if self.method >= WARD else gap

    cdef Union union_of(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        cdef double na = self.sizes[a], nb = self.sizes[b]
        return Union(self.method, self.gap(a, b), na, nb, share_of_b(self.method, na, nb))

    cdef void merge(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        """Add cluster b to cluster a."""
        cdef Union both = self.union_of(a, b)
        cdef Py_ssize_t c
        for c in range(self.n):
            if self.sizes[c] and c != a and c != b:
                self.gaps[pair_place(self.n, min(a, c), max(a, c))] = gap_to_union(
                    both, self.gap(a, c), self.gap(b, c), self.sizes[c]
                )
        self.add_sizes(a, b)

    cdef void add_sizes(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        self.sizes[a] += self.sizes[b]
        self.sizes[b] = 0


cdef inline double step(const Rows* rows, const double* offsets, Py_ssize_t a, Py_ssize_t b,
                        Py_ssize_t column) noexcept nogil:
    """From the centre of a to the centre of b, in one column."""
    return (value_at(rows, b, column) - value_at(rows, a, column)) + (
        offsets[b * rows.columns + column] - offsets[a * rows.columns + column]
    )


cdef class Centroids(Clusters):
    """Clusters whose gaps come from their centres, each held as an offset from the cluster's lowest row."""

    def __init__(self, Executor executor, Space space, str method):
        self.start_apart(executor, space, method)
        self.offsets = <double*>executor.arena.alloc(space.n * space.d * sizeof(double))

    cdef double gap(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        """The squared distance between centres. Ward's is twice what merging adds to the sum of squares."""
        cdef double square = 0, difference, na = self.sizes[a], nb = self.sizes[b]
        cdef Py_ssize_t column
        for column in range(self.space.d):
            difference = step(&self.space.points.rows, self.offsets, a, b, column)
            square += difference * difference
        return square * (2 * na * nb / (na + nb)) if self.method == WARD else square

    cdef void merge(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        cdef double share = share_of_b(self.method, self.sizes[a], self.sizes[b])
        cdef Py_ssize_t column, d = self.space.d
        for column in range(d):
            self.offsets[a * d + column] += step(&self.space.points.rows, self.offsets, a, b, column) * share
        self.add_sizes(a, b)
