"""Finding every row's nearest centre with as little arithmetic as can be proved enough.

Each stage settles the rows it can be sure of, and hands the rest to the next:

    bounds (no distances) → int8 screen → float32 screen → the reference's float64 arithmetic
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from twinclust.fast.support.bounds cimport Bounds
from twinclust.fast.support.crew cimport ROW_ALIGNMENT, Crew, share
from twinclust.fast.support.kernels cimport (
    MOST_LANES, MOST_SCREENED_CENTRES, Nearest, Sketch, exact_for, nearest_scratch, screen_for,
    screen_scratch, sketch_size
)
from twinclust.fast.support.sketches cimport Sketches, frame, prefers_int8, worth_screening
from twinclust.fast.support.sums cimport Sums
from twinclust.fast.support.table cimport Table

from twinclust.contract.inputs import LARGEST_VALUE

cdef enum:
    LARGEST_SHARD = 16384  # rows; long enough that the few left after pruning still fill whole tiles
    BATCH = 512  # rows taken through every stage together, while they are in the cache
    TRIAL = 256  # rows that a screen may fail before it is judged
    REFINING_COST = 10  # × (d + 100) for a refined pair, where a pair in the float32 screen costs d + 5
    FEW_PAIRS = 2500  # of a row and a centre; under this, sketching the centres costs more than it saves
    FEW_CENTRES = 2  # with so few, the rows that int8 leaves are measured as soon as sketched again
    VISITS = 8  # how often a fit typically returns to a row, which repays storing its int8 sketch


cdef Search new_search(Crew crew, Table points, Py_ssize_t k, int32_t* labels, Sums sums):
    """With `sums`, a search for a fit: it keeps them up to date, and keeps bounds from pass to pass.

    `labels` then needs MOST_LANES spare places, holding 0.
    """
    cdef Search search = Search.__new__(Search)
    search.crew, search.points, search.sums, search.sketches = crew, points, sums, []
    search.exact, search.screening = exact_for(crew.target), screen_for(crew.target)
    search.scale, search.nearest, search.is_first = 1, Nearest(labels, NULL, NULL), True
    search.largest_value = LARGEST_VALUE
    if sums is not None and crew.settings.pruning:
        search.scale = frame(points)[1]
        search.bounds = Bounds(crew, points, k, <size_t>labels, search.scale)
        search.nearest = search.bounds.nearest
    if worth_screening(crew, points, k) and (points.n * k >= FEW_PAIRS or crew.settings.screen != "auto"):
        if prefers_int8(crew, points, k * VISITS if sums is not None and not points.is_mapped else k):
            search.add_screen(Sketches(crew, points, True))
        if k > FEW_CENTRES or not search.screen_count or crew.settings.screen != "auto":
            search.add_screen(Sketches(crew, points, False))
    search.lists = crew.take_each((min(points.n, <Py_ssize_t>LARGEST_SHARD) + MOST_LANES) * sizeof(int32_t))
    search.progress = crew.take_each(sizeof(Progress))
    return search


cdef void assign_shard(void* owner, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    (<Search>owner).assign_shard(start, stop, worker)


cdef class Search:
    cdef int add_screen(self, Sketches sketches) except -1:
        if sketches.sketch.is_int8 and self.sums is not None and not self.points.is_mapped:
            sketches.store_rows(self.points)
        self.screens[self.screen_count] = Screen(&sketches.sketch, NULL)
        self.sketches.append(sketches)
        self.screen_count += 1
        return 0

    cdef int make_room(self, Py_ssize_t k) except -1:
        k = max(k, 2 * self.room)  # the crew keeps the old memory, so grow seldom
        cdef Py_ssize_t size = nearest_scratch(self.points.d) * sizeof(double), i
        cdef const Sketch* sketch
        for i in range(self.screen_count):
            sketch = self.screens[i].sketch
            self.screens[i].centres = <float*>self.crew.take(sketch_size(sketch, k) * sizeof(float))
            size = max(size, screen_scratch(sketch, k) * <Py_ssize_t>sizeof(float))
        self.scratch = self.crew.take_each(size)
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
            (<Sketches>self.sketches[i]).sketch_centres(&centres.rows, self.screens[i].centres)
        if self.bounds is not None and not self.is_first:
            self.bounds.follow(centres)
        memset(self.progress.start, 0, self.progress.stride * self.crew.threads)
        cdef double nanoseconds = 2 + (centres.n + 16) * (centres.d + 5) / 120.0
        self.crew.run(assign_shard, <void*>self, self.points.n, nanoseconds, ROW_ALIGNMENT, LARGEST_SHARD)
        self.is_first = False
        if self.bounds is not None:
            self.bounds.previous = centres
        cdef Progress* progress
        for i in range(self.crew.threads):
            progress = <Progress*>share(self.progress, i)
            changed += progress.changed
            screened += progress.screened
            exact += progress.exact
            if progress.saw_bad_value:
                self.points.check()
        self.crew.count(self.points.n * centres.n, screened, exact)
        return changed

    cdef void assign_shard(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
        cdef int32_t* rows = <int32_t*>share(self.lists, worker)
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
                (<Progress*>share(self.progress, worker)).changed += self.sums.move_all(
                    rows, was, size, labels, worker
                )
            rows += size
            count -= size

    cdef void settle(self, int32_t* rows, Py_ssize_t count, int worker) noexcept nogil:
        cdef Progress* progress = <Progress*>share(self.progress, worker)
        cdef void* scratch = share(self.scratch, worker)
        cdef Py_ssize_t k = self.centres.n, d = self.centres.d, i
        cdef int64_t refined
        for i in range(self.screen_count):
            # A screen that fails most rows (tight groups far apart, say) sits out the rest of the pass.
            if count and progress.failed[i] < TRIAL + progress.tried[i] * 2 // 3:
                progress.tried[i] += count
                progress.screened += count * k
                refined = 0
                count = self.screening.nearest(self.screens[i].sketch, &self.points.rows, rows, count,
                                               &self.centres.rows, self.screens[i].centres, self.nearest,
                                               <float*>scratch, &refined)
                progress.exact += refined
                # Refining counts as failing as many rows as the float32 screen does in that time.
                progress.failed[i] += count + refined * (REFINING_COST * (d + 100)) // (k * (d + 5))
        if count and not self.points.checked:
            # No screen settles a row with a bad value, so only this stretch can hold one.
            if not self.exact.magnitudes(&self.points.rows, rows[0], rows[count - 1] + 1).largest <= (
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
