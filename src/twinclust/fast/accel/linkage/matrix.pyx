"""The generic algorithm in a condensed matrix. A cluster owns its pairs with higher rows, which are adjacent.

Its pairs with lower rows lie a row apart, each in a cache line of its own. Waiting for those lines is nearly
all of the time, so they are asked for well ahead, and by every thread.
"""

import numpy as np

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memmove

from twinclust.fast.accel.linkage.centroids cimport WARD, Centroids, Method, fraction_of_b, lance_williams
from twinclust.fast.accel.linkage.generic cimport GenericAlgorithm
from twinclust.fast.engine.data.condensed cimport condensed_for, line_start
from twinclust.fast.engine.data.distance_matrix cimport pair_place
from twinclust.fast.engine.graph.edges cimport NO_ROW, Edge, no_edge, precedes
from twinclust.fast.engine.metric.pairwise cimport distance_matrix
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.arena cimport PerThread, data_ptr, thread_local
from twinclust.fast.engine.runtime.cpu cimport MOST_LANES
from twinclust.fast.engine.runtime.executor cimport Executor

from twinclust.contract import inputs, metrics
from twinclust.contract import linkage as rules

cdef double SMALLEST_SPREAD = inputs.SMALLEST_SPREAD
cdef Py_ssize_t LEAST_THREADED = 2000  # clusters; fewer are updated before a second thread could start


cdef struct Merge:
    Method method
    Py_ssize_t a, b, index_a, index_b  # the two clusters, and where they were in `live`
    double ab, na, nb, f
    double shrink, slack  # 1 and 0, unless the matrix holds lower bounds


cdef inline double to_union(const Merge* m, double ac, double bc, double nc) noexcept nogil:
    return lance_williams(m.method, m.ab, ac, bc, m.na, m.nb, nc, m.f) * m.shrink - m.slack


cdef inline Py_ssize_t bisect(const int32_t* rows, Py_ssize_t count, int32_t row) noexcept nogil:
    cdef Py_ssize_t low = 0
    while count > 1:
        low += count // 2 * (rows[low + count // 2] <= row)
        count -= count // 2
    return low


cdef class LanceWilliams(GenericAlgorithm):
    cdef Space space
    cdef object matrix
    cdef double* values
    cdef int32_t* sizes
    cdef int32_t* live  # the `count` clusters that are left, in order
    cdef double** lines  # for each of those, where its pair with cluster 0 would be
    cdef Py_ssize_t count, least_threaded
    cdef double* penalties  # 0, or infinity for a cluster that has gone
    cdef double too_small  # a distance that cannot be squared, or 0
    cdef Merge step
    cdef PerThread nearest

    def __init__(self, Executor executor, Space space, Method method, double shrink=1):
        cdef Py_ssize_t n = space.n, row
        rules.check_matrix_fits(rules.METHODS[method], n)
        super().__init__(executor, n)
        self.space, self.count, self.step.method, self.step.shrink = space, n, method, shrink
        if space.is_precomputed:
            self.matrix = np.empty(metrics.pair_count(n))
        else:
            self.matrix = distance_matrix(executor, space, True)
        self.values = <double*>data_ptr(self.matrix)
        self.least_threaded = LEAST_THREADED if executor.settings.shortcuts else 0
        self.sizes = <int32_t*>executor.arena.alloc(n * sizeof(int32_t))
        self.live = <int32_t*>executor.arena.alloc((n + 2 * AHEAD) * sizeof(int32_t))
        self.lines = <double**>executor.arena.alloc((n + AHEAD) * sizeof(double*))
        self.penalties = <double*>executor.arena.alloc((n + MOST_LANES) * sizeof(double))
        self.nearest = executor.arena.per_thread(sizeof(Edge))
        for row in range(n):
            self.live[row], self.sizes[row] = row, 1
        for row in range(n + AHEAD):  # to prefetch from a null pointer is slow
            self.lines[row] = self.line(min(row, n - 1))
        executor.parallel_for(start_shard, <void*>self, n - 1, n, 1)
        self.rebuild()

    cdef inline double* line(self, Py_ssize_t row) noexcept nogil:
        return self.values + pair_place(self.size, row, 0)

    cdef void start(self, Py_ssize_t row) noexcept nogil:
        """Turn a row's distances into dissimilarities, and make its first entry."""
        cdef double* line = self.line(row) + row + 1
        cdef Py_ssize_t count = self.size - row - 1, i
        cdef bint is_squared = self.step.method >= WARD
        cdef double least, shrink = self.step.shrink
        if self.space.is_precomputed:
            least = condensed_for(self.executor.target).copy(
                &self.space.matrix.values, line_start(self.space.matrix, row), count, is_squared, line
            )
            if is_squared and least < SMALLEST_SPREAD:
                self.too_small = least
        elif is_squared:
            for i in range(count):
                line[i] *= line[i] * shrink
        self.entries[row] = self.first_pair(row)

    cdef Edge first_pair(self, Py_ssize_t row) noexcept nogil:
        cdef Py_ssize_t first = row + 1
        cdef Py_ssize_t found = condensed_for(self.executor.target).first_least(
            self.line(row) + first, self.penalties + first, self.size - first
        )
        return Edge(self.line(row)[first + found], row, first + found) if found >= 0 else no_edge()

    cdef bint is_current(self, Edge edge) noexcept nogil:
        return self.sizes[edge.partner] and self.line(edge.row)[edge.partner] == edge.weight

    cdef int renew(self, Py_ssize_t row) except -1 nogil:
        self.enter(row, self.first_pair(row))
        return 0

    cdef int merge(self, Py_ssize_t a, Py_ssize_t b) except -1 nogil:
        cdef Merge* m = &self.step
        m.a, m.na, m.index_a = a, self.sizes[a], bisect(self.live, self.count, a)
        m.b, m.nb, m.index_b = b, self.sizes[b], bisect(self.live, self.count, b)
        m.ab, m.f = self.line(a)[b], fraction_of_b(m.method, m.na, m.nb)
        self.count -= 1
        cdef Py_ssize_t after = self.count - m.index_b
        memmove(self.live + m.index_b, self.live + m.index_b + 1, after * sizeof(int32_t))
        memmove(self.lines + m.index_b, self.lines + m.index_b + 1, after * sizeof(double*))
        self.sizes[a] += self.sizes[b]
        self.sizes[b], self.penalties[b] = 0, INFINITY
        cdef Edge best = no_edge()
        cdef int worker
        for worker in range(self.executor.threads):
            self.nearest_of(worker)[0] = best
        if self.executor.threads > 1 and self.count > self.least_threaded:
            with gil:
                self.run_step(update_shard, self.count)
        else:
            update_shard(<void*>self, 0, self.count, 0)
        for worker in range(self.executor.threads):
            if precedes(self.nearest_of(worker)[0], best):
                best = self.nearest_of(worker)[0]
        self.apply_offers()
        self.enter(a, best)
        return 0

    cdef inline Edge* nearest_of(self, int worker) noexcept nogil:
        return <Edge*>thread_local(self.nearest, worker)

    cdef void update_lower(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
        """The clusters below a. Each owns its new pair, which may now be its first."""
        cdef Merge m = self.step
        cdef double** lines = self.lines
        cdef const int32_t* live = self.live
        cdef const int32_t* sizes = self.sizes
        cdef Py_ssize_t i, c
        cdef double value
        for i in range(start, stop):
            prefetch(lines[i + AHEAD] + m.a)
            prefetch(lines[i + AHEAD] + m.b)
            c = live[i]
            lines[i][m.a] = value = to_union(&m, lines[i][m.a], lines[i][m.b], sizes[c])
            if value <= self.entries[c].weight:
                self.offer(Edge(value, c, m.a), worker)

    cdef void update_higher(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
        """The clusters above a, which owns all those pairs: first those below b, and then those above."""
        cdef Merge m = self.step
        cdef Py_ssize_t middle = min(max(m.index_b, start), stop), i, c
        cdef double** lines = self.lines
        cdef const int32_t* live = self.live
        cdef const int32_t* sizes = self.sizes
        cdef double* from_a = self.line(m.a)
        cdef const double* from_b = self.line(m.b)
        cdef Edge best = Edge(INFINITY, m.a, NO_ROW)
        cdef double value
        for i in range(start, middle):
            prefetch(lines[i + AHEAD] + m.b)
            prefetch(from_a + live[i + AHEAD])
            c = live[i]
            from_a[c] = value = to_union(&m, from_a[c], lines[i][m.b], sizes[c])
            if value < best.weight:
                best.weight, best.partner = value, c
        for i in range(middle, stop):
            prefetch(from_a + live[i + 2 * AHEAD])
            prefetch(from_b + live[i + 2 * AHEAD])
            c = live[i]
            from_a[c] = value = to_union(&m, from_a[c], from_b[c], sizes[c])
            if value < best.weight:
                best.weight, best.partner = value, c
        if precedes(best, self.nearest_of(worker)[0]):
            self.nearest_of(worker)[0] = best


cdef void start_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Py_ssize_t row
    for row in range(start, stop):
        (<LanceWilliams>context).start(row)


cdef void update_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Py_ssize_t index_a = (<LanceWilliams>context).step.index_a
    (<LanceWilliams>context).update_lower(start, min(stop, index_a), worker)
    (<LanceWilliams>context).update_higher(min(max(start, index_a + 1), stop), stop, worker)


cdef class LowerBounds(LanceWilliams):
    """The centroids' dissimilarities obey the same formula, but for rounding. So each result is lowered by
    more than rounding could move it (docs/internals/hierarchies.md), and a pair is measured when it wins."""

    cdef Centroids centroids
    cdef Edge measured  # the last pair to be, since the last merge
    cdef double total_height  # no centroid is farther than this from its lowest row

    cdef bint is_current(self, Edge edge) noexcept nogil:
        if not LanceWilliams.is_current(self, edge):
            return False
        if edge.row != self.measured.row or edge.partner != self.measured.partner:
            self.measured = Edge(self.centroids.dissimilarity(edge.row, edge.partner), edge.row, edge.partner)
            self.line(edge.row)[edge.partner] = self.measured.weight
        return self.measured.weight == edge.weight

    cdef int merge(self, Py_ssize_t a, Py_ssize_t b) except -1 nogil:
        self.line(a)[b] = max(self.line(a)[b], 0) / self.step.shrink  # it is subtracted, so it must be raised
        self.total_height += sqrt(self.line(a)[b])
        self.centroids.merge(a, b)
        self.step.slack = 2.0 ** -49 * self.centroids.sizes[a] * self.total_height ** 2 + 2.0 ** -1000
        self.measured = no_edge()
        return LanceWilliams.merge(self, a, b)


cdef int merge_in_matrix(Executor executor, Space space, Method method, Edge* merges) except -1:
    cdef LanceWilliams matrix = LanceWilliams(executor, space, method)
    inputs.check_spread(matrix.too_small)
    return matrix.merge_all(merges, 0)


cdef int merge_by_bounds(Executor executor, Space space, Centroids centroids, Edge* merges,
                         Py_ssize_t copies) except -1:
    """The first merges, of so many copies, are already listed."""
    cdef LowerBounds matrix = LowerBounds(executor, space, centroids.method, 1 - (space.d + 16) * 2.0 ** -44)
    matrix.centroids, matrix.measured = centroids, no_edge()
    cdef Edge copy
    for copy in merges[:copies]:
        matrix.enter(copy.partner, no_edge())
        matrix.merge(copy.row, copy.partner)
    return matrix.merge_all(merges, copies)
