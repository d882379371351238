from libc.stdint cimport int32_t

from twinclust.fast.engine.data.mixed_rows cimport Moves
from twinclust.fast.engine.exact.cluster_sums cimport ClusterSums
from twinclust.fast.engine.runtime.executor cimport Executor


cdef class PresentMeans:
    cdef Executor executor
    cdef Py_ssize_t k, columns
    cdef list groups
    cdef ClusterSums sums
    cdef Moves moves
    cdef const int32_t* labels

    cdef int move(self, Moves moves, const int32_t* labels) except -1
    cdef int write(self, double* centres) except -1
