from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.metric.kernels cimport pairwise_kernels
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor


cdef class Blocks:
    cdef Executor executor  # whose arena holds the panels
    cdef Space space
    cdef Table table
    cdef const int32_t* order
    cdef Py_ssize_t n
    cdef double* panels
    cdef const pairwise_kernels* kernels
    cdef double nanoseconds  # roughly, for one distance

    cdef void pack(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil
    cdef void fill(self, Py_ssize_t start, Py_ssize_t stop, Blocks points, Py_ssize_t first, Py_ssize_t last,
                   double* out, Py_ssize_t stride) noexcept nogil
    cdef void look_up(self, Py_ssize_t query, Py_ssize_t first, Py_ssize_t last, bint is_run,
                      double* out) noexcept nogil

    cdef inline Py_ssize_t row(self, Py_ssize_t i) noexcept nogil:
        return self.order[i] if self.order else i


cdef Blocks point_blocks(Executor executor, Space space, const int32_t* order=*, Py_ssize_t count=*)
cdef Blocks query_blocks(Executor executor, Space space, const int32_t* order=*, Py_ssize_t count=*)
cdef Blocks table_blocks(Executor executor, Table table)
cdef bint suits_matrix(Executor executor, Space space) except -1
cdef distance_matrix(Executor executor, Space space, bint condensed)
