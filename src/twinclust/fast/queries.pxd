from twinclust.fast.metrics cimport Space
from twinclust.fast.support.kernels cimport Rows


cdef class Queries:
    cdef readonly Py_ssize_t count, n
    cdef readonly bint are_points
    cdef Space space, askers  # the points and the queries; None if the queries are precomputed
    cdef object array
    cdef Rows given  # precomputed queries
    cdef Py_ssize_t d  # 1 if the distances are precomputed
    cdef double work  # multiplications in measuring every pair

    cdef double distance(self, Py_ssize_t i, Py_ssize_t j) noexcept nogil
