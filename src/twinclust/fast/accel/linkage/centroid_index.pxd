from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.graph.edges cimport Pair
from twinclust.fast.engine.runtime.executor cimport Executor


cdef extern from "linkage/centroid_scan.h" nogil:
    enum:
        AGE, SLACK, SHARE, BLOCK_HEADER, BLOCK
        AGES, SIZES, ROWS, LINEUP_HEADER

    ctypedef struct Probe:
        const float* values
        Py_ssize_t columns
        float factor, addend
        int32_t age

    ctypedef struct Lineup:
        double* values
        Py_ssize_t stride, columns
        bint is_ward

    ctypedef struct centroid_scan_kernels:
        unsigned clusters(const Probe*, const float* blocks, unsigned* marked, int* number,
                          float* estimates) nogil
        unsigned boxes(const Probe*, const float* block, float* estimates) nogil
        unsigned within(const Probe*, const float* block, const float* estimates) nogil
        void enclose(const float* block, Py_ssize_t columns, bint of_boxes, float* lane) nogil
        int take_least(unsigned* bits, const float* estimates) nogil
        Pair nearest_centre(const Lineup*, Py_ssize_t place, Py_ssize_t count) nogil

    const centroid_scan_kernels* centroid_scan_for(int target)
    unsigned marks_for(Py_ssize_t first, Py_ssize_t start, Py_ssize_t stop)

cdef enum:
    MOST_LEVELS = 8  # of blocks: 32⁷ is more than the most rows


cdef class Roster:
    cdef Executor executor
    cdef Table points
    cdef const centroid_scan_kernels* kernels
    cdef const double* offsets
    cdef const double* origin
    cdef double scale
    cdef double stretch  # times a squared distance, it is above the estimate, but for the two slacks
    cdef Py_ssize_t d, places, live
    cdef int32_t* rows  # at each place
    cdef int32_t* place_of  # each row
    cdef int height  # the level that is one block; level 0 holds the clusters, and the others boxes
    cdef float* levels[MOST_LEVELS]
    cdef Py_ssize_t blocks[MOST_LEVELS]

    cdef void sketch(self, Py_ssize_t row) noexcept nogil
    cdef void retire(self, Py_ssize_t row) noexcept nogil
    cdef Probe probe(self, Py_ssize_t row, float* values) noexcept nogil
    cdef void close_ranks(self) noexcept nogil
    cdef int sort_by_position(self) except -1
    cdef void draw_boxes(self) noexcept nogil
    cdef void widen_boxes(self, Py_ssize_t row) noexcept nogil

    cdef inline float* block(self, int level, Py_ssize_t number) noexcept nogil:
        return self.levels[level] + number * (BLOCK_HEADER + (2 * self.d if level else self.d)) * BLOCK

    cdef inline float* lane(self, int level, size_t place) noexcept nogil:
        return self.block(level, place // BLOCK) + place % BLOCK

    cdef inline float* lane_of(self, Py_ssize_t row) noexcept nogil:
        return self.lane(0, self.place_of[row])

    cdef inline double block_nanoseconds(self) noexcept nogil:
        return 4 + 0.8 * self.d


cdef bint can_screen(Executor executor, Table points)
cdef Roster roster_of(Executor executor, Table points, members, const double* offsets)
