from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.data.kernels cimport Rows
from twinclust.fast.engine.runtime.arena cimport PerThread
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.screen.kernels cimport Codes, quantise_kernels


cdef class Quantiser:
    cdef Codes codes
    cdef Executor executor
    cdef const quantise_kernels* kernels
    cdef object stored
    cdef PerThread scratch

    cdef int store_rows(self, Table points) except -1
    cdef float* encode_window(self, Table points, Py_ssize_t start, Py_ssize_t count, float* groups,
                              int worker) noexcept nogil
    cdef int encode_centres(self, const Rows* centres, float* groups) except -1


cdef bint prefers_int8(Executor executor, Table points, double centres)
cdef tuple origin_and_scale(Table points)
