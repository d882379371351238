from libc.stdint cimport int32_t

from twinclust.fast.engine.metric.pairwise cimport Blocks
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor


cdef class WaitingRows:
    cdef int32_t[::1] rows  # the first `count` are waiting, in no order
    cdef double[::1] distances  # from the row last measured to each of those
    cdef Py_ssize_t count

    cdef Executor executor
    cdef Space space
    cdef Blocks source, targets  # None on the plain route
    cdef int32_t source_row

    cdef int measure_from(self, Py_ssize_t row) except -1
    cdef void remove(self, Py_ssize_t i) noexcept
