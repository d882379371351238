"""Answering a query by blocked brute force: every query against every point, through a prefilter.

Points come a *block* at a time, which stays in the cache while all the queries pass it; queries that have
their answer then drop out. A *tile* of 32 queries takes the block in *strips*, and its radii may shrink in
between. prefilter.pyx marks the candidates in a strip, and each query visits its own in rising order.
"""

cimport cython

import numpy as np

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memset

from twinclust.fast.engine.graph.union_find cimport find_root, separate
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.arena cimport PerThread, data_ptr, thread_local
from twinclust.fast.engine.runtime.cpu cimport round_up
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances
from twinclust.fast.engine.spatial.prefilter cimport (
    BATCH, POINT_STEP, STRIP, TILE_QUERIES, Prefilter, Tile, prefilter_for
)
from twinclust.fast.engine.spatial.query cimport (
    CONNECT, COUNT, NEAREST, NO_ROW, Neighbour, Query, best_of, best_report, point_key, point_takes_part,
    query_key, query_takes_part, search_radius, visit
)


cdef extern from "simd/vector.h" nogil:
    int lowest_bit(unsigned bits)

cdef enum:
    BLOCK_BYTES = 1 << 19  # well within a second-level cache
    STRIP_GROWTH = 3  # a strip is this many times shorter than all before it, since the first radii are loose
    BUDGET_SLACK = 1000  # pairs; keeps one unlucky tile from deciding
    FREE_VISITS = 16  # for each query in each block; no route would measure fewer
    MOST_NEIGHBOURS = 1 << 21  # held at a time; more queries than that allows are searched in batches
    LEAST_SAMPLED_K = 20  # from here up, it pays to guess each radius from one point in SAMPLING
    SAMPLING = 12

cdef object NEIGHBOUR = np.dtype([("distance", np.float64), ("row", np.int64)])


cdef bint search_all_pairs(Executor executor, Space space, Query query, str screen, double budget) except -1:
    """Answer the query, or return False rather than measure more than the fraction `budget` of the pairs."""
    cdef Scan scan = Scan(executor, space, budget)
    cdef Py_ssize_t k = query.answers.k + query.is_self_join if query.kind == NEAREST else 0
    scan.prefilter = prefilter_for(executor, space, screen, k)
    scan.query = query
    return scan.nearest() if query.kind == NEAREST else scan.within_radius()


@cython.final
cdef class Scan:
    cdef Executor executor
    cdef Space space
    cdef Prefilter prefilter
    cdef Query query
    cdef double budget
    cdef PerThread tiles
    cdef int32_t* queries
    cdef const int32_t* points
    cdef Py_ssize_t first, last  # the block, as a range of `points`

    def __init__(self, Executor executor, Space space, double budget):
        self.executor, self.space, self.budget = executor, space, budget
        self.tiles = executor.arena.per_thread(sizeof(Tile))

    cdef bint within_radius(self) except -1:
        cdef Query* query = &self.query
        cdef int32_t row
        queries = rows_taking_part(query, self.space.n_queries, are_queries=True)
        points = rows_taking_part(query, self.space.n, are_queries=False)
        if query.totals:  # a route that gave up may have counted some
            memset(query.totals, 0, self.space.n_queries * query.weights.limbs * sizeof(int64_t))
        if query.kind == COUNT and query.is_self_join:
            for row in range(self.space.n):
                visit(query, row, row, 0)
        if query.kind == CONNECT:
            separate(query.parents, self.space.n)
        if not self.scan(queries, points):
            return False
        if query.kind == CONNECT:
            for row in range(self.space.n):
                if query.is_member[row]:
                    query.found[row] = find_root(query.parents, row)
        return True

    cdef bint nearest(self) except -1:
        cdef Py_ssize_t k = self.query.answers.k, batch = max(1, MOST_NEIGHBOURS // k), start, row
        for start in range(0, self.space.n_queries, batch):
            queries = np.arange(start, min(start + batch, self.space.n_queries), dtype=np.int32)
            best = self.k_best(queries, k)
            if best is None:
                return False
            for row in range(start, start + len(queries)):
                best_report(best_of(&self.query, row), &self.query.answers, row)
        return True

    cdef k_best(self, queries, Py_ssize_t k):
        """The heaps of k_best.h for a run of queries, or None if over budget.

        With a large k, most visits are to points that are later displaced. A radius guessed from a sample
        spares them, and a query that finds fewer than k within its guess is searched again.
        """
        points, radii = np.arange(self.space.n, dtype=np.int32), INFINITY
        cdef double expected = <double>k / <double>SAMPLING
        if k >= LEAST_SAMPLED_K and self.space.n >= SAMPLING * k and not self.prefilter.k:
            best = self.start_heaps(queries, <Py_ssize_t>(expected + 2 * sqrt(expected) + 1), INFINITY)
            if not self.scan(queries, points[::SAMPLING].copy()):
                return None
            radii = best["distance"][:, :1]
        best = self.start_heaps(queries, k, radii)
        if not self.scan(queries, points):
            return None
        is_short = best["row"][:, 0] == NO_ROW
        best[is_short] = INFINITY, NO_ROW
        return best if self.scan(queries[is_short], points) else None

    cdef start_heaps(self, queries, Py_ssize_t k, radii):
        best = np.empty((len(queries), k), NEIGHBOUR)
        best["distance"], best["row"] = radii, NO_ROW
        self.query.best, self.query.first, self.query.answers.k = <Neighbour*>data_ptr(best), queries[0], k
        return best

    cdef bint scan(self, queries, points) except -1:
        """Let each listed query visit the listed points within its radius. False if over budget."""
        cdef Py_ssize_t count = len(queries), total = len(points), size
        if not count or not total:
            return True
        queries = queries.copy()
        self.queries, self.points = <int32_t*>data_ptr(queries), <int32_t*>data_ptr(points)
        self.prefilter.load_points(self.points, total)
        self.last = 0
        while self.last < total and count and not self.is_all_connected(total):
            size = round_up(BLOCK_BYTES // self.prefilter.point_bytes + 1, STRIP)
            if self.query.kind == CONNECT and not self.last:
                size = STRIP  # under a wide radius, the first few points connect all
            self.first, self.last = self.last, min(self.last + size, total)
            count = self.drop_finished(count)
            size = self.last - self.first
            self.executor.parallel_for(shard, <void*>self, count, 100 + size * self.prefilter.nanoseconds)
            if not self.tally_block():
                return False
        return True

    cdef bint is_all_connected(self, Py_ssize_t total) noexcept:
        cdef Py_ssize_t j
        if self.query.kind != CONNECT:
            return False
        for j in range(total):
            if find_root(self.query.parents, self.points[j]) != self.points[0]:
                return False
        return True

    cdef inline bint is_past(self, int32_t row, Py_ssize_t j) noexcept nogil:
        """Connecting is symmetric, so a row needs only the points below it."""
        return self.query.kind == CONNECT and row <= self.points[j]

    cdef Py_ssize_t drop_finished(self, Py_ssize_t count) noexcept:
        cdef Py_ssize_t i, kept = 0
        cdef int32_t row
        for i in range(count):
            row = self.queries[kept] = self.queries[i]
            kept += search_radius(&self.query, row) >= 0 and not self.is_past(row, self.first)
        return kept

    cdef bint tally_block(self) except -1:
        """Count the block's distances, and return whether every thread kept within the budget."""
        cdef Tile* tile
        for worker in range(self.executor.threads):
            tile = <Tile*>thread_local(self.tiles, worker)
            if self.is_over_budget(tile):
                return False
            if tile.exact:
                count_distances(0, 0, tile.filtered)
            else:
                count_distances(0, tile.filtered, tile.measured)
            tile.filtered = tile.measured = tile.searched = 0
        return True

    cdef inline bint is_over_budget(self, const Tile* tile) noexcept nogil:
        cdef double unavoidable = BUDGET_SLACK + tile.searched * (FREE_VISITS + self.query.expected_visits)
        return tile.measured > unavoidable + self.budget * (1 + tile.filtered)

    cdef void scan_tile(self, Tile* tile, const int32_t* queries, int count) noexcept nogil:
        cdef Py_ssize_t first = self.first, size
        cdef int lane
        for lane in range(TILE_QUERIES):
            tile.queries[lane], tile.radii[lane] = queries[min(lane, count - 1)], -1
        tile.count = count
        self.prefilter.load_queries(tile)
        self.update_radii(tile)
        while first < self.last and tile.active and not self.is_past(queries[count - 1], first):
            size = round_up(first // STRIP_GROWTH + 1, POINT_STEP)
            size = min(size, self.prefilter.strip, self.last - first)
            self.prefilter.mark(tile, first, first + size)
            self.collect_candidates(tile, first, size)
            first += size
        tile.filtered += count * (first - self.first)
        tile.searched += count

    cdef void update_radii(self, Tile* tile) noexcept nogil:
        """A stale radius or key is safe: it only lets more candidates through."""
        cdef uint32_t active = 0
        cdef int lane
        for lane in range(tile.count):
            tile.radii[lane] = search_radius(&self.query, tile.queries[lane])
            tile.keys[lane] = query_key(&self.query, tile.queries[lane])
            active |= <uint32_t>(tile.radii[lane] >= 0) << lane
        tile.active = active

    cdef void collect_candidates(self, Tile* tile, Py_ssize_t first, Py_ssize_t size) noexcept nogil:
        cdef int32_t marked[STRIP + TILE_QUERIES]
        cdef Py_ssize_t m, j, pair
        cdef uint32_t mask
        cdef int32_t point
        for m in range(self.prefilter.kernels.list_candidates(tile.masks, size, tile.active, marked)):
            j = marked[m]
            point, pair = self.points[first + j], tile.waiting
            mask = self.prefilter.kernels.other_keys(tile.keys, point_key(&self.query, point))
            mask &= tile.masks[j] & tile.active
            while mask:
                tile.i[pair], tile.j[pair] = tile.queries[lowest_bit(mask)], point
                if tile.exact:
                    tile.distances[pair] = tile.exact[j * TILE_QUERIES + lowest_bit(mask)]
                pair += 1
                mask &= mask - 1
            tile.waiting = pair
            if pair >= BATCH:
                self.visit_candidates(tile)
        if tile.waiting:
            self.visit_candidates(tile)

    cdef void visit_candidates(self, Tile* tile) noexcept nogil:
        cdef Py_ssize_t pair
        self.prefilter.measure(tile)
        for pair in range(tile.waiting):
            if tile.distances[pair] <= self.query.radius:
                visit(&self.query, tile.i[pair], tile.j[pair], tile.distances[pair])
        tile.measured += tile.waiting
        tile.waiting = 0
        self.update_radii(tile)


cdef void shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Tile* tile = <Tile*>thread_local((<Scan>context).tiles, worker)
    tile.worker = worker
    while start < stop and not (<Scan>context).is_over_budget(tile):
        (<Scan>context).scan_tile(tile, (<Scan>context).queries + start, min(stop - start, <int>TILE_QUERIES))
        start += TILE_QUERIES


cdef rows_taking_part(const Query* query, int32_t count, bint are_queries):
    result = np.empty(count, np.int32)
    cdef int32_t[::1] rows = result
    cdef int32_t row, kept = 0
    for row in range(count):
        rows[kept] = row
        kept += query_takes_part(query, row) if are_queries else point_takes_part(query, row)
    return result[:kept]
