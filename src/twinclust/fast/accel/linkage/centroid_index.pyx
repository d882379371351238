"""The generic algorithm with no matrix: a cluster finds its nearest neighbour in an index of the centroids.

Boxes and rounded estimates (engine/graph/point_index.pyx) leave a handful of dissimilarities to work out. A
cluster owns its pairs with older ones. A union is the youngest of all, so no other entry can improve.

A search goes `descend` (through the boxes) → `scan` (the estimates of a block of 32 clusters) → `measure`
(the reference's dissimilarity). cext/graph/point_index.h defines a block, a birth and a query's limit.
"""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from twinclust.fast.accel.linkage.centroids cimport WARD, Centroids
from twinclust.fast.accel.linkage.generic cimport GenericAlgorithm
from twinclust.fast.engine.data.dense_rows cimport own_table
from twinclust.fast.engine.graph.edges cimport Edge, no_edge, precedes
from twinclust.fast.engine.graph.point_index cimport (
    BLOCK, IndexKernels, PointIndex, Query, blocks_for, count_bits, first_marks, suits_float32
)
from twinclust.fast.engine.runtime.arena cimport PerThread, data_ptr, thread_local
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances, take_route
from twinclust.fast.engine.spatial.kdtree cimport Tree

# Nanoseconds for one search. Above this, every thread helps with each search, and the first go in batches.
cdef double LONG_SEARCH = 6e3
# The index is rebuilt when this fraction of its slots is left: sooner if searches are long.
cdef double REBUILD_AT = 0.5, REBUILD_LONG_AT = 0.85
# Boxes are drawn for this many rows to a column, and dropped once searches read this fraction of the blocks.
cdef double ROWS_PER_COLUMN = 32, MOST_READ = 0.4
# A search is wasteful if it measures this many more clusters than it reads blocks. When such a fraction of
# the recent searches are, float32 cannot tell neighbours apart, and float64 is worth its halved lanes.
cdef double SPARE_MEASURES = 16, MOST_WASTEFUL = 0.2


cdef struct Search:  # for the nearest older neighbour of the cluster `row`
    Query query
    double slack  # covers the rounding of that cluster's centroid
    int32_t row
    Edge best
    Py_ssize_t blocks, measured  # counts of the work done


cdef struct Worker:
    Search search  # its part in a search that all the threads help with
    Py_ssize_t blocks, measured  # totals, for the tally


cdef class CentroidIndex(GenericAlgorithm):
    cdef Centroids centroids
    cdef PointIndex index
    cdef int32_t* births  # when each cluster was made
    cdef int32_t next_birth
    cdef Py_ssize_t live  # how many clusters are left
    cdef bint has_boxes
    cdef double long_search
    cdef double usual_blocks, wasteful_fraction  # running means over the searches
    cdef PerThread query_values, workers

    def __init__(self, Executor executor, Centroids centroids, rows):
        points = centroids.points
        super().__init__(executor, points.n)
        self.centroids, self.live = centroids, len(rows)
        self.index = PointIndex(executor, points, centroids.offsets.base, suits_float32(executor, points))
        self.births = <int32_t*>executor.arena.alloc(points.n * sizeof(int32_t))
        self.has_boxes = executor.settings.pruning and self.live > ROWS_PER_COLUMN * min(points.d, 64)
        self.long_search = LONG_SEARCH if executor.settings.shortcuts else -1
        self.query_values = executor.arena.per_thread(BLOCK * points.d * sizeof(double))
        self.workers = executor.arena.per_thread(sizeof(Worker))
        self.fill_index(rows)
        for slot in range(self.live - 1, 0, -max(self.live // 64, 4 * BLOCK)):  # a sample, to set the means
            self.renew(self.index.rows[<Py_ssize_t>slot])
        nanoseconds = 200 + self.usual_blocks * self.index.block_nanoseconds
        executor.parallel_for(first_searches_shard, <void*>self, self.live, nanoseconds, BLOCK)
        self.rebuild()  # the winner tree, from the entries that those searches wrote

    cdef int fill_index(self, rows) except -1:
        """Store these clusters: in a k-d tree's order if there are boxes, so that those are small."""
        if self.has_boxes:
            positions = self.centroids.points.array.take(rows, 0) + self.centroids.offsets.base.take(rows, 0)
            rows = rows[Tree(self.executor, own_table(positions)).order]
        self.index.reset(<int32_t*>data_ptr(rows), self.live)
        cdef Py_ssize_t slot
        if self.next_birth <= self.live:  # before any merge, clusters are born in the order of their slots
            for slot in range(self.live):
                self.births[self.index.rows[slot]] = slot
            self.next_birth = self.live
        self.executor.parallel_for(store_shard, <void*>self, self.live, 5 + self.centroids.points.d)
        if self.has_boxes:
            self.index.draw_boxes()
        return 0

    cdef int refill_index(self) except -1:
        """Close the gaps that merges have left, and drop the boxes or float32 if they no longer pay."""
        if self.needs_float64():
            take_route("centroid index in float64")
            self.index = PointIndex(self.executor, self.centroids.points, self.centroids.offsets.base, False)
            self.usual_blocks = 0
        self.has_boxes &= self.usual_blocks <= MOST_READ * blocks_for(self.index.count)
        return self.fill_index(np.flatnonzero(self.centroids.sizes.base).astype(np.int32))

    cdef void store(self, int32_t row) noexcept nogil:
        """For Ward, a squared distance is dissimilarity / 2 · (1/size + 1/other size): hence the weight."""
        cdef double weight = 1.0 / self.centroids.sizes[row] if self.centroids.method == WARD else 1
        self.index.store(row, self.births[row], weight)

    cdef inline bint needs_float64(self) noexcept nogil:
        return self.wasteful_fraction > MOST_WASTEFUL and self.index.is_float32

    cdef inline bint is_long(self) noexcept nogil:
        return self.usual_blocks * self.index.block_nanoseconds > self.long_search

    cdef inline Worker* worker(self, int number) noexcept nogil:
        return <Worker*>thread_local(self.workers, number)

    cdef bint is_current(self, Edge edge) noexcept nogil:
        """A partner that has grown since the search was born again, and so is younger."""
        return self.centroids.sizes[edge.partner] and self.births[edge.partner] < self.births[edge.row]

    cdef int merge(self, Py_ssize_t a, Py_ssize_t b) except -1 nogil:
        self.centroids.merge(a, b)
        self.births[a] = self.next_birth
        self.next_birth += 1
        self.live -= 1
        self.index.remove(b)
        self.store(a)
        if BLOCK < self.live <= self.index.count * (REBUILD_LONG_AT if self.is_long() else REBUILD_AT):
            with gil:
                self.refill_index()
        return self.renew(a)

    cdef int renew(self, Py_ssize_t row) except -1 nogil:
        cdef Search search = self.begin(row, thread_local(self.query_values, 0))
        if self.executor.threads > 1 and self.is_long():
            with gil:
                self.search_on_all_threads(&search)
        else:
            self.search_all(&search)
        self.enter(row, search.best)
        self.count_work(&search, 0)
        cdef bint is_wasteful = search.measured > SPARE_MEASURES + search.blocks
        self.usual_blocks += (search.blocks - self.usual_blocks) / (8 if self.usual_blocks else 1)
        self.wasteful_fraction += (is_wasteful - self.wasteful_fraction) / 8
        if self.needs_float64():
            with gil:
                self.refill_index()
        return 0

    cdef int search_on_all_threads(self, Search* search) except -1:
        cdef int number
        cdef Search* part
        self.scan(search, self.index.slot_of[search.row] // BLOCK, 1)  # its own block gives a first limit
        for number in range(self.executor.threads):
            self.worker(number).search = Search(search.query, search.slack, search.row, search.best, 0, 0)
        self.run_step(search_part_shard, blocks_for(self.index.count))
        for number in range(self.executor.threads):
            part = &self.worker(number).search
            search.blocks += part.blocks
            search.measured += part.measured
            if precedes(part.best, search.best):
                search.best = part.best
        return 0

    cdef void count_work(self, const Search* search, int worker) noexcept nogil:
        self.worker(worker).blocks += search.blocks
        self.worker(worker).measured += search.measured

    cdef Search begin(self, Py_ssize_t row, void* values) noexcept nogil:
        cdef Query query = self.index.query(row, values)
        return Search(query, query.addend, row, no_edge(), 0, 0)

    cdef void search_all(self, Search* search) noexcept nogil:
        if self.has_boxes:
            self.descend(search, self.index.height, 0, ~0U)
        else:
            self.search_part(search, 0, blocks_for(self.index.count))

    cdef void search_part(self, Search* search, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """Search blocks start..stop."""
        cdef Py_ssize_t number
        cdef unsigned marked
        for number in range(start // BLOCK, blocks_for(stop)):
            marked = first_marks(stop - number * BLOCK) & ~first_marks(max(start - number * BLOCK, 0))
            if self.has_boxes:
                self.descend(search, 1, number, marked)
            else:
                while marked:
                    marked = self.scan(search, number * BLOCK, marked)

    cdef void descend(self, Search* search, int level, Py_ssize_t number, unsigned lanes) noexcept nogil:
        """Search under some lanes of a block of boxes, the nearest first until the limit is a tight one."""
        cdef double estimates[BLOCK]
        cdef double limit
        cdef Py_ssize_t first = number * BLOCK
        cdef const IndexKernels* kernels = self.index.kernels
        cdef const void* boxes = self.index.block(level, number)
        lanes &= kernels.scan_boxes(&search.query, boxes, estimates)
        while lanes:
            limit = search.query.factor
            if level > 1:
                self.descend(search, level - 1, first + kernels.take_least(&lanes, estimates), ~0U)
            elif limit == INFINITY or search.measured > SPARE_MEASURES:
                self.scan(search, first + kernels.take_least(&lanes, estimates), 1)
            else:
                lanes = self.scan(search, first, lanes)
            if lanes and search.query.factor < limit:
                lanes &= kernels.within(&search.query, boxes, estimates)

    cdef unsigned scan(self, Search* search, Py_ssize_t first, unsigned marked) noexcept nogil:
        """Read marked blocks from `first` until some clusters pass, and measure those. Returns the unread."""
        cdef double estimates[BLOCK]
        cdef unsigned unread = marked, lanes
        cdef int number = 0, lane
        cdef const IndexKernels* kernels = self.index.kernels
        lanes = kernels.scan(&search.query, self.index.block(0, first), &unread, &number, estimates)
        search.blocks += count_bits(marked ^ unread)
        while lanes:
            lane = kernels.take_least(&lanes, estimates)
            if self.measure(search, self.index.rows[(first + number) * BLOCK + lane]) and lanes:
                lanes &= kernels.within(&search.query, self.index.block(0, first + number), estimates)
        return unread

    cdef bint measure(self, Search* search, int32_t other) noexcept nogil:
        """Take a cluster as the nearest if it is nearer, and then lower the query's limit."""
        cdef Edge edge = Edge(self.centroids.dissimilarity(search.row, other), search.row, other)
        search.measured += 1
        if not precedes(edge, search.best):
            return False
        search.best = edge
        search.query.factor = edge.weight * self.index.stretch
        if self.centroids.method == WARD:  # `store` has the other cluster's 1/size, and here is our own
            search.query.factor /= 2
            search.query.addend = search.slack + search.query.factor / self.centroids.sizes[search.row]
        return True

    cdef void first_searches(self, Py_ssize_t own_block, int worker) noexcept nogil:
        """Give each cluster of one block its first entry."""
        cdef Search searches[BLOCK]
        cdef double* values = <double*>thread_local(self.query_values, worker)
        cdef Py_ssize_t first = own_block * BLOCK, count = min(<Py_ssize_t>BLOCK, self.live - first), i
        for i in range(count):
            searches[i] = self.begin(self.index.rows[first + i], values + i * self.centroids.points.d)
        if self.is_long():
            self.search_in_step(searches, count, own_block)
        else:
            for i in range(count):
                self.search_all(&searches[i])
        for i in range(count):
            self.entries[searches[i].row] = searches[i].best
            self.count_work(&searches[i], worker)

    cdef void search_in_step(self, Search* searches, Py_ssize_t count, Py_ssize_t own_block) noexcept nogil:
        """Fetch each block once for all the searches. The older clusters are in the blocks before theirs."""
        cdef unsigned passed[BLOCK]  # for each search, a bit for each block under one block of boxes
        cdef double estimates[BLOCK]
        cdef Py_ssize_t number, i
        cdef bint has_new_boxes
        for i in range(count):
            passed[i] = ~0U
        for number in range(own_block, -1, -1):
            has_new_boxes = number == own_block - 1 or (number < own_block and number % BLOCK == BLOCK - 1)
            for i in range(count):
                if self.has_boxes and has_new_boxes:
                    passed[i] = self.index.kernels.scan_boxes(
                        &searches[i].query, self.index.block(1, number // BLOCK), estimates
                    )
                if passed[i] >> number % BLOCK & 1:
                    self.scan(&searches[i], number, 1)


cdef void store_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef int32_t row
    for row in (<CentroidIndex>context).index.rows[start:stop]:
        (<CentroidIndex>context).store(row)


cdef void first_searches_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Py_ssize_t block
    for block in range(start // BLOCK, blocks_for(stop)):
        (<CentroidIndex>context).first_searches(block, worker)


cdef void search_part_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    (<CentroidIndex>context).search_part(&(<CentroidIndex>context).worker(worker).search, start, stop)


cdef int merge_by_index(Executor executor, Centroids centroids, rows, Edge* merges) except -1:
    """The first merges, of the rows that are not in `rows` with their originals, are already listed."""
    cdef Py_ssize_t n = centroids.points.n, copies = n - len(rows)
    cdef Edge copy
    for copy in merges[:copies]:
        centroids.merge(copy.row, copy.partner)
    cdef CentroidIndex index = CentroidIndex(executor, centroids, rows)
    index.merge_all(merges, copies)
    for number in range(executor.threads):
        count_distances(0, index.worker(number).blocks * BLOCK, index.worker(number).measured)
    return count_distances((n - 1) * (n - 1), 0, 0)
