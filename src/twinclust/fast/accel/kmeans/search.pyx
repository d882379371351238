"""Finding every row's nearest centre with as little arithmetic as can be proved enough.

Each stage labels the rows it can be sure of, and hands the rest to the next:

    Hamerly bounds (hamerly.pyx) → int8 screen → float32 screen → SIMD loop, in the reference's arithmetic
"""

import numpy as np

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.data.kernels cimport magnitudes_for
from twinclust.fast.engine.exact.cluster_sums cimport ClusterSums
from twinclust.fast.engine.metric.kernels cimport Nearest, nearest_scratch, to_centres_for
from twinclust.fast.engine.runtime.arena cimport data_ptr, thread_local
from twinclust.fast.engine.runtime.cpu cimport MOST_LANES
from twinclust.fast.engine.runtime.executor cimport ROW_ALIGNMENT, Executor
from twinclust.fast.engine.runtime.tally cimport count_distances
from twinclust.fast.engine.screen.kernels cimport (
    MOST_SCREENED_CENTRES, codes_size, nearest_centre_for, screen_scratch
)
from twinclust.fast.engine.screen.quantised_rows cimport Quantiser

from twinclust.contract import inputs

cdef double LARGEST_VALUE = inputs.LARGEST_VALUE

cdef enum:
    LARGEST_SHARD = 16384  # rows; long enough that the few left after pruning still fill whole tiles
    BATCH = 512  # rows taken through every stage together, while they are in the cache
    TRIAL = 256  # rows that a screen may fail before it is judged
    RECHECK_COST = 10  # × (d + 100) for a pair that int8 rechecks, where a pair in float32 costs d + 5


cdef struct Counts:  # of one thread, in one pass
    int64_t changed  # labels
    int64_t screened, exact  # distances, for the tally
    int64_t tried[MOST_SCREENS]  # rows that each screen was given,
    int64_t failed[MOST_SCREENS]  # and those that it left in doubt
    bint saw_bad_value


cdef void assign_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    (<CentreSearch>context).assign_shard(start, stop, worker)


cdef class CentreSearch:
    """Read from `assign`, which gives threads `assign_shard`, which calls `label_batch` for the stages."""

    def __init__(self, Executor executor, Table points, list routes, ClusterSums sums):
        self.executor, self.points, self.sums, self.scale = executor, points, sums, 1
        padded = np.empty(points.n + MOST_LANES, np.int32)  # SIMD reads past the last row
        self.labels, self.nearest = padded[: points.n], Nearest(<int32_t*>data_ptr(padded), NULL, NULL)
        if sums is not None:
            padded[: points.n], padded[points.n :] = -1, 0  # so that every row moves into the sums
        self.quantisers = [Quantiser(executor, points, "int8" in name) for name in routes if "screen" in name]
        cdef Quantiser quantiser
        for quantiser in self.quantisers:
            if quantiser.codes.is_int8 and sums is not None and not points.is_mapped:
                quantiser.store_rows(points)
            self.row_codes[self.screens] = &quantiser.codes
            self.screens += 1
        cdef Py_ssize_t longest = min(points.n, <Py_ssize_t>LARGEST_SHARD) + MOST_LANES
        self.lists = executor.arena.per_thread(longest * sizeof(int32_t))
        self.counts = executor.arena.per_thread(sizeof(Counts))

    cdef int make_room(self, Py_ssize_t k) except -1:
        """Allocate the codes and scratch for up to k centres."""
        cdef Py_ssize_t size = nearest_scratch(self.points.d) * sizeof(double), i
        for i in range(self.screens):
            self.centre_codes[i] = <float*>self.executor.arena.alloc(
                codes_size(self.row_codes[i], k) * sizeof(float)
            )
            size = max(size, screen_scratch(self.row_codes[i], k) * <Py_ssize_t>sizeof(float))
        self.scratch, self.room = self.executor.arena.per_thread(size), k
        return 0

    cdef set_centres(self, Table centres):
        self.centres = centres
        if centres.n > MOST_SCREENED_CENTRES:
            self.screens = 0
        if centres.n > self.room:
            self.make_room(max(centres.n, 2 * self.room))  # the arena keeps the old memory, so grow seldom

    cpdef Py_ssize_t assign(self, Table centres) except -1:
        """Label every row, given float64 centres that will not be changed. Return how many labels changed."""
        cdef Py_ssize_t changed = 0, i
        self.set_centres(centres)
        for i in range(self.screens):
            (<Quantiser>self.quantisers[i]).encode_centres(&centres.rows, self.centre_codes[i])
        memset(self.counts.start, 0, self.counts.stride * self.executor.threads)
        cdef double nanoseconds = 2 + (centres.n + 16) * (centres.d + 5) / 120.0  # for a row
        self.executor.parallel_for(
            assign_shard, <void*>self, self.points.n, nanoseconds, ROW_ALIGNMENT, LARGEST_SHARD
        )
        count_distances(self.points.n * centres.n, 0, 0)
        cdef Counts* counts
        for i in range(self.executor.threads):
            counts = <Counts*>thread_local(self.counts, i)
            changed += counts.changed
            count_distances(0, counts.screened, counts.exact)
            if counts.saw_bad_value:
                self.points.check()
        return changed

    def forget(self, row: int) -> None:
        """Drop whatever is known about a row that was given a label from outside."""

    cdef Py_ssize_t list_rows(self, Py_ssize_t start, Py_ssize_t stop, int32_t* rows) noexcept nogil:
        """List the rows of a shard that must be searched, and return their number. Here, all must."""
        cdef Py_ssize_t row
        for row in range(start, stop):
            rows[row - start] = row
        return stop - start

    cdef void assign_shard(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
        """A fit copies each batch's list, which the screens overwrite, to move those rows' sums after."""
        cdef Counts* counts = <Counts*>thread_local(self.counts, worker)
        cdef int32_t* rows = <int32_t*>thread_local(self.lists, worker)
        cdef int32_t* labels = self.nearest.labels
        cdef int32_t[BATCH] batch, old_labels
        cdef Py_ssize_t size, i, count = self.list_rows(start, stop, rows)
        while count:
            size = min(count, <Py_ssize_t>BATCH)
            if self.sums is None:
                self.label_batch(rows, size, worker)
            else:
                for i in range(size):
                    batch[i], old_labels[i] = rows[i], labels[rows[i]]
                self.label_batch(batch, size, worker)
                counts.changed += self.sums.move_all(rows, old_labels, size, labels, worker)
            rows += size
            count -= size

    cdef void label_batch(self, int32_t* rows, Py_ssize_t count, int worker) noexcept nogil:
        """Each screen overwrites the list with the rows that it leaves in doubt."""
        cdef Counts* counts = <Counts*>thread_local(self.counts, worker)
        cdef void* scratch = thread_local(self.scratch, worker)
        cdef Py_ssize_t k = self.centres.n, d = self.centres.d, target = self.executor.target, i
        cdef int64_t rechecked
        cdef double largest
        for i in range(self.screens):
            # A screen that fails most rows (tight groups far apart, say) sits out the rest of the pass.
            if count and counts.failed[i] < TRIAL + counts.tried[i] * 2 // 3:
                counts.tried[i] += count
                counts.screened += count * k
                rechecked = 0
                count = nearest_centre_for(target).nearest(
                    self.row_codes[i], &self.points.rows, rows, count, &self.centres.rows,
                    self.centre_codes[i], self.nearest, <float*>scratch, &rechecked,
                )
                counts.exact += rechecked
                # Rechecking counts as failing as many rows as the float32 screen does in that time.
                counts.failed[i] += count + rechecked * (RECHECK_COST * (d + 100)) // (k * (d + 5))
        if count and not self.points.checked:
            # No screen labels a row with a bad value, so only this stretch can hold one.
            largest = magnitudes_for(target).scan(&self.points.rows, rows[0], rows[count - 1] + 1).largest
            counts.saw_bad_value |= not largest <= LARGEST_VALUE
        counts.exact += count * k
        to_centres_for(target).nearest(
            &self.points.rows, rows, count, <const double*>self.centres.rows.data, k, self.scale,
            self.nearest, <double*>scratch,
        )
