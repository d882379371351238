from libc.stdint cimport int32_t

from twinclust.fast.support.crew cimport Crew
from twinclust.fast.support.search cimport Search
from twinclust.fast.support.stepwise cimport Stepwise
from twinclust.fast.support.sums cimport Sums
from twinclust.fast.support.table cimport Table, Weights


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
    cdef Crew crew
    cdef Sums sums
    cdef Search search

    cdef move_to(self, centres)
    cdef bint relabel(self, Py_ssize_t row, int32_t cluster) noexcept
    cdef void mean(self, Py_ssize_t cluster, double* centre) noexcept
    cdef refill(self)
    cdef keep_spare(self, double[::1] costs, unsigned char[::1] suspect)
