"""Merging in a condensed matrix. A cluster owns its pairs with higher rows, which lie side by side.

Its gaps to lower rows lie a row apart, each in a cache line of its own. Waiting for those lines is nearly all
of the time, so they are asked for well ahead, and by every thread.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libc.string cimport memmove

from twinclust.fast.engine.data.condensed cimport condensed_for, condensed_kernels
from twinclust.fast.engine.data.distance_matrix cimport pair_place
from twinclust.fast.engine.graph.edges cimport AHEAD, Pair, no_pair, place_in, precedes, prefetch
from twinclust.fast.engine.graph.winner_tree cimport Merging
from twinclust.fast.engine.runtime.arena cimport PerThread, thread_local
from twinclust.fast.engine.runtime.cpu cimport MOST_LANES
from twinclust.fast.lance_williams cimport Clusters, Union, gap_to_union

cdef enum:
    LEAST_SHARED = 2000  # clusters; fewer are updated before a second thread could start


cdef class ClosestGaps(Merging):
    cdef const condensed_kernels* kernels
    cdef int32_t* live  # the clusters that are left, in order
    cdef double** lines  # for each of those, where its gap to cluster 0 would be
    cdef Py_ssize_t count
    cdef double* penalties  # 0, or infinity for a cluster that has gone
    cdef Union both
    cdef Py_ssize_t a, b, place_a, place_b
    cdef PerThread nearest

    cdef int enrol(self) except -1:
        self.allow_offers()
        self.count, self.kernels = self.size, condensed_for(self.executor.target)
        self.live = <int32_t*>self.executor.arena.alloc((self.size + 2 * AHEAD) * sizeof(int32_t))
        self.lines = <double**>self.executor.arena.alloc((self.size + AHEAD) * sizeof(double*))
        self.penalties = <double*>self.executor.arena.alloc((self.size + MOST_LANES) * sizeof(double))
        self.nearest = self.executor.arena.per_thread(sizeof(Pair))
        cdef Py_ssize_t row
        for row in range(self.size + AHEAD):
            self.lines[row] = self.line(min(row, self.size - 1))
        for row in range(self.size):
            self.live[row] = row
        self.executor.parallel_for(first_shard, <void*>self, self.size, 0.2 * self.size, 1)
        self.play_all()
        return 0

    cdef inline double* line(self, Py_ssize_t row) noexcept nogil:
        return self.clusters.gaps + pair_place(self.size, row, 0)

    cdef Pair first_pair(self, Py_ssize_t row) noexcept nogil:
        cdef Py_ssize_t first = row + 1
        cdef Py_ssize_t found = self.kernels.first_least(
            self.line(row) + first, self.penalties + first, self.size - first
        )
        return Pair(self.line(row)[first + found], row, first + found) if found >= 0 else self.any_pair(row)

    cdef Pair any_pair(self, Py_ssize_t row) noexcept nogil:
        """The first pair of a cluster that has no finite gap."""
        cdef Py_ssize_t next = place_in(self.live, self.count, row) + 1
        return Pair(INFINITY, row, self.live[next]) if next < self.count else no_pair()

    cdef bint is_current(self, Pair pair) noexcept nogil:
        return self.clusters.sizes[pair.other] and self.line(pair.own)[pair.other] == pair.gap

    cdef int renew(self, Py_ssize_t row) except -1 nogil:
        self.enter(row, self.first_pair(row))
        return 0

    cdef int merge(self, Py_ssize_t a, Py_ssize_t b) except -1 nogil:
        self.both, self.a, self.b = self.clusters.union_of(a, b), a, b
        self.place_a, self.place_b = place_in(self.live, self.count, a), place_in(self.live, self.count, b)
        self.count -= 1
        cdef Py_ssize_t gone = self.place_b, worker
        memmove(self.live + gone, self.live + gone + 1, (self.count - gone) * sizeof(int32_t))
        memmove(self.lines + gone, self.lines + gone + 1, (self.count - gone) * sizeof(double*))
        self.clusters.add_sizes(a, b)
        self.penalties[b] = INFINITY
        cdef Pair best = no_pair()
        for worker in range(self.executor.threads):
            (<Pair*>thread_local(self.nearest, worker))[0] = best
        if self.executor.threads > 1 and (self.count > LEAST_SHARED or self.executor.grain):
            with gil:
                self.share_out(update_shard, self.count, 2)
        else:
            update_shard(<void*>self, 0, self.count, 0)
        for worker in range(self.executor.threads):
            if precedes((<Pair*>thread_local(self.nearest, worker))[0], best):
                best = (<Pair*>thread_local(self.nearest, worker))[0]
        self.play_offers()
        self.enter(a, best if best.gap < INFINITY else self.any_pair(a))
        return 0

    cdef void update_lower(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
        """The gaps of clusters below a. Each owns its new pair, which may now be its first."""
        cdef Union both = self.both
        cdef Py_ssize_t a = self.a, b = self.b, place, c
        cdef double** lines = self.lines
        cdef const int32_t* live = self.live
        cdef const int32_t* sizes = self.clusters.sizes
        cdef const Pair* entries = self.entries
        cdef double gap
        for place in range(start, stop):
            prefetch(lines[place + AHEAD] + a)
            prefetch(lines[place + AHEAD] + b)
            c = live[place]
            lines[place][a] = gap = gap_to_union(both, lines[place][a], lines[place][b], sizes[c])
            if gap <= entries[c].gap:
                self.offer(Pair(gap, c, a), worker)

    cdef void update_higher(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
        """The gaps of clusters above a, which owns them all."""
        cdef Union both = self.both
        cdef Py_ssize_t b = self.b, middle = min(max(self.place_b, start), stop), place, c
        cdef double** lines = self.lines
        cdef const int32_t* live = self.live
        cdef const int32_t* sizes = self.clusters.sizes
        cdef double* from_a = self.line(self.a)
        cdef const double* from_b = self.line(b)
        cdef Pair best = Pair(INFINITY, self.a, -1)
        cdef double gap
        for place in range(start, middle):
            prefetch(lines[place + AHEAD] + b)
            prefetch(from_a + live[place + AHEAD])
            c = live[place]
            from_a[c] = gap = gap_to_union(both, from_a[c], lines[place][b], sizes[c])
            if gap < best.gap:
                best.gap, best.other = gap, c
        for place in range(middle, stop):
            prefetch(from_a + live[place + 2 * AHEAD])
            prefetch(from_b + live[place + 2 * AHEAD])
            c = live[place]
            from_a[c] = gap = gap_to_union(both, from_a[c], from_b[c], sizes[c])
            if gap < best.gap:
                best.gap, best.other = gap, c
        if best.other >= 0 and precedes(best, (<Pair*>thread_local(self.nearest, worker))[0]):
            (<Pair*>thread_local(self.nearest, worker))[0] = best


cdef void first_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Py_ssize_t row
    for row in range(start, stop):
        (<ClosestGaps>context).entries[row] = (<ClosestGaps>context).first_pair(row)


cdef void update_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Py_ssize_t place_a = (<ClosestGaps>context).place_a
    (<ClosestGaps>context).update_lower(start, min(stop, place_a), worker)
    (<ClosestGaps>context).update_higher(min(max(start, place_a + 1), stop), stop, worker)


cdef int merge_in_matrix(Clusters clusters, Pair* merges) except -1:
    cdef ClosestGaps merging = ClosestGaps(clusters)
    merging.enrol()
    return merging.merge_all(merges, 0)
