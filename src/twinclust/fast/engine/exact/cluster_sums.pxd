from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport Table, Weights
from twinclust.fast.engine.exact.kernels cimport LimbLayout, cluster_sums_kernels
from twinclust.fast.engine.runtime.arena cimport Arena, PerThread
from twinclust.fast.engine.runtime.executor cimport Executor


cdef class ClusterSums:
    cdef Executor executor
    cdef Table points
    cdef Weights weights
    cdef LimbLayout layout
    cdef const cluster_sums_kernels* kernels
    cdef Py_ssize_t k  # the clusters that there is room for
    cdef int workers  # that have sums of their own
    cdef Arena arena  # of the sums and means
    cdef PerThread sums, touched
    cdef double* means
    cdef char* unsure

    cdef int make_room(self, Py_ssize_t k) except -1
    cdef Py_ssize_t move_all(self, int32_t* rows, int32_t* old, Py_ssize_t count, const int32_t* labels,
                             int worker) noexcept nogil
    cdef double* cluster(self, Py_ssize_t cluster, int worker) noexcept nogil
    cdef bint is_empty(self, Py_ssize_t cluster) noexcept nogil
    cdef void refresh_cluster(self, Py_ssize_t cluster) noexcept nogil
    cdef int refresh(self) except -1
    cdef exact_value(self, Py_ssize_t cluster, Py_ssize_t column)
    cdef double total(self, Py_ssize_t cluster, Py_ssize_t column) noexcept
    cdef double weight(self, Py_ssize_t cluster) except -1
    cdef const double* mean(self, Py_ssize_t cluster) noexcept


cdef ClusterSums new_cluster_sums(Executor executor, Table points, Weights weights, Py_ssize_t k)
cdef ClusterSums labelled_sums(Executor executor, Table points, const int32_t[::1] labels, int k,
                               Weights weights=*)
cdef cluster_means(Executor executor, Table points, const int32_t[::1] labels, int k, Weights weights=*)
