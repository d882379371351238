"""The silhouette's sums of distances, for every labelling in one pass over the pairs of rows.

Rows are sorted by their labels and cut into blocks. A *band* is as many blocks as have room for their sums:
usually all. Within a band each distance is worked out once, and serves both of its rows. Identical rows are
counted, not visited. The sums are compensated (docs/internals/compensated-sums.md).
"""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libc.string cimport memset

from twinclust.fast.engine.data.duplicate_rows cimport first_copies
from twinclust.fast.engine.data.labels cimport Labelling
from twinclust.fast.engine.metric.pairwise cimport Blocks, point_blocks
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.arena cimport PerThread, data_ptr, thread_local
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances, take_route


cdef extern from "silhouette/pair_sums.h" nogil:
    enum:
        SIDE, BLOCK_STRIDE

    ctypedef struct BlockSums:
        double high[SIDE]
        double low[SIDE]

    ctypedef struct Runs:
        Py_ssize_t labellings
        const int32_t* slots
        const char* ends_run
        const double* copies

    ctypedef struct pair_sums_kernels:
        void add(const Runs*, Py_ssize_t start, Py_ssize_t stop, const double* block, BlockSums* sums) nogil
        void transpose(const double* block, double* mirrored) nogil

    const pair_sums_kernels* pair_sums_for(int target)

# Bytes for a band's sums. More would spare distances where there are thousands of clusters.
cdef Py_ssize_t BAND_BYTES = 64 << 20
# Blocks a side in one thread's piece of work: more mean fewer rounds, but threads that finish further apart.
cdef Py_ssize_t LARGEST_GROUP = 8, GROUPS_PER_THREAD = 16
# Blocks outside the band that are dealt with between two looks for Ctrl-C.
cdef Py_ssize_t OUTSIDE_BLOCKS = 32
# Among fewer rows, looking for identical ones would add over a tenth to the time.
cdef Py_ssize_t FEW_ROWS = 1500
# A cluster whose ordinary sum puts it this much further than another cannot be the nearest.
cdef double CLEARLY = 1 + 2.0**-19, UNDERFLOW = 1e-300


def plan(Executor executor, Space space):
    if space.metric.is_quadratic:
        return take_route("cluster means")
    return take_route("plain loop" if executor.plain else "compensated blocks")


def mean_distances(Executor executor, Space space, list labellings):
    """For each row, the one that stands for it; and each labelling's `own` and `other` mean distances.

    A sum whose last bit is in doubt is left out. Its (row, cluster) is in the labelling's `doubtful` list.
    """
    cdef PairSums sums = PairSums(executor, space, labellings)
    found = [(np.full(space.n, INFINITY), np.full(space.n, INFINITY), []) for _ in labellings]
    cdef Py_ssize_t first, block
    for first in range(0, sums.block_count, sums.band_size):
        sums.sum_band(first)
        for labelling, first_slot, (own, other, doubtful) in zip(labellings, sums.first_slots, found):
            for block in range(first, sums.last):
                sums.read_block(block, first_slot, labelling, own, other, doubtful)
    return sums.originals, found


cdef class PairSums:
    cdef Executor executor
    cdef Blocks blocks
    cdef const pair_sums_kernels* kernels
    cdef Runs runs
    cdef tuple arrays  # which `runs` points into
    cdef object originals
    cdef list first_slots  # a slot is a cluster of some labelling; they are numbered through all of them
    cdef Py_ssize_t slots, run_count, block_count, band_size
    cdef Py_ssize_t first, last  # the band's blocks
    cdef Py_ssize_t group, groups, round, outside, outside_end
    cdef BlockSums* band
    cdef PerThread scratch

    def __init__(self, Executor executor, Space space, list labellings):
        self.executor, self.kernels = executor, pair_sums_for(executor.target)
        order = self.sort_rows(space, labellings)
        self.blocks = point_blocks(executor, space, <int32_t*>data_ptr(order), len(order))
        self.block_count = (self.blocks.n + SIDE - 1) // SIDE
        cdef Py_ssize_t size = self.slots * sizeof(BlockSums)
        self.band_size = max(
            1, min(executor.grain * executor.threads or BAND_BYTES // size, self.block_count)
        )
        self.band = <BlockSums*>executor.arena.alloc(self.band_size * size)
        self.scratch = executor.arena.per_thread(2 * SIDE * BLOCK_STRIDE * sizeof(double))

    cdef sort_rows(self, Space space, list labellings):
        """Return the distinct rows that are in some cluster, in runs that have the same labels."""
        cdef Labelling labelling
        slots, wanted = np.empty((space.n, len(labellings)), np.int32), np.zeros(space.n, bool)
        self.first_slots = []
        for column, labelling in enumerate(labellings):
            self.first_slots.append(self.slots + 1)  # the slot before takes the noise
            slots[:, column] = labelling.array + (self.slots + 1)
            wanted |= labelling.array >= 0
            self.slots += labelling.k + 1
        if space.is_precomputed or (space.n < FEW_ROWS and self.executor.settings.shortcuts):
            self.originals = np.arange(space.n)
        else:
            self.originals = first_copies(space.points, <int32_t*>data_ptr(slots), len(labellings))
        copies = np.bincount(self.originals, wanted)
        order = copies.nonzero()[0].astype(np.int32)
        if not space.is_precomputed:  # a matrix is quickest read in its own order
            order = order[np.lexsort((copies[order] > 1, *slots[order].T[::-1]))]
        slots, copies, ends_run = slots[order], copies[order], np.ones(len(order), bool)
        ends_run[: len(order) - 1] = (slots[1:] != slots[: len(order) - 1]).any(axis=1)
        ends_run[SIDE - 1 :: SIDE] = True
        self.arrays, self.run_count = (order, slots, ends_run, copies), np.count_nonzero(ends_run)
        self.runs = Runs(
            len(labellings), <int32_t*>data_ptr(slots), <char*>data_ptr(ends_run), <double*>data_ptr(copies)
        )
        return order

    cdef inline BlockSums* sums_of(self, Py_ssize_t block) noexcept nogil:
        return self.band + (block - self.first) * self.slots

    cdef int sum_band(self, Py_ssize_t first) except -1:
        """Work out the sums of the blocks from `first` to `self.last`."""
        self.first, self.last = first, min(first + self.band_size, self.block_count)
        cdef Py_ssize_t size = self.last - first
        if first:
            memset(self.band, 0, size * self.slots * sizeof(BlockSums))
        cdef double nanoseconds = SIDE * SIDE * self.blocks.nanoseconds
        self.group = max(1, min(size // (GROUPS_PER_THREAD * self.executor.threads), LARGEST_GROUP))
        self.groups = (size + self.group - 1) // self.group | 1  # a round robin needs an odd number
        for self.round in range(self.groups):
            self.executor.parallel_for(
                round_shard, <void*>self, self.groups // 2 + 1, self.group**2 * nanoseconds, 1
            )
        for self.outside in range(0, self.block_count if size < self.block_count else 0, OUTSIDE_BLOCKS):
            self.outside_end = min(self.outside + OUTSIDE_BLOCKS, self.block_count)
            self.executor.parallel_for(outside_shard, <void*>self, size, OUTSIDE_BLOCKS * nanoseconds, 1)
        cdef Py_ssize_t rows = min(self.last * SIDE, self.blocks.n) - first * SIDE
        return count_distances(0, 0, rows * self.blocks.n - rows * max(rows - SIDE, 0) // 2)

    cdef void add_groups(self, Py_ssize_t match, int worker) noexcept nogil:
        """One match of a round robin. Each group meets one other, so no two threads share a sum."""
        cdef Py_ssize_t a = (self.round + match) % self.groups
        cdef Py_ssize_t b = (self.round + self.groups - match) % self.groups
        cdef Py_ssize_t top = self.first + min(a, b) * self.group, left = self.first + max(a, b) * self.group
        cdef Py_ssize_t block, other
        for block in range(top, min(top + self.group, self.last)):
            for other in range(max(left, block), min(left + self.group, self.last)):
                self.add_pair(other, block, other != block, worker)

    cdef void add_outside(self, Py_ssize_t block, int worker) noexcept nogil:
        cdef Py_ssize_t other
        for other in range(self.outside, self.outside_end):
            if not self.first <= other < self.last:
                self.add_pair(self.first + block, other, False, worker)

    cdef void add_pair(self, Py_ssize_t block, Py_ssize_t other, bint both, int worker) noexcept nogil:
        """Add the distances between two blocks to the first one's sums, or to those of both."""
        cdef double* distances = <double*>thread_local(self.scratch, worker)
        cdef double* mirrored = distances + SIDE * BLOCK_STRIDE
        cdef Py_ssize_t start = other * SIDE, stop = min(start + SIDE, self.blocks.n)
        cdef Py_ssize_t first = block * SIDE, last = min(first + SIDE, self.blocks.n)
        self.blocks.fill(start, stop, self.blocks, first, last, distances, BLOCK_STRIDE)
        self.kernels.add(&self.runs, start, stop, distances, self.sums_of(block))
        if both:
            self.kernels.transpose(distances, mirrored)
            self.kernels.add(&self.runs, first, last, mirrored, self.sums_of(other))

    cdef int read_block(self, Py_ssize_t block, Py_ssize_t first_slot, Labelling clusters, double[::1] own,
                        double[::1] other, list doubtful) except -1:
        """The mean distances of a block's rows to their own clusters, and to any that may be the nearest."""
        cdef const int32_t* rows = self.blocks.order + block * SIDE
        cdef const BlockSums* sums = self.sums_of(block) + first_slot
        cdef Py_ssize_t count = min(<Py_ssize_t>SIDE, self.blocks.n - block * SIDE), cluster, i
        cdef double nearest[SIDE]
        cdef int32_t labels[SIDE]
        cdef double size, high, error, total
        for i in range(count):
            nearest[i], labels[i] = INFINITY, clusters.labels[rows[i]]
        for cluster in range(clusters.k):
            size = clusters.size(cluster)
            if size:
                for i in range(count):
                    if sums[cluster].high[i] < nearest[i] * size and labels[i] != cluster:
                        nearest[i] = sums[cluster].high[i] / size
        for cluster in range(clusters.k):
            size = clusters.size(cluster)
            error = min(size, <double>self.run_count + SIDE) ** 2 * 2.0**-101  # relative to the sum
            if size:
                for i in range(count):
                    high = sums[cluster].high[i]
                    if labels[i] < 0 or other[rows[i]] < 0:
                        continue
                    if (nearest[i] * CLEARLY + UNDERFLOW) * size < high < INFINITY and labels[i] != cluster:
                        continue
                    total = high + (sums[cluster].low[i] - high * error)
                    if not high < INFINITY:
                        other[rows[i]] = -INFINITY  # the twin's mark for a row that is out of reach
                    elif total != high + (sums[cluster].low[i] + high * error):
                        doubtful.append((rows[i], cluster))
                    elif labels[i] != cluster:
                        other[rows[i]] = min(other[rows[i]], total / size)
                    elif size > 1:
                        own[rows[i]] = total / (size - 1)
        return 0


cdef void round_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Py_ssize_t match
    for match in range(start, stop):
        (<PairSums>context).add_groups(match, worker)


cdef void outside_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Py_ssize_t block
    for block in range(start, stop):
        (<PairSums>context).add_outside(block, worker)
