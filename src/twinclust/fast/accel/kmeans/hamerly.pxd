from libc.stdint cimport int32_t

from twinclust.fast.accel.kmeans.kernels cimport Motion, hamerly_kernels
from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.metric.kernels cimport Nearest
from twinclust.fast.engine.runtime.executor cimport Executor


cdef class Bounds:
    cdef Executor executor
    cdef const hamerly_kernels* kernels
    cdef Nearest nearest
    cdef double scale
    cdef Py_ssize_t k  # the centres now or in `previous`, whichever are more
    cdef Py_ssize_t neighbours
    cdef Table previous
    cdef Motion* motions
    cdef double* drifts
    cdef int32_t* numbers
    cdef float largest_drift

    cdef int make_room(self, Py_ssize_t k) except -1
    cdef int follow(self, Table centres) except -1
    cdef int measure_drifts(self, Table centres) except -1
    cdef int measure_gaps(self, Table centres) except -1
    cdef Py_ssize_t doubtful(self, Py_ssize_t start, Py_ssize_t stop, int32_t* rows) noexcept nogil
