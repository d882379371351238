from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.data.kernels cimport Rows
from twinclust.fast.engine.runtime.executor cimport Executor


cdef extern from "simd/vector.h" nogil:
    int lowest_bit(unsigned)
    int count_bits(unsigned)

cdef extern from "graph/point_index.h" nogil:
    enum:
        BLOCK

    ctypedef struct Points:
        Rows rows
        const double* offsets
        const double* origin
        double scale

    ctypedef struct Query:
        void* values
        Py_ssize_t columns
        double factor, addend
        int32_t birth

    ctypedef struct IndexKernels "index_float32_kernels":
        void store(const Points*, Py_ssize_t row, void* block, int lane) nogil
        void set_weight(void* block, int lane, double weight) nogil
        void read(const void* block, int lane, Query*) nogil
        unsigned scan(const Query*, const void* blocks, unsigned* marked, int* number, void* estimates) nogil
        unsigned scan_boxes(const Query*, const void* block, void* estimates) nogil
        unsigned within(const Query*, const void* block, const void* estimates) nogil
        int take_least(unsigned* marked, const void* estimates) nogil
        void enclose(const void* block, Py_ssize_t columns, bint of_boxes, void* boxes, int lane) nogil
        void widen(const void* block, int point, Py_ssize_t columns, void* boxes, int lane) nogil

    const IndexKernels* index_float32_for(int target)
    const IndexKernels* index_float64_for(int target)

cdef enum:
    MOST_LEVELS = 8  # 32⁷ is more than the most rows


cdef class PointIndex:
    cdef Executor executor
    cdef Points points
    cdef const IndexKernels* kernels
    cdef bint is_float32
    cdef double stretch  # times a squared distance, it is above the estimate, but for the two slacks
    cdef double block_nanoseconds
    cdef Py_ssize_t count  # of slots in use; slot i is lane i % BLOCK of block i // BLOCK
    cdef int32_t* rows  # in each slot
    cdef int32_t* slot_of  # each row
    cdef int height  # level 0 holds the points, and levels 1..height boxes; the top one is one block
    cdef char* levels[MOST_LEVELS]
    cdef Py_ssize_t block_bytes[MOST_LEVELS]

    cdef void reset(self, const int32_t* rows, Py_ssize_t count) noexcept nogil
    cdef void store(self, int32_t row, int32_t birth, double weight) noexcept nogil
    cdef void remove(self, int32_t row) noexcept nogil
    cdef Query query(self, int32_t row, void* values) noexcept nogil
    cdef void draw_boxes(self) noexcept nogil

    cdef inline void* block(self, int level, Py_ssize_t number) noexcept nogil:
        return self.levels[level] + number * self.block_bytes[level]


cdef inline Py_ssize_t blocks_for(Py_ssize_t lanes) noexcept nogil:
    return (lanes + BLOCK - 1) // BLOCK


cdef inline unsigned first_marks(Py_ssize_t count) noexcept nogil:
    """A bit for each of the first `count` lanes or blocks, up to BLOCK of them."""
    return ~0U if count >= BLOCK else (1U << count) - 1


cdef bint suits_float32(Executor executor, Table points)
