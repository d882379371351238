from libc.stdint cimport int32_t

from twinclust.fast.support.crew cimport Crew
from twinclust.fast.support.records cimport Moves
from twinclust.fast.support.sums cimport Sums


cdef class PresentMeans:
    cdef Crew crew
    cdef Py_ssize_t k, columns
    cdef list groups
    cdef Sums sums
    cdef Moves moves
    cdef const int32_t* labels

    cdef int move(self, Moves moves, const int32_t* labels) except -1
    cdef int write(self, double* centres) except -1
