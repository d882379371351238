"""A screen for FasterPAM's swaps: the changes of a block of candidates, estimated one to a SIMD lane.

A swap's change is a loss minus a gain. Each is a sum of n terms that are never negative and are rounded once,
so in any order it is within n·2⁻⁵³ of exact, relatively. A comparison is trusted only if it holds by more.
"""

import numpy as np

cimport cython
from libc.stdint cimport int32_t
from libc.string cimport memset

from twinclust.fast.engine.metric.pairwise cimport Blocks, point_blocks, query_blocks
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.arena cimport PerThread, thread_local
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances, take_route

from twinclust.contract.memory import memory_size


cdef extern from "medoids/swaps.h" nogil:
    enum:
        BLOCK

    ctypedef struct Assigned:
        const double* weights
        const int32_t* labels
        const double* first
        const double* second

    ctypedef struct swaps_kernels:
        void add(Assigned, const double* distances, Py_ssize_t start, Py_ssize_t stop, double* gains,
                 double* losses) nogil

    const swaps_kernels* swaps_for(int target)

cdef enum:
    UNSURE = -1
    NO_SWAP = -2

# From so many columns on, reading a distance back from memory is quicker than measuring it again.
# Squares are the quickest to measure.
cdef Py_ssize_t WIDE = 12, WIDE_FOR_SQUARES = 32


def plan(Space space, Py_ssize_t k, weights, labels, first, second):
    """A screen that watches these arrays, or None for the plain loop."""
    cdef Executor executor = Executor(space.work)
    if executor.plain:
        take_route("plain loop")
        return None
    is_wide = space.d >= (WIDE_FOR_SQUARES if space.metric.has_screen else WIDE)
    is_stored = is_wide and 8.0 * space.n * space.n_queries < memory_size() / 4
    take_route("stored distances" if is_stored else "SIMD blocks")
    return SwapScreen(executor, space, k, is_stored, weights, labels, first, second)


@cython.final
cdef class SwapScreen:
    cdef Executor executor
    cdef Blocks rows, candidates
    cdef Assigned assigned
    cdef Py_ssize_t k
    cdef double margin  # the relative error that a comparison must exceed
    cdef double[:, :, ::1] distances  # by slot, row and lane. A block's slot is its number, or the only one
    cdef Py_ssize_t[::1] held  # the block in each slot
    cdef Py_ssize_t block, slot  # those in hand
    cdef PerThread sums  # for each lane: the gain, then the loss of each medoid

    def __init__(self, Executor executor, Space space, Py_ssize_t k, bint is_stored,
                 const double[::1] weights, const int32_t[::1] labels,
                 const double[::1] first, const double[::1] second):
        self.executor, self.k, self.candidates = executor, k, point_blocks(executor, space)
        self.rows = query_blocks(executor, space) if space.has_queries else self.candidates
        self.assigned = Assigned(&weights[0], &labels[0], &first[0], &second[0])
        self.margin = (space.n_queries + 8) * 2.0**-51
        slots = (space.n + BLOCK - 1) // BLOCK if is_stored else 1
        self.distances, self.held = np.zeros((slots, space.n_queries, BLOCK)), np.full(slots, -1, np.intp)
        self.sums = executor.arena.per_thread((k + 1) * BLOCK * sizeof(double))

    def measure(self, Py_ssize_t candidate, double[::1] out):
        """Each row's distance to one candidate."""
        cdef Py_ssize_t i, block = candidate // BLOCK, slot = block % self.held.shape[0]
        if self.held[slot] == block:
            for i in range(self.rows.n):
                out[i] = self.distances[slot, i, candidate % BLOCK]
        else:
            self.rows.fill(0, self.rows.n, self.candidates, candidate, candidate + 1, &out[0], 1)

    def next_swap(self, Py_ssize_t start, Py_ssize_t stop):
        """The first candidate that may lower the total, or `stop`; and the medoid to go, or UNSURE."""
        cdef Py_ssize_t candidate, medoid
        for candidate in range(start, stop):
            if candidate == start or candidate % BLOCK == 0:
                self.estimate(candidate // BLOCK)
            medoid = self.verdict(candidate % BLOCK)
            if medoid != NO_SWAP:
                return candidate, medoid
        return stop, UNSURE

    cdef int estimate(self, Py_ssize_t block) except -1:
        """Leave the block's gains and losses in the first thread's sums."""
        cdef Py_ssize_t size = (self.k + 1) * BLOCK, i
        cdef double* totals = <double*>thread_local(self.sums, 0)
        cdef double nanoseconds = 0.1
        cdef int worker
        self.block, self.slot = block, block % self.held.shape[0]
        if self.held[self.slot] != block:
            nanoseconds += self.candidates.nanoseconds
            count_distances(0, 0, BLOCK * self.rows.n)
        memset(totals, 0, self.sums.stride * self.executor.threads)
        self.executor.parallel_for(estimate_shard, <void*>self, self.rows.n, BLOCK * nanoseconds, BLOCK)
        self.held[self.slot] = block
        for worker in range(1, self.executor.threads):
            for i in range(size):
                totals[i] += (<double*>thread_local(self.sums, worker))[i]
        return 0

    cdef void add_rows(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
        """A square of distances at a time, so that they are added while they are in the first cache."""
        cdef double* sums = <double*>thread_local(self.sums, worker)
        cdef const double* distances = &self.distances[self.slot, 0, 0]
        cdef Py_ssize_t end
        while start < stop:
            end = min(start + BLOCK, stop)
            if self.held[self.slot] != self.block:
                self.fill_square(start, end)
            swaps_for(self.executor.target).add(self.assigned, distances, start, end, sums, sums + BLOCK)
            start = end

    cdef void fill_square(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """Distances are symmetric, so a square whose mirror image is stored is copied from that."""
        cdef Py_ssize_t first = self.block * BLOCK, last = min(first + BLOCK, self.candidates.n), i, j
        cdef Py_ssize_t mirror = start // BLOCK
        cdef double* square = &self.distances[self.slot, start, 0]
        if self.rows is self.candidates and self.held.shape[0] > 1 and self.held[mirror] == mirror:
            for j in range(first, last):
                for i in range(start, stop):
                    self.distances[self.slot, i, j - first] = self.distances[mirror, j, i - start]
        else:
            self.rows.fill(start, stop, self.candidates, first, last, square, BLOCK)

    cdef Py_ssize_t verdict(self, Py_ssize_t lane) noexcept:
        """The medoid that this lane's candidate is sure to replace, or NO_SWAP, or UNSURE."""
        cdef const double* totals = <double*>thread_local(self.sums, 0)
        cdef const double* losses = totals + BLOCK + lane
        cdef double gain = totals[lane], least = losses[0]
        cdef Py_ssize_t medoid, best = UNSURE, rivals = 0
        for medoid in range(1, self.k):
            least = min(least, losses[medoid * BLOCK])
        if least >= gain * (1 + self.margin):
            return NO_SWAP
        for medoid in range(self.k):
            if losses[medoid * BLOCK] <= least + self.margin * gain:
                best, rivals = medoid, rivals + 1
        return best if rivals == 1 and least < gain * (1 - self.margin) else UNSURE


cdef void estimate_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    (<SwapScreen>context).add_rows(start, stop, worker)
