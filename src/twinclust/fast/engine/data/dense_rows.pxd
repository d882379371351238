from twinclust.fast.engine.data.kernels cimport Magnitudes, Rows, value_at


cdef class Table:
    cdef readonly object array
    cdef Rows rows
    cdef Py_ssize_t n, d
    cdef str name
    cdef bint missing, checked, is_unit, is_mapped
    cdef Magnitudes magnitudes
    cdef dict derived
    cdef object whole  # None, unless these rows are one chunk of many (partial_lloyd.pyx)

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


cdef inline double squared_distance(Table a, Py_ssize_t i, Table b, Py_ssize_t j) noexcept nogil:
    """Σ (a − b)², added from left to right, between row i of one table and row j of another."""
    cdef double total = 0, x, y
    cdef Py_ssize_t column
    for column in range(a.d):
        x, y = a.at(i, column), b.at(j, column)
        total += (x - y) * (x - y)
    return total


cdef double spread(Table points) noexcept
cdef Table as_table(table, str name, bint missing=*)
cdef Table own_table(array)
cdef as_numbers(values)
