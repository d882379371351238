"""Finding every row's nearest centre with as little arithmetic as can be proved enough.

Each stage settles the rows it can be sure of, and hands the rest to the next:

    bounds (no distances) → int8 screen → float32 screen → the reference's float64 arithmetic
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from twinclust.fast.accel.kmeans.hamerly cimport Bounds
from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.data.kernels cimport magnitudes_for
from twinclust.fast.engine.exact.cluster_sums cimport ClusterSums
from twinclust.fast.engine.metric.kernels cimport Nearest, nearest_scratch, to_centres_for
from twinclust.fast.engine.runtime.arena cimport thread_local
from twinclust.fast.engine.runtime.cpu cimport MOST_LANES
from twinclust.fast.engine.runtime.executor cimport ROW_ALIGNMENT, Executor
from twinclust.fast.engine.runtime.tally cimport count_distances
from twinclust.fast.engine.screen.kernels cimport (
    MOST_SCREENED_CENTRES, Codes, nearest_centre_for, screen_scratch, codes_size
)
from twinclust.fast.engine.screen.quantised_rows cimport Quantiser, origin_and_scale, prefers_int8, worth_screening

from twinclust.contract.inputs import LARGEST_VALUE

cdef enum:
    LARGEST_SHARD = 16384  # rows; long enough that the few left after pruning still fill whole tiles
    BATCH = 512  # rows taken through every stage together, while they are in the cache
    TRIAL = 256  # rows that a screen may fail before it is judged
    REFINING_COST = 10  # × (d + 100) for a refined pair, where a pair in the float32 screen costs d + 5
    FEW_PAIRS = 2500  # of a row and a centre; under this, sketching the centres costs more than it saves
    FEW_CENTRES = 2  # with so few, the rows that int8 leaves are measured as soon as sketched again
    VISITS = 8  # how often a fit typically returns to a row, which repays storing its int8 codes


cdef Search new_search(Executor executor, Table points, Py_ssize_t k, int32_t* labels, ClusterSums sums):
    """With `sums`, a search for a fit: it keeps them up to date, and keeps bounds from pass to pass.

    `labels` then needs MOST_LANES spare places, holding 0.
    """
    cdef Search search = Search.__new__(Search)
    search.executor, search.points, search.sums, search.sketches = executor, points, sums, []
    search.exact, search.screening = to_centres_for(executor.target), nearest_centre_for(executor.target)
    search.scale, search.nearest, search.is_first = 1, Nearest(labels, NULL, NULL), True
    search.largest_value = LARGEST_VALUE
    if sums is not None and executor.settings.pruning:
        search.scale = origin_and_scale(points)[1]
        search.bounds = Bounds(executor, points, k, <size_t>labels, search.scale)
        search.nearest = search.bounds.nearest
    if worth_screening(executor, points, k) and (points.n * k >= FEW_PAIRS or executor.settings.screen != "auto"):
        if prefers_int8(executor, points, k * VISITS if sums is not None and not points.is_mapped else k):
            search.add_screen(Quantiser(executor, points, True))
        if k > FEW_CENTRES or not search.screen_count or executor.settings.screen != "auto":
            search.add_screen(Quantiser(executor, points, False))
    search.lists = executor.arena.per_thread((min(points.n, <Py_ssize_t>LARGEST_SHARD) + MOST_LANES) * sizeof(int32_t))
    search.progress = executor.arena.per_thread(sizeof(Progress))
    return search


cdef void assign_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    (<Search>context).assign_shard(start, stop, worker)


cdef class Search:
    cdef int add_screen(self, Quantiser sketches) except -1:
        if sketches.codes.is_int8 and self.sums is not None and not self.points.is_mapped:
            sketches.store_rows(self.points)
        self.screens[self.screen_count] = Screen(&sketches.codes, NULL)
        self.sketches.append(sketches)
        self.screen_count += 1
        return 0

    cdef int make_room(self, Py_ssize_t k) except -1:
        k = max(k, 2 * self.room)  # the executor keeps the old memory, so grow seldom
        cdef Py_ssize_t size = nearest_scratch(self.points.d) * sizeof(double), i
        cdef const Codes* codes
        for i in range(self.screen_count):
            codes = self.screens[i].codes
            self.screens[i].centres = <float*>self.executor.arena.alloc(codes_size(codes, k) * sizeof(float))
            size = max(size, screen_scratch(codes, k) * <Py_ssize_t>sizeof(float))
        self.scratch = self.executor.arena.per_thread(size)
        if self.bounds is not None:
            self.bounds.make_room(k)
        self.room = k
        return 0

    cdef Py_ssize_t assign(self, Table centres) except -1:
        """Label every row, given float64 centres that will not be changed. Return how many labels changed."""
        cdef Py_ssize_t changed = 0, screened = 0, exact = 0, i
        self.centres = centres
        if centres.n > MOST_SCREENED_CENTRES:
            self.screen_count = 0
        if centres.n > self.room:
            self.make_room(centres.n)
        for i in range(self.screen_count):
            (<Quantiser>self.sketches[i]).encode_centres(&centres.rows, self.screens[i].centres)
        if self.bounds is not None and not self.is_first:
            self.bounds.follow(centres)
        memset(self.progress.start, 0, self.progress.stride * self.executor.threads)
        cdef double nanoseconds = 2 + (centres.n + 16) * (centres.d + 5) / 120.0
        self.executor.parallel_for(assign_shard, <void*>self, self.points.n, nanoseconds, ROW_ALIGNMENT, LARGEST_SHARD)
        self.is_first = False
        if self.bounds is not None:
            self.bounds.previous = centres
        cdef Progress* progress
        for i in range(self.executor.threads):
            progress = <Progress*>thread_local(self.progress, i)
            changed += progress.changed
            screened += progress.screened
            exact += progress.exact
            if progress.saw_bad_value:
                self.points.check()
        count_distances(self.points.n * centres.n, screened, exact)
        return changed

    cdef void assign_shard(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
        cdef int32_t* rows = <int32_t*>thread_local(self.lists, worker)
        cdef int32_t* labels = self.nearest.labels
        cdef int32_t batch[BATCH]
        cdef int32_t was[BATCH]
        cdef Py_ssize_t count = stop - start, size, i
        if self.bounds is None or self.is_first:
            for i in range(count):
                rows[i] = start + i
        else:
            count = self.bounds.doubtful(start, stop, rows)
        while count:
            size = min(count, <Py_ssize_t>BATCH)
            if self.sums is None:
                self.settle(rows, size, worker)
            else:
                for i in range(size):
                    was[i] = labels[rows[i]]
                memcpy(batch, rows, size * sizeof(int32_t))
                self.settle(batch, size, worker)
                (<Progress*>thread_local(self.progress, worker)).changed += self.sums.move_all(
                    rows, was, size, labels, worker
                )
            rows += size
            count -= size

    cdef void settle(self, int32_t* rows, Py_ssize_t count, int worker) noexcept nogil:
        cdef Progress* progress = <Progress*>thread_local(self.progress, worker)
        cdef void* scratch = thread_local(self.scratch, worker)
        cdef Py_ssize_t k = self.centres.n, d = self.centres.d, i
        cdef int64_t refined
        for i in range(self.screen_count):
            # A screen that fails most rows (tight groups far apart, say) sits out the rest of the pass.
            if count and progress.failed[i] < TRIAL + progress.tried[i] * 2 // 3:
                progress.tried[i] += count
                progress.screened += count * k
                refined = 0
                count = self.screening.nearest(self.screens[i].codes, &self.points.rows, rows, count,
                                               &self.centres.rows, self.screens[i].centres, self.nearest,
                                               <float*>scratch, &refined)
                progress.exact += refined
                # Refining counts as failing as many rows as the float32 screen does in that time.
                progress.failed[i] += count + refined * (REFINING_COST * (d + 100)) // (k * (d + 5))
        if count and not self.points.checked:
            # No screen settles a row with a bad value, so only this stretch can hold one.
            if not magnitudes_for(self.executor.target).scan(&self.points.rows, rows[0], rows[count - 1] + 1).largest <= (
                self.largest_value
            ):
                progress.saw_bad_value = True
        progress.exact += count * k
        self.exact.nearest(&self.points.rows, rows, count, <const double*>self.centres.rows.data, k,
                           self.scale, self.nearest, <double*>scratch)

    cdef void forget(self, Py_ssize_t row) noexcept:
        """Drop what is known about a row that was given another label from outside."""
        if self.bounds is not None:
            self.nearest.upper[row], self.nearest.lower[row] = INFINITY, 0
