from libc.stdint cimport int32_t


cdef struct Sum:  # of distances: exactly high + low, but for what lies below the grid
    double high, low


cdef struct Member:
    Sum to_rest, to_splinter
    double keenness
    double rounder  # adding this rounds a distance to the high limb's last place
    double farthest  # no higher row in the cluster is farther than `far_row`, which may have left it
    int32_t row, far_row
    bint has_left, is_rough  # rough: some distance had bits below the grid


cdef class Remoteness:
    cdef const double* distances
    cdef Py_ssize_t n
    cdef double limb  # one limb's last place, as a share of the last place of the one above
    cdef object storage
    cdef char* is_inside

    cdef int add_up(self, Member* members, Py_ssize_t count, double diameter) except -1
    cdef double estimate(self, Member* members, Py_ssize_t count, Py_ssize_t leavers) noexcept nogil
    cdef double doubt(self, const Member* member) noexcept nogil
    cdef void move(self, Member* members, Py_ssize_t count, Py_ssize_t place) noexcept nogil
    cdef double diameter(self, Member* members, Py_ssize_t count) except -1
