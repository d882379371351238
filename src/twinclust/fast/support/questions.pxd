from libc.stdint cimport int32_t, uint32_t


cdef extern from "simd.h" nogil:
    int lowest_bit(unsigned bits)


cdef class Question:
    cdef double eps
    cdef bint is_mutual  # a pair need be met only once, from its higher row
    cdef double allowance  # pairs that a row is bound to measure, however good the screen is

    cdef double radius(self, int32_t row) noexcept nogil
    cdef uint32_t concerned(self, const int32_t* rows, uint32_t lanes, int32_t target) noexcept nogil
    cdef void meet(self, int32_t row, int32_t target, double distance) noexcept nogil
    cdef bint is_answered(self) noexcept
