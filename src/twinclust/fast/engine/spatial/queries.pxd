from libc.stdint cimport int32_t


cdef class Question:
    cdef double eps
    cdef bint is_mutual  # a pair need be met only once, from its higher row
    cdef double allowance  # pairs that a row is bound to measure, however good the screen is

    cdef double radius(self, int32_t row) noexcept nogil
    cdef int32_t row_side(self, int32_t row) noexcept nogil
    cdef int32_t target_side(self, int32_t target) noexcept nogil
    cdef void meet(self, int32_t row, int32_t target, double distance) noexcept nogil
    cdef bint is_answered(self) noexcept
