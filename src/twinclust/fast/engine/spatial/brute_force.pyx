"""Finding near rows by passing every target before every row, with a sieve that lets few pairs through.

Targets come a *stretch* at a time, which stays in the cache while all the rows meet it. Rows that have their
answer then drop out. Within a stretch, a tile of rows meets a *chunk* at a time, and its radii may shrink
in between. sieves.pyx has the sieves, and questions.pyx what becomes of the pairs.
"""

import numpy as np

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, uint32_t

from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.arena cimport data_ptr, thread_local
from twinclust.fast.engine.runtime.cpu cimport round_up
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances
from twinclust.fast.engine.spatial.index cimport Finder, Sheet
from twinclust.fast.engine.spatial.queries cimport Question

from twinclust.fast.engine.spatial.index import TooSlow
from twinclust.fast.engine.spatial.queries import WhichAreCores, WhichAreLinked, WhichAreNearest, WhichReaches

cdef enum:
    STRETCH_BYTES = 1 << 20
    MOST_NEIGHBOURS = 1 << 21  # held at a time; more queries than that allows are scanned in batches
    SAMPLING = 12  # from LEAST_GUESSED neighbours up, one target in so many is scanned first
    LEAST_GUESSED = 20
    GROWTH = 3  # a chunk is this many times smaller than all before it, since the first radii are loose


cdef class Scan(Finder):
    def __init__(self, Executor executor, Space space, double patience):
        Finder.__init__(self, executor, space, patience)
        self.kernels, self.desks = radius_filter_for(executor.target), executor.arena.per_thread(sizeof(Desk))

    cdef int aim(self, const int32_t* targets, Py_ssize_t count) except -1:
        """Get ready to sift these points."""
        raise NotImplementedError

    cdef void load(self, Desk* desk) noexcept nogil:
        """Get ready to sift for the desk's members."""

    cdef void sift(self, Desk* desk, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
        """For each of targets first..last, mark at least the members that have it within their radius."""

    cdef void measure(self, Desk* desk) noexcept nogil:
        """Fill in the reference's distances for the waiting pairs."""

    def nearest(self, Sheet sheet):
        cdef Py_ssize_t k = sheet.answers.k, n = self.space.n, batch = max(1, MOST_NEIGHBOURS // k)
        for start in range(0, self.space.n_queries, batch):
            stop = min(start + batch, self.space.n_queries)
            question, rows = WhichAreNearest(self.space, start, stop, k), span(start, stop)
            if k >= LEAST_GUESSED and n >= SAMPLING * k:
                # Most of the work goes on rows that are later displaced. A radius from a sample spares them.
                expected = <double>k / <double>SAMPLING
                sampled = WhichAreNearest(self.space, start, stop, int(expected + 2 * sqrt(expected) + 1))
                self.scan(sampled, span(start, stop), span(0, n, SAMPLING))
                question.guess_from(sampled)
                self.scan(question, rows, span(0, n))
                rows = question.forget_wrong_guesses()
            self.scan(question, rows, span(0, n))
            question.report(sheet)

    def cores(self, eps, weighing):
        question = WhichAreCores(eps, weighing, self.space.n)
        self.scan(question, span(0, self.space.n), span(0, self.space.n))
        return question.result

    def link(self, eps, is_core, sets):
        cores = where(is_core)
        question = WhichAreLinked(eps, cores, self.space.n)
        self.scan(question, cores.copy(), cores)
        question.report(sets)

    def reach(self, eps, labels, reached):
        found = reached.copy()  # a scan that gives up must leave no half-answers
        self.scan(WhichReaches(eps, labels, found), where(reached < 0), where(labels >= 0))
        reached[:] = found

    cdef int scan(self, Question question, rows, targets) except -1:
        """Let each listed query meet each listed point. `rows` is used up."""
        cdef Py_ssize_t count = len(rows), total = len(targets), size, kept, i
        cdef Py_ssize_t stretch = round_up(STRETCH_BYTES // self.target_bytes + 1, CHUNK)
        cdef int32_t row
        self.question, self.rows, self.targets = question, <int32_t*>data_ptr(rows), <int32_t*>data_ptr(targets)
        if count:
            self.aim(self.targets, total)
        self.last = 0
        while self.last < total and count and not question.is_answered():
            # Under a wide eps, the first few targets link every row.
            size = CHUNK if question.is_mutual and not self.last else stretch
            self.first, self.last, kept = self.last, min(self.last + size, total), 0
            for i in range(count):
                row = self.rows[i]
                self.rows[kept] = row
                if not (question.is_mutual and row <= self.targets[self.first]):
                    kept += question.radius(row) >= 0
            count = kept
            if count:
                self.executor.parallel_for(shard, <void*>self, count, 100 + (self.last - self.first) * self.nanoseconds)
                self.take_stock()
        return 0

    cdef int take_stock(self) except -1:
        """Add to the tally, and give up if any thread has."""
        cdef Desk* desk
        for worker in range(self.executor.threads):
            desk = <Desk*>thread_local(self.desks, worker)
            if self.is_weary(desk):
                raise TooSlow
            if self.is_exact:
                count_distances(0, 0, desk.sifted)
            else:
                count_distances(0, desk.sifted, desk.measured)
            desk.sifted, desk.measured, desk.allowance = 0, 0, 0
        return 0

    cdef bint is_weary(self, const Desk* desk) noexcept nogil:
        """The 1,000 keeps one unlucky tile from deciding."""
        return desk.measured > 1000 + desk.allowance + self.patience * (1 + desk.sifted)

    cdef void scan_tile(self, Desk* desk, const int32_t* rows, int count) noexcept nogil:
        cdef Py_ssize_t size
        cdef int lane
        for lane in range(SIEVE_ROWS):
            desk.members[lane], desk.radii[lane] = rows[min(lane, count - 1)], -INFINITY
        desk.count, desk.first = count, self.first
        self.load(desk)
        self.review(desk)
        while desk.first < self.last and desk.lanes:
            if self.question.is_mutual and self.targets[desk.first] >= rows[count - 1]:
                break
            size = round_up(desk.first // GROWTH + 1, SIEVE_STEP)
            size = min(size, <Py_ssize_t>CHUNK, self.last - desk.first)
            self.sift(desk, desk.first, desk.first + size)
            self.follow_marks(desk, size)
            desk.first += size
        desk.sifted += count * (desk.first - self.first)
        desk.allowance += count * self.question.allowance

    cdef void review(self, Desk* desk) noexcept nogil:
        """Ask what each member still wants. An old answer is safe: it only lets more pairs through."""
        cdef uint32_t lanes = 0
        cdef int lane
        for lane in range(desk.count):
            desk.radii[lane] = self.question.radius(desk.members[lane])
            desk.sides[lane] = self.question.row_side(desk.members[lane])
            lanes |= <uint32_t>(desk.radii[lane] >= 0) << lane
        desk.lanes = lanes

    cdef void follow_marks(self, Desk* desk, Py_ssize_t count) noexcept nogil:
        cdef int32_t places[CHUNK + SIEVE_ROWS]
        cdef Py_ssize_t i, waiting
        cdef uint32_t marked
        cdef int32_t target
        for i in range(self.kernels.marked(desk.marks, count, desk.lanes, places)):
            target, waiting = self.targets[desk.first + places[i]], desk.waiting
            marked = self.kernels.other_sides(desk.sides, self.question.target_side(target))
            marked &= desk.marks[places[i]] & desk.lanes
            while marked:
                desk.rows[waiting], desk.targets[waiting] = desk.members[lowest_bit(marked)], target
                desk.places[waiting] = lowest_bit(marked) * CHUNK + places[i]
                waiting += 1
                marked &= marked - 1
            desk.waiting = waiting
            if waiting >= BATCH:
                self.settle(desk)
        if desk.waiting:
            self.settle(desk)

    cdef void settle(self, Desk* desk) noexcept nogil:
        cdef Py_ssize_t pair
        self.measure(desk)
        for pair in range(desk.waiting):
            self.question.meet(desk.rows[pair], desk.targets[pair], desk.distances[pair])
        desk.measured += desk.waiting
        desk.waiting = 0
        self.review(desk)


cdef void shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Desk* desk = <Desk*>thread_local((<Scan>context).desks, worker)
    desk.worker = worker
    while start < stop and not (<Scan>context).is_weary(desk):
        (<Scan>context).scan_tile(desk, (<Scan>context).rows + start, min(stop - start, <Py_ssize_t>SIEVE_ROWS))
        start += SIEVE_ROWS


cdef span(start, stop, step=1):
    return np.arange(start, stop, step, dtype=np.int32)


cdef where(mask):
    return np.flatnonzero(mask).astype(np.int32)
