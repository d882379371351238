cdef class SummaryLayout:
    cdef Py_ssize_t k, d
    cdef bint has_matrices
    cdef Py_ssize_t moments_size, size  # the numbers of one component, and of a whole summary
    cdef object last, last_packed  # the last summary unpacked, and the array that it is a view of

    cdef views(self, packed)
    cdef unpack(self, packed)
    cdef pack(self, summary)
    cdef as_arrays(self, summary)
    cdef merge(self, a, b)
    cdef void merge_packed(self, double* into, const double* other, double* step) noexcept nogil
