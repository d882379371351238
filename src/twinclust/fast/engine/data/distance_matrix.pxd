from twinclust.fast.engine.data.kernels cimport MatrixCheck, Rows, value_at


cdef inline Py_ssize_t pair_place(Py_ssize_t n, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    """Where condensed distances of n rows keep the pair i < j."""
    return i * (2 * n - i - 3) // 2 + j - 1


cdef as_query_distances(queries)


cdef class Matrix:
    cdef object array
    cdef Rows values
    cdef Py_ssize_t n
    cdef bint condensed

    cdef MatrixCheck adopt(self, array) except *
    cdef int refuse(self, double largest) except -1

    cdef inline Py_ssize_t place(self, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
        return pair_place(self.n, i, j) if self.condensed else i * self.n + j

    cdef inline double above(self, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
        """The distance of the pair i < j. Adding 0 turns −0 into 0."""
        return value_at(&self.values, 0, self.place(i, j)) + 0.0


cdef Matrix unchecked_matrix(condensed, Py_ssize_t n)
