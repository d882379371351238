"""A minimum spanning tree of mutual reachability, which reuses the search for the core distances.

No edge of a row is lighter than its core distance. So if a neighbour within that distance is as dense or
denser, the edge to it is safe, and those edges make a forest with one *basin* for each peak of density.
Prim's algorithm then takes in a whole basin at a step, which is enough rows to keep a screen's kernel busy.
"""

cimport cython

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint32_t

from twinclust.fast.engine.graph.edges cimport Edge, new_edges, sorted_edges
from twinclust.fast.engine.graph.mst cimport executor_for_tree, minimum_spanning_tree
from twinclust.fast.engine.graph.point_index cimport first_marks, lowest_bit
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.arena cimport PerThread, thread_local
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport take_route
from twinclust.fast.engine.spatial.prefilter cimport (
    BATCH, POINT_STEP, STRIP, TILE_QUERIES, Prefilter, Tile, prefilter_for
)

from twinclust.fast.engine.spatial.index import SCREEN_OF, TREE

cdef enum:
    MOST_NEIGHBOURS = 16  # kept for each row; more would take memory, and join few more basins
    LEAST_MEAN_SIZE = 7  # rows; with smaller basins, a row at a step is quicker
    BLOCK_POINTS = 1024  # of a large basin at a time, so that they stay in the cache and Ctrl-C is noticed


def reachability_tree(Space space not None, index, Py_ssize_t k, double alpha):
    """The sorted edges, where a core distance is `alpha` times the distance to the k-th nearest other row."""
    may_scan = index.routes != [TREE] and not space.is_precomputed
    distances, neighbours = index.nearest(k, min(k, MOST_NEIGHBOURS) if may_scan else 1)
    cores = distances[:, distances.shape[1] - 1] * alpha
    cdef Basins basins
    if may_scan and index.routes[0] != TREE:  # boxes did not prune the search, so they would not prune this
        basins = Basins(space, cores, SCREEN_OF[index.routes[0]])
        if basins.climb(distances, neighbours) * LEAST_MEAN_SIZE <= space.n:
            take_route("Prim on basins")
            return basins.span()
    return minimum_spanning_tree(executor_for_tree(space), space, cores)


@cython.final
cdef class Basins:
    cdef Executor executor
    cdef Space space
    cdef Prefilter prefilter
    cdef PerThread tiles
    cdef const double[::1] cores
    cdef Edge[::1] edges
    cdef Py_ssize_t found  # edges so far
    cdef int32_t[::1] basin_of
    cdef int32_t[::1] members, starts  # basin after basin, each with its densest row first
    cdef int32_t[::1] outside  # the basins that are not yet in the tree
    cdef Edge[::1] lightest  # from each of those to the tree
    cdef int32_t[::1] points  # the members that the tree is taking in, in rising order, as a prefilter needs
    cdef double least_core  # among those

    def __init__(self, Space space, cores, str screen):
        self.executor, self.space, self.cores = Executor(space.work), space, cores
        self.prefilter = prefilter_for(self.executor, space, screen)
        self.tiles = self.executor.arena.per_thread(sizeof(Tile))
        self.edges = new_edges(space.n - 1)

    cdef int32_t climb(self, const double[:, ::1] distances, const int64_t[:, ::1] neighbours) except -1:
        """Densest first, each row joins a neighbour that came before, or is a peak. Counts the peaks."""
        order = np.argsort(self.cores).astype(np.int32)
        basin_of = self.basin_of = np.full(self.space.n, -1, np.int32)
        cdef int32_t[::1] rows = order
        cdef int32_t row, other, basins = 0
        cdef Py_ssize_t i, j
        for i in range(self.space.n):
            row = rows[i]
            for j in range(neighbours.shape[1]):
                other = neighbours[row, j]
                if self.basin_of[other] >= 0 and distances[row, j] <= self.cores[row]:
                    self.basin_of[row] = self.basin_of[other]
                    self.add(Edge(self.cores[row], row, other))
                    break
            else:
                self.basin_of[row] = basins
                basins += 1
        self.members = order[basin_of[order].argsort(kind="stable")]
        self.starts = np.append(0, np.bincount(basin_of).cumsum()).astype(np.int32)
        return basins

    cdef inline void add(self, Edge edge) noexcept:
        self.edges[self.found] = edge
        self.found += 1

    cdef span(self):
        """Prim's algorithm. Each basin starts with the edge between its peak and the highest peak."""
        cdef Py_ssize_t basins = len(self.starts) - 1, newest = 0, count, i, nearest
        cdef int32_t peak, highest = self.members[0]
        self.outside, self.lightest = np.arange(1, basins, dtype=np.int32), new_edges(basins)
        for i in range(1, basins):
            peak = self.members[self.starts[i]]
            self.lightest[i] = Edge(max(self.space.distance(peak, highest), self.cores[peak]), peak, highest)
        for count in range(basins - 1, 0, -1):
            self.take_in(newest, count)
            nearest = 0
            for i in range(count):
                if self.lightest[self.outside[i]].weight < self.lightest[self.outside[nearest]].weight:
                    nearest = i
            newest, self.outside[nearest] = self.outside[nearest], self.outside[count - 1]
            self.add(self.lightest[newest])
        return sorted_edges(self.edges.base)

    cdef int take_in(self, Py_ssize_t basin, Py_ssize_t count) except -1:
        """Offer its edges to the `count` basins outside. Each is one thread's, so no writes collide."""
        cdef Py_ssize_t first = self.starts[basin], last
        cdef double mean_size = <double>self.space.n / len(self.lightest), nanoseconds
        while first < self.starts[basin + 1]:
            last = min(first + BLOCK_POINTS, self.starts[basin + 1])
            self.points = np.sort(self.members.base[first:last])
            self.least_core = self.cores[self.members[first]]
            self.prefilter.load_points(&self.points[0], last - first)
            nanoseconds = mean_size * (TILE_QUERIES + last - first) * self.prefilter.nanoseconds
            self.executor.parallel_for(relax_shard, <void*>self, count, nanoseconds, 1)
            first = last
        return 0

    cdef inline double limit(self, int32_t row) noexcept nogil:
        return self.lightest[self.basin_of[row]].weight

    cdef void relax(self, Py_ssize_t start, Py_ssize_t stop, Tile* tile) noexcept nogil:
        """Fill tiles with the rows whose core distances leave room for a lighter edge."""
        cdef Py_ssize_t i, slot
        cdef int32_t basin, row
        for i in range(start, stop):
            basin = self.outside[i]
            for slot in range(self.starts[basin], self.starts[basin + 1]):
                row = self.members[slot]
                if max(self.least_core, self.cores[row]) >= self.lightest[basin].weight:
                    break
                tile.queries[tile.count] = row
                tile.count += 1
                if tile.count == TILE_QUERIES:
                    self.scan(tile)
        if tile.count:
            self.scan(tile)

    cdef void scan(self, Tile* tile) noexcept nogil:
        """Strips start short and double, since the first limits are loose."""
        cdef Py_ssize_t first = 0, size
        cdef int lane
        for lane in range(tile.count, TILE_QUERIES):
            tile.queries[lane], tile.radii[lane] = tile.queries[0], -1
        self.prefilter.load_queries(tile)
        while first < len(self.points):
            for lane in range(tile.count):
                tile.radii[lane] = self.limit(tile.queries[lane])
            size = min(first + POINT_STEP, self.prefilter.strip, len(self.points) - first)
            self.prefilter.mark(tile, first, first + size)
            self.collect_candidates(tile, first, size)
            first += size
        tile.count = 0

    cdef void collect_candidates(self, Tile* tile, Py_ssize_t first, Py_ssize_t size) noexcept nogil:
        cdef int32_t marked[STRIP + TILE_QUERIES]
        cdef Py_ssize_t m, j
        cdef uint32_t mask, active = first_marks(tile.count)
        cdef int32_t row, point
        cdef int lane
        for m in range(self.prefilter.kernels.list_candidates(tile.masks, size, active, marked)):
            j = marked[m]
            point, mask = self.points[first + j], tile.masks[j] & active
            while mask:
                lane = lowest_bit(mask)
                row = tile.i[tile.waiting] = tile.queries[lane]
                tile.j[tile.waiting] = point
                if tile.exact:
                    tile.distances[tile.waiting] = tile.exact[j * TILE_QUERIES + lane]
                tile.waiting += max(self.cores[row], self.cores[point]) < self.limit(row)
                mask &= mask - 1
            if tile.waiting >= BATCH:
                self.offer_candidates(tile)
        self.offer_candidates(tile)

    cdef void offer_candidates(self, Tile* tile) noexcept nogil:
        cdef Py_ssize_t pair
        cdef int32_t row, point
        cdef double weight
        self.prefilter.measure(tile)
        for pair in range(tile.waiting):
            row, point = tile.i[pair], tile.j[pair]
            weight = max(tile.distances[pair], self.cores[row], self.cores[point])
            if weight < self.limit(row):
                self.lightest[self.basin_of[row]] = Edge(weight, row, point)
        tile.waiting = 0


cdef void relax_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Tile* tile = <Tile*>thread_local((<Basins>context).tiles, worker)
    tile.worker = worker
    (<Basins>context).relax(start, stop, tile)
