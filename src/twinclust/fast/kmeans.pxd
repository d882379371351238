from libc.stdint cimport int32_t

from twinclust.fast.accel.kmeans.assign cimport Search
from twinclust.fast.engine.data.dense_rows cimport Table, Weights
from twinclust.fast.engine.exact.cluster_sums cimport ClusterSums
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.step_guard cimport Stepwise


cdef class Lloyd(Stepwise):
    cdef readonly Table points
    cdef readonly object metric
    cdef readonly Py_ssize_t iterations, changed
    cdef readonly double shift
    cdef Table positions  # the centres; replaced at each update, never changed
    cdef Weights weights
    cdef Py_ssize_t k
    cdef object label_array
    cdef int32_t* label  # into label_array
    cdef (Py_ssize_t, Py_ssize_t) closest_pair
    cdef Executor executor
    cdef ClusterSums sums
    cdef Search search

    cdef move_to(self, centres)
    cdef bint relabel(self, Py_ssize_t row, int32_t cluster) noexcept
    cdef void mean(self, Py_ssize_t cluster, double* centre) noexcept
    cdef refill(self)
    cdef keep_spare(self, double[::1] costs, unsigned char[::1] suspect)
