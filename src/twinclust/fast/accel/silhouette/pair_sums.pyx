"""One sweep over the pairs of rows adds up each row's distances to each cluster of several labellings.

Rows are sorted by their labels and cut into blocks. A band is as many blocks as have room for their sums:
usually all. Within a band each distance is worked out once, and serves both of its rows.
"""

import numpy as np

from libc.math cimport NAN
from libc.stdint cimport int32_t
from libc.string cimport memset

from twinclust.fast.engine.data.duplicate_rows cimport first_copies
from twinclust.fast.engine.data.labels cimport Labelling
from twinclust.fast.engine.metric.pairwise cimport point_blocks
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.arena cimport data_ptr, thread_local
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances

# Bytes for a band's sums. More would spare distances where there are thousands of clusters.
cdef Py_ssize_t BAND_BYTES = 64 << 20
# Blocks a side in one thread's piece of work: more mean fewer turns, but threads that finish further apart.
cdef Py_ssize_t LARGEST_GROUP = 8, GROUPS_PER_THREAD = 16
# Blocks outside the band that are dealt with between two looks for Ctrl-C.
cdef Py_ssize_t STRETCH = 32
# Among fewer rows, looking for identical ones would add over a tenth to the time.
cdef Py_ssize_t FEW_ROWS = 1500


cdef void turn_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    """A round-robin tournament: in one turn each group meets one other, so no two threads share a sum."""
    cdef Py_ssize_t step, turn = (<Sweep>context).turn, groups = (<Sweep>context).groups
    for step in range(start, stop):
        (<Sweep>context).add_groups((turn + step) % groups, (turn + groups - step) % groups, worker)


cdef void outside_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Py_ssize_t block, other, first = (<Sweep>context).first
    for block in range(first + start, first + stop):
        for other in range((<Sweep>context).outside, (<Sweep>context).outside_end):
            if not first <= other < (<Sweep>context).last:
                (<Sweep>context).add_pair(block, other, False, worker)


cdef class Sweep:
    def __init__(self, Executor executor, Space space, list labellings):
        cdef Labelling labelling
        slots, wanted = np.empty((space.n, len(labellings)), np.int32), np.zeros(space.n, bool)
        self.offsets = []
        for column, labelling in enumerate(labellings):
            self.offsets.append(self.slots + 1)  # the slot before takes the noise
            slots[:, column] = labelling.array + (self.slots + 1)
            wanted |= labelling.array >= 0
            self.slots += labelling.k + 1
        cdef bint is_matrix = space.is_precomputed  # and so quickest read in its own order
        cdef bint as_given = is_matrix or (space.n < FEW_ROWS and not executor.grain)
        if as_given:
            self.originals = np.arange(space.n)
        else:
            self.originals = first_copies(space.points, <int32_t*>data_ptr(slots), len(labellings))
        copies = np.bincount(self.originals, wanted)
        order = copies.nonzero()[0].astype(np.int32)
        if not is_matrix:
            order = order[np.lexsort((copies[order] > 1, *slots[order].T[::-1]))]
        slots, copies, ends_run = slots[order], copies[order], np.ones(len(order), bool)
        ends_run[: len(order) - 1] = (slots[1:] != slots[: len(order) - 1]).any(axis=1)
        ends_run[SIDE - 1 :: SIDE] = True
        self.arrays, self.run_count = (order, slots, ends_run, copies), np.count_nonzero(ends_run)
        self.runs = Runs(
            len(labellings), <int32_t*>data_ptr(slots), <char*>data_ptr(ends_run), <double*>data_ptr(copies)
        )
        self.executor, self.kernels = executor, pair_sums_for(executor.target)
        self.blocks = point_blocks(executor, space, <int32_t*>data_ptr(order), len(order))
        self.block_count = (self.blocks.n + SIDE - 1) // SIDE
        cdef Py_ssize_t room = executor.grain * executor.threads or BAND_BYTES // (self.slots * sizeof(Carried))
        self.band_size = max(1, min(room, self.block_count))
        self.band = <Carried*>executor.arena.alloc(self.band_size * self.slots * sizeof(Carried))
        self.lines = executor.arena.per_thread(2 * SIDE * LINE_STRIDE * sizeof(double))

    cdef int sum_band(self, Py_ssize_t first) except -1:
        """Work out `sums` for the blocks from `first` to `self.last`."""
        self.first, self.last = first, min(first + self.band_size, self.block_count)
        cdef Py_ssize_t size = self.last - first
        if first:
            memset(self.band, 0, size * self.slots * sizeof(Carried))
        cdef double nanoseconds = SIDE * SIDE * self.blocks.nanoseconds
        self.group = max(1, min(size // (GROUPS_PER_THREAD * self.executor.threads), LARGEST_GROUP))
        self.groups = (size + self.group - 1) // self.group | 1  # the tournament needs an odd number
        for self.turn in range(self.groups):
            self.executor.parallel_for(turn_shard, <void*>self, self.groups // 2 + 1, self.group**2 * nanoseconds, 1)
        if size < self.block_count:
            for self.outside in range(0, self.block_count, STRETCH):
                self.outside_end = min(self.outside + STRETCH, self.block_count)
                self.executor.parallel_for(outside_shard, <void*>self, size, STRETCH * nanoseconds, 1)
        cdef Py_ssize_t rows = min(self.last * SIDE, self.blocks.n) - first * SIDE
        return count_distances(0, 0, rows * self.blocks.n - rows * max(rows - SIDE, 0) // 2)

    cdef void add_groups(self, Py_ssize_t one, Py_ssize_t other, int worker) noexcept nogil:
        cdef Py_ssize_t top = self.first + min(one, other) * self.group, block, partner
        cdef Py_ssize_t left = self.first + max(one, other) * self.group
        for block in range(top, min(top + self.group, self.last)):
            for partner in range(max(left, block), min(left + self.group, self.last)):
                self.add_pair(partner, block, partner != block, worker)

    cdef void add_pair(self, Py_ssize_t block, Py_ssize_t other, bint both, int worker) noexcept nogil:
        """Add the distances between two blocks to the first one's sums, or to those of both."""
        cdef double* lines = <double*>thread_local(self.lines, worker)
        cdef double* columns = lines + SIDE * LINE_STRIDE
        cdef Py_ssize_t start = other * SIDE, stop = min(start + SIDE, self.blocks.n)
        cdef Py_ssize_t first = block * SIDE, last = min(first + SIDE, self.blocks.n)
        self.blocks.fill(start, stop, self.blocks, first, last, lines, LINE_STRIDE)
        self.kernels.add(&self.runs, start, stop, lines, self.sums(block))
        if both:
            self.kernels.transpose(lines, columns)
            self.kernels.add(&self.runs, first, last, columns, self.sums(other))

    cdef double total(self, const Carried* sums, Py_ssize_t lane, Py_ssize_t size) noexcept:
        """A row's exact total distance to a cluster of that size, rounded once; NaN if in doubt."""
        cdef double steps = min(size, self.run_count + SIDE), high = sums.high[lane], low = sums.low[lane]
        cdef double error = high * (steps * steps * 2.0**-101), least = high + (low - error)
        return least if least == high + (low + error) else NAN
