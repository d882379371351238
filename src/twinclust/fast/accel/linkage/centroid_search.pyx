"""Merging by centres, with no matrix.

A cluster looks for its partner in the roster, where boxes and float32 estimates leave a handful of gaps to
work out exactly. Where boxes rule out little, as in many columns, the threads share each search.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from twinclust.fast.accel.linkage.centroid_index cimport (
    AGE, BLOCK, SHARE, Probe, Roster, centroid_scan_kernels, marks_for, roster_of
)
from twinclust.fast.accel.linkage.centroid_scan cimport merge_lined_up
from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.graph.edges cimport Pair, count_bits, distinct_rows, no_pair, precedes
from twinclust.fast.engine.graph.winner_tree cimport MergingByAge
from twinclust.fast.engine.runtime.arena cimport PerThread, thread_local
from twinclust.fast.engine.runtime.tally cimport count_distances
from twinclust.fast.lance_williams cimport WARD, Centroids

# Nanoseconds for one search. Above this, the threads share each search, and the first ones go in batches.
cdef double LONG_SEARCH = 6e3
# The roster is tidied when this share of its places is left: sooner if searches are long.
cdef double TIDY_AT = 0.5, TIDY_LONG_AT = 0.85
# If a search measures more than this share of the clusters one by one, measuring all with SIMD is quicker.
cdef double MOST_EXACT = 0.03
# Boxes are drawn for this many rows to a column, and dropped once searches read this share of the blocks.
cdef double ROWS_PER_COLUMN = 32, MOST_READ = 0.4


cdef struct Search:
    Probe probe
    float slack
    int32_t row
    Pair best
    Py_ssize_t blocks, exact  # counts of the work done


cdef class ClosestCentres(MergingByAge):
    cdef Roster roster
    cdef const centroid_scan_kernels* kernels
    cdef bint prunes
    cdef double usual_blocks  # that a search reads: a running mean
    cdef PerThread values, searches, counts

    cdef int enrol(self, members) except -1:
        cdef Centroids clusters = self.clusters
        cdef Table points = clusters.space.points
        self.roster = roster_of(self.executor, points, members, clusters.offsets)
        self.kernels = self.roster.kernels
        self.prunes = self.executor.settings.pruning and len(members) > ROWS_PER_COLUMN * min(points.d, 64)
        self.values = self.executor.arena.per_thread(BLOCK * points.d * sizeof(float))
        self.searches = self.executor.arena.per_thread(sizeof(Search))
        self.counts = self.executor.arena.per_thread(2 * sizeof(Py_ssize_t))  # of estimates, and of exact gaps
        if self.prunes:
            self.roster.sort_by_position()
        cdef Py_ssize_t place
        for place in range(self.roster.places):
            self.make_youngest(self.roster.rows[place])
        if self.prunes:
            self.roster.draw_boxes()
        return 0

    cdef bint screen_pays(self) except -1:
        """Try a few searches, which also shows how long they are."""
        cdef Py_ssize_t places = self.roster.places
        sample = range(places - 1, 0, -max(places // 16, 4 * BLOCK))
        for place in sample:
            self.renew(self.roster.rows[<Py_ssize_t>place])
        exact = (<Py_ssize_t*>thread_local(self.counts, 0))[1]
        return self.executor.settings.screen != "auto" or exact <= len(sample) * (8 + MOST_EXACT * places)

    cdef int make_entries(self) except -1:
        self.executor.parallel_for(
            batch_shard if self.is_long() else each_shard, <void*>self, self.roster.places,
            200 + self.usual_blocks * self.roster.block_nanoseconds(), BLOCK,
        )
        self.play_all()
        return 0

    cdef void make_youngest(self, Py_ssize_t row) noexcept nogil:
        cdef float* lane = self.roster.lane_of(row)
        (<int32_t*>lane)[AGE * BLOCK] = self.new_age(row)
        lane[SHARE * BLOCK] = 1.0 / self.clusters.sizes[row] if self.clusters.method == WARD else 1

    cdef bint is_long(self) noexcept nogil:
        return self.executor.grain or self.usual_blocks * self.roster.block_nanoseconds() > LONG_SEARCH

    cdef int merge(self, Py_ssize_t a, Py_ssize_t b) except -1 nogil:
        self.clusters.merge(a, b)
        self.roster.retire(b)
        self.roster.sketch(a)
        self.make_youngest(a)
        if self.prunes:
            self.roster.widen_boxes(a)
        if self.roster.live <= self.roster.places * (TIDY_LONG_AT if self.is_long() else TIDY_AT):
            self.tidy()
        return self.renew(a)

    cdef int tidy(self) except -1 nogil:
        self.prunes &= self.usual_blocks < MOST_READ * self.roster.blocks[0]
        self.roster.close_ranks()
        if self.prunes:
            with gil:
                self.roster.sort_by_position()
            self.roster.draw_boxes()
        return 0

    cdef int renew(self, Py_ssize_t row) except -1 nogil:
        cdef Search search = self.begin(row, <float*>thread_local(self.values, 0))
        if self.executor.threads > 1 and self.is_long():
            with gil:
                self.share_search(&search)
        else:
            self.search_all(&search)
        self.usual_blocks += (search.blocks - self.usual_blocks) / (8 if self.usual_blocks else 1)
        self.enter(row, search.best)
        self.note_work(&search, 0)
        return 0

    cdef int share_search(self, Search* search) except -1:
        cdef int worker
        cdef Search* part
        self.scan_home(search)
        for worker in range(self.executor.threads):
            self.search_of(worker)[0] = search[0]
            self.search_of(worker).blocks = self.search_of(worker).exact = 0
        self.share_out(part_shard, self.roster.blocks[0], 2)
        for worker in range(self.executor.threads):
            part = self.search_of(worker)
            search.blocks, search.exact = search.blocks + part.blocks, search.exact + part.exact
            if precedes(part.best, search.best):
                search.best = part.best
        return 0

    cdef Search* search_of(self, int worker) noexcept nogil:
        """A worker's part in a shared search."""
        return <Search*>thread_local(self.searches, worker)

    cdef void note_work(self, const Search* search, int worker) noexcept nogil:
        (<Py_ssize_t*>thread_local(self.counts, worker))[0] += search.blocks * BLOCK
        (<Py_ssize_t*>thread_local(self.counts, worker))[1] += search.exact

    cdef Search begin(self, Py_ssize_t row, float* values) noexcept nogil:
        cdef Probe probe = self.roster.probe(row, values)
        return Search(probe, probe.addend, row, no_pair(), 0, 0)

    cdef void search_all(self, Search* search) noexcept nogil:
        if self.prunes:
            self.visit(search, self.roster.height, 0, ~0U)
        else:
            self.search_part(search, 0, self.roster.blocks[0])

    cdef void visit(self, Search* search, int level, Py_ssize_t number, unsigned lanes) noexcept nogil:
        """Search under some lanes of a block of boxes, the nearest first until a partner is known."""
        cdef float estimates[BLOCK]
        cdef float limit
        cdef int lane
        lanes &= self.kernels.boxes(&search.probe, self.roster.block(level, number), estimates)
        while lanes:
            limit = search.probe.factor
            if level > 1:
                lane = self.kernels.take_least(&lanes, estimates)
                self.visit(search, level - 1, number * BLOCK + lane, ~0U)
            elif limit == INFINITY:
                self.scan(search, number * BLOCK + self.kernels.take_least(&lanes, estimates), 1)
            else:
                lanes = self.scan(search, number * BLOCK, lanes)
            if lanes and search.probe.factor < limit:
                lanes &= self.kernels.within(&search.probe, self.roster.block(level, number), estimates)

    cdef void scan_home(self, Search* search) noexcept nogil:
        self.scan(search, self.roster.place_of[search.row] // BLOCK, 1)

    cdef unsigned scan(self, Search* search, Py_ssize_t first, unsigned marked) noexcept nogil:
        """Read marked blocks from `first` until some clusters pass, and measure those. Returns the unread."""
        cdef float estimates[BLOCK]
        cdef unsigned unread = marked
        cdef int number = 0, lane
        cdef unsigned lanes = self.kernels.clusters(
            &search.probe, self.roster.block(0, first), &unread, &number, estimates
        )
        search.blocks += count_bits(marked ^ unread)
        while lanes:
            lane = self.kernels.take_least(&lanes, estimates)
            if self.measure(search, self.roster.rows[(first + number) * BLOCK + lane]) and lanes:
                lanes &= self.kernels.within(&search.probe, self.roster.block(0, first + number), estimates)
        return unread

    cdef bint measure(self, Search* search, int32_t other) noexcept nogil:
        """Take a cluster as the partner if it is better, and then lower the limit to its gap."""
        cdef Pair pair = Pair(self.clusters.gap(search.row, other), search.row, other)
        search.exact += 1
        if not precedes(pair, search.best):
            return False
        search.best = pair
        if self.clusters.method == WARD:  # the square is gap/2 · (1/size + 1/other size)
            search.probe.factor = pair.gap * self.roster.stretch / 2
            search.probe.addend = search.slack + search.probe.factor / self.clusters.sizes[search.row]
        else:
            search.probe.factor = pair.gap * self.roster.stretch
        return True

    cdef void search_each(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
        cdef Search search
        cdef Py_ssize_t place
        for place in range(start, stop):
            search = self.begin(self.roster.rows[place], <float*>thread_local(self.values, worker))
            self.search_all(&search)
            self.entries[search.row] = search.best
            self.note_work(&search, worker)

    cdef void search_batch(self, Py_ssize_t home, int worker) noexcept nogil:
        """The first searches of one block's clusters, in step, so that each other block is fetched once."""
        cdef Search searches[BLOCK]
        cdef unsigned lanes[BLOCK]
        cdef float estimates[BLOCK]
        cdef float* values = <float*>thread_local(self.values, worker)
        cdef Py_ssize_t count = min(<Py_ssize_t>BLOCK, self.roster.places - home * BLOCK), number, i
        for i in range(count):
            searches[i] = self.begin(self.roster.rows[home * BLOCK + i], values + i * self.roster.d)
            self.scan_home(&searches[i])
            lanes[i] = ~0U
        for number in range(home - 1, -1, -1):  # the older clusters, at this stage, are those before
            for i in range(count):
                if self.prunes and (number == home - 1 or number % BLOCK == BLOCK - 1):
                    lanes[i] = self.kernels.boxes(
                        &searches[i].probe, self.roster.block(1, number // BLOCK), estimates
                    )
                if lanes[i] >> number % BLOCK & 1:
                    self.scan(&searches[i], number, 1)
        for i in range(count):
            self.entries[searches[i].row] = searches[i].best
            self.note_work(&searches[i], worker)

    cdef void search_part(self, Search* search, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """Search blocks start..stop."""
        cdef Py_ssize_t number
        cdef unsigned marked
        for number in range(start // BLOCK, (stop + BLOCK - 1) // BLOCK):
            marked = marks_for(number * BLOCK, start, stop)
            if self.prunes:
                self.visit(search, 1, number, marked)
            else:
                while marked:
                    marked = self.scan(search, number * BLOCK, marked)


cdef void each_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    (<ClosestCentres>context).search_each(start, stop, worker)


cdef void batch_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Py_ssize_t home
    for home in range(start // BLOCK, (stop + BLOCK - 1) // BLOCK):
        (<ClosestCentres>context).search_batch(home, worker)


cdef void part_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    (<ClosestCentres>context).search_part((<ClosestCentres>context).search_of(worker), start, stop)


cdef int merge_screened(Centroids clusters, Pair* merges) except -1:
    members = distinct_rows(clusters.space.points, merges)
    cdef Py_ssize_t copies = clusters.n - len(members), step
    for step in range(copies):
        clusters.merge(merges[step].own, merges[step].other)
    cdef ClosestCentres merging = ClosestCentres(clusters)
    merging.enrol(members)
    if not merging.screen_pays():
        return merge_lined_up(clusters, merges, copies)
    merging.make_entries()
    merging.merge_all(merges, copies)
    cdef Py_ssize_t* counts
    for worker in range(clusters.executor.threads):
        counts = <Py_ssize_t*>thread_local(merging.counts, worker)
        count_distances(0, counts[0], counts[1])
    return count_distances((clusters.n - 1) * (clusters.n - 1), 0, 0)
