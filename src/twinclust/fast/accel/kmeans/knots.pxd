cdef struct Knot:
    Py_ssize_t first, stop  # the rows that have its value
    double own  # their weight
    double to_left, to_right  # what the rows just before them lend to the previous knot, and to this one


cdef class Knots:
    cdef Py_ssize_t k
    cdef object values, weights
    cdef object lent  # by the rows in each place, to the knot before it
    cdef list lows, highs  # the places between which each break must lie
    cdef double roundings  # no cost has been through more than a few times this many

    cdef const double[::1] row_values, row_weights
    cdef Knot[::1] knots
    cdef Py_ssize_t count

    cdef int append(self, Knot knot) except -1
    cdef Knot knot_at(self, Py_ssize_t row) noexcept
    cdef double looseness(self, Py_ssize_t start, Py_ssize_t stop) noexcept
    cdef int split(self, Knot knot, double most) except -1
    cdef publish(self)
    cdef bint refine(self, list places) except -1
    cdef list row_numbers(self, list places)
