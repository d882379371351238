from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport Table, Weights
from twinclust.fast.engine.exact.cluster_sums cimport ClusterSums
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.step_guard cimport Stepwise


cdef class Lloyd(Stepwise):
    cdef readonly Table points
    cdef Weights weights
    cdef readonly object metric
    cdef Table centre_table  # replaced at each update, never changed
    cdef int32_t[::1] label
    cdef readonly ClusterSums sums
    cdef readonly Py_ssize_t iterations
    cdef public Py_ssize_t changed
    cdef readonly double shift
    cdef Py_ssize_t close_a, close_b  # the two centres that were closest when last we looked
    cdef Executor executor
    cdef object search  # None if the plain loop runs

    cpdef relabel(self, Py_ssize_t row, int32_t cluster)


cdef tuple nearest_others(Table centres)
