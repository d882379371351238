from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport Table, Weights
from twinclust.fast.engine.data.kernels cimport Rows
from twinclust.fast.engine.data.labels cimport Labelling
from twinclust.fast.engine.runtime.executor cimport Executor


cdef extern from "kernel_kmeans/affinity.h" nogil:
    ctypedef struct Affinity:
        double* high
        double* low
        double* drift

    ctypedef struct affinity_kernels:
        void add(const Rows*, Py_ssize_t row, double factor, Py_ssize_t start, Py_ssize_t stop,
                 Affinity) nogil

    const affinity_kernels* affinity_for(int target)


cdef class Affinities:
    cdef Table gram
    cdef Weights weights
    cdef Labelling clusters
    cdef Executor executor
    cdef const affinity_kernels* kernels
    cdef double* sums
    cdef Py_ssize_t stride
    cdef const int32_t[::1] was
    cdef const Py_ssize_t[::1] moved

    cdef int move_to(self, Labelling clusters) except -1
    cdef void move_columns(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil

    cdef inline Affinity of(self, Py_ssize_t cluster) noexcept nogil:
        cdef double* high = self.sums + 3 * cluster * self.stride
        return Affinity(high, high + self.stride, high + 2 * self.stride)

    cdef inline double bound(self, Py_ssize_t cluster, Py_ssize_t i, double side) noexcept:
        """The least (side −1) or the most (side 1) that column i's affinity to a cluster can be."""
        if not self.sums:
            return side * INFINITY
        cdef Affinity sums = self.of(cluster)
        return sums.high[i] + (sums.low[i] + side * 2.0**-51 * sums.drift[i])
