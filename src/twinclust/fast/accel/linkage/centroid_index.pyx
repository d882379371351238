"""The live clusters' centres in float32, in the blocks of cext/linkage/centroid_scan.h, and boxes round those blocks.

A roster only rules clusters out: any that passes a probe is then measured as the reference measures it.
"""

import numpy as np

from libc.math cimport INFINITY, NAN, fabs
from libc.stdint cimport INT32_MAX, int32_t

from twinclust.fast.engine.data.dense_rows cimport Table, own_table
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.screen.kernels cimport MOST_SCREENED_COLUMNS
from twinclust.fast.engine.screen.quantised_rows cimport origin_and_scale
from twinclust.fast.engine.spatial.kdtree cimport Tree

# docs/hierarchies.md derives these. A centre whose squared length passes FARTHEST is never ruled out.
cdef double COLUMN_SLACK = 2.0 ** -43, LEAST_SLACK = 2.0 ** -60, FARTHEST = 2.0 ** 100


cdef bint can_screen(Executor executor, Table points):
    return executor.settings.screen != "off" and points.d <= MOST_SCREENED_COLUMNS


cdef void sketch_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Py_ssize_t place
    for place in range(start, stop):
        (<Roster>context).sketch((<Roster>context).rows[place])


cdef inline void copy_lane(const float* source, float* target, Py_ssize_t words) noexcept nogil:
    cdef Py_ssize_t word
    for word in range(words):
        (<int32_t*>target)[word * BLOCK] = (<const int32_t*>source)[word * BLOCK]


cdef void blank(Roster roster, int level, Py_ssize_t used) noexcept nogil:
    """End a level after `used` lanes: the last block's others are never older, and have no position."""
    cdef Py_ssize_t place, word
    roster.blocks[level] = (used + BLOCK - 1) // BLOCK
    for place in range(used, roster.blocks[level] * BLOCK):
        (<int32_t*>roster.lane(level, place))[AGE * BLOCK] = INT32_MAX
        for word in range(SLACK, BLOCK_HEADER + (2 * roster.d if level else roster.d)):
            roster.lane(level, place)[word * BLOCK] = NAN


cdef class Roster:
    cdef void sketch(self, Py_ssize_t row) noexcept nogil:
        """Round a cluster's centre into its lane, with a slack that covers the rounding."""
        cdef float* lane = self.lane_of(row)
        cdef double square = 0, start, offset, length
        cdef Py_ssize_t column
        for column in range(self.d):
            start = self.points.at(row, column) - self.origin[column]
            offset = self.offsets[row * self.d + column] if self.offsets else 0
            lane[(BLOCK_HEADER + column) * BLOCK] = (start + offset) * self.scale
            length = (fabs(start) + fabs(offset)) * self.scale
            square += length * length
        lane[SLACK * BLOCK] = square * (self.d + 1) * COLUMN_SLACK + LEAST_SLACK
        if square > FARTHEST:
            lane[SLACK * BLOCK] = INFINITY
            for column in range(self.d):
                lane[(BLOCK_HEADER + column) * BLOCK] = 0

    cdef void retire(self, Py_ssize_t row) noexcept nogil:
        (<int32_t*>self.lane_of(row))[AGE * BLOCK] = INT32_MAX
        self.live -= 1

    cdef Probe probe(self, Py_ssize_t row, float* values) noexcept nogil:
        """A probe from this cluster, with no limit yet. Its addend is the cluster's slack."""
        cdef const float* lane = self.lane_of(row)
        cdef Py_ssize_t column
        for column in range(self.d):
            values[column] = lane[(BLOCK_HEADER + column) * BLOCK]
        return Probe(values, self.d, INFINITY, lane[SLACK * BLOCK], (<const int32_t*>lane)[AGE * BLOCK])

    cdef void close_ranks(self) noexcept nogil:
        """Drop the retired clusters' lanes, and keep the order of the rest."""
        cdef Py_ssize_t place, kept = 0
        for place in range(self.places):
            if (<int32_t*>self.lane(0, place))[AGE * BLOCK] != INT32_MAX:
                copy_lane(self.lane(0, place), self.lane(0, kept), BLOCK_HEADER + self.d)
                self.rows[kept] = self.rows[place]
                self.place_of[self.rows[kept]] = kept
                kept += 1
        self.places = kept
        blank(self, 0, kept)

    cdef int sort_by_position(self) except -1:
        """Put closed ranks in a k-d tree's order, so that the boxes are small."""
        cdef Py_ssize_t words = BLOCK_HEADER + self.d, place, word
        saved = np.empty((self.places, words), np.float32)
        cdef int32_t* lanes = <int32_t*>data_ptr(saved)
        for place in range(self.places):
            for word in range(words):
                lanes[place * words + word] = (<int32_t*>self.lane(0, place))[word * BLOCK]
        order = Tree(self.executor, own_table(np.ascontiguousarray(saved[:, BLOCK_HEADER:]))).order
        cdef const int32_t* source = <int32_t*>data_ptr(order)
        for place in range(self.places):
            self.place_of[self.rows[source[place]]] = place
            for word in range(words):
                (<int32_t*>self.lane(0, place))[word * BLOCK] = lanes[source[place] * words + word]
        for place in range(self.places):
            lanes[place] = self.rows[source[place]]
        for place in range(self.places):
            self.rows[place] = lanes[place]
        return 0

    cdef void draw_boxes(self) noexcept nogil:
        cdef Py_ssize_t number
        cdef int level = 0
        while level == 0 or self.blocks[level] > 1:
            for number in range(self.blocks[level]):
                self.kernels.enclose(self.block(level, number), self.d, level, self.lane(level + 1, number))
            blank(self, level + 1, self.blocks[level])
            level += 1
        self.height = level

    cdef void widen_boxes(self, Py_ssize_t row) noexcept nogil:
        """Let the boxes hold a cluster that has moved. Its age has only risen, and its share only fallen."""
        cdef const float* lane = self.lane_of(row)
        cdef Py_ssize_t place = self.place_of[row], column
        cdef float* box
        cdef float value
        cdef int level
        for level in range(1, self.height + 1):
            place //= BLOCK
            box = self.lane(level, place)
            box[SLACK * BLOCK] = max(box[SLACK * BLOCK], lane[SLACK * BLOCK])
            box += BLOCK_HEADER * BLOCK
            for column in range(self.d):
                value = lane[(BLOCK_HEADER + column) * BLOCK]
                box[0], box[BLOCK] = min(box[0], value), max(box[BLOCK], value)
                box += 2 * BLOCK


cdef Roster roster_of(Executor executor, Table points, members, const double* offsets):
    """The clusters of the rows in `members`, all of age 0 and share 0. `offsets` may be NULL."""
    cdef Roster roster = Roster.__new__(Roster)
    origin, roster.scale = origin_and_scale(points)
    roster.executor, roster.points, roster.d, roster.kernels = executor, points, points.d, centroid_scan_for(executor.target)
    roster.offsets, roster.origin = offsets, <double*>data_ptr(origin)
    roster.stretch = roster.scale ** 2 * (1 + 0.125 / points.d + (points.d + 16) * 2.0 ** -23)
    roster.places = roster.live = len(members)
    roster.rows = <int32_t*>executor.arena.alloc(roster.places * sizeof(int32_t))
    roster.place_of = <int32_t*>executor.arena.alloc(points.n * sizeof(int32_t))
    cdef Py_ssize_t blocks = roster.places, place, words
    cdef int level = 0
    while level < 2 or blocks > 1:
        blocks, words = (blocks + BLOCK - 1) // BLOCK, BLOCK_HEADER + (2 if level else 1) * points.d
        roster.levels[level] = <float*>executor.arena.alloc(blocks * words * BLOCK * sizeof(float))
        level += 1
    cdef const int32_t* rows = <int32_t*>data_ptr(members)
    for place in range(roster.places):
        roster.rows[place], roster.place_of[rows[place]] = rows[place], place
    executor.parallel_for(sketch_shard, <void*>roster, roster.places, 2 + points.d)
    blank(roster, 0, roster.places)
    return roster
