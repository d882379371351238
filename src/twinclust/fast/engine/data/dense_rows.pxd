from twinclust.fast.engine.data.kernels cimport Magnitudes, Rows, value_at


cdef class Table:
    cdef readonly object array
    cdef Rows rows
    cdef Py_ssize_t n, d
    cdef str name  # in error messages
    cdef bint missing  # NaN is allowed
    cdef bint checked, is_unit, is_mapped  # `check` has run; rows have length 1; they are in a file
    cdef Magnitudes magnitudes
    cdef dict derived  # what is built from the rows once, such as their k-d tree
    cdef object whole  # None, or the `Whole` (exact/cluster_sums.pyx) of which these rows are one chunk

    cdef int check(self) except -1
    cdef int adopt(self, array) except -1
    cdef bint differ(self, Py_ssize_t row, Py_ssize_t other) noexcept nogil

    cdef inline double at(self, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
        return value_at(&self.rows, row, column)


cdef class Weights:
    cdef readonly object array
    cdef const double* values
    cdef Magnitudes magnitudes

    cdef inline double at(self, Py_ssize_t row) noexcept nogil:
        return self.values[row] if self.values else 1.0


cdef double spread(Table points) noexcept
cdef Table as_table(table, str name, bint missing=*)
cdef Table own_table(array)
cdef as_numbers(values)
