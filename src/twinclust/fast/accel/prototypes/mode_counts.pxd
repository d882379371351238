from libc.stdint cimport int32_t, int64_t

from twinclust.fast.engine.data.dense_rows cimport Weights
from twinclust.fast.engine.data.mixed_rows cimport Moves, Records, mixed_distance_kernels
from twinclust.fast.engine.runtime.executor cimport Executor


cdef class Votes:
    cdef Executor executor
    cdef Records points
    cdef const mixed_distance_kernels* kernels
    cdef Py_ssize_t k, limbs
    cdef object weight_limbs
    cdef list units
    cdef const int32_t* weights
    cdef const Py_ssize_t* sizes
    cdef int64_t** columns
    cdef Moves moves
    cdef int32_t* modes

    cdef int split(self, Weights weights) except -1
    cdef int move(self, Moves moves) except -1
    cdef int elect(self, int32_t* modes) except -1
    cdef void elect_column(self, Py_ssize_t column) noexcept nogil
    cdef totals(self, Py_ssize_t column)
