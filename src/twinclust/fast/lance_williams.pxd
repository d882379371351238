from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor

cdef enum Method:  # in the order of the contract's METHODS
    SINGLE, COMPLETE, AVERAGE, WEIGHTED, WARD, CENTROID, MEDIAN


cdef struct Union:  # what the gaps to the union of a and b need to know about the two
    Method method
    double ab, na, nb, share


cdef inline double gap_to_union(Union both, double ac, double bc, double nc) noexcept nogil:
    cdef double larger = max(ac, bc)
    if both.method == COMPLETE or larger == INFINITY:
        return larger
    if both.method == WARD:
        return ((both.na + nc) * ac + (both.nb + nc) * bc - nc * both.ab) / (both.na + both.nb + nc)
    cdef double mean = ac + (bc - ac) * both.share
    return mean - both.ab * both.share * (1 - both.share) if both.method >= CENTROID else mean


cdef class Clusters:
    cdef Executor executor
    cdef Space space
    cdef Method method
    cdef Py_ssize_t n
    cdef int32_t* sizes  # 0 for a cluster that has been added to another
    cdef object matrix
    cdef double* gaps
    cdef double too_small  # a distance that cannot be squared, or 0

    cdef void copy_distances(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil
    cdef int start_apart(self, Executor executor, Space space, str method) except -1
    cdef double gap(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil
    cdef double height(self, double gap) noexcept nogil
    cdef Union union_of(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil
    cdef void merge(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil
    cdef void add_sizes(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil


cdef class Centroids(Clusters):
    cdef double* offsets


cdef Space space_of(points, metric, method=*)
