from libc.stdint cimport int32_t, int64_t

from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.data.kernels cimport Rows


cdef extern from "data/sparse_rows.h" nogil:
    ctypedef struct SparseRows:
        Rows values
        const int32_t* columns
        const int64_t* starts

    double cell_value(const SparseRows* rows, Py_ssize_t cell)


cdef class SparseTable(Table):
    cdef readonly object values, columns, starts
    cdef SparseRows cells
    cdef double[::1] scratch  # a row of zeros, between uses

    cdef double largest_difference(self, Py_ssize_t row, Py_ssize_t other) noexcept nogil


cdef SparseTable as_sparse_table(table, str name)
cdef SparseTable own_sparse_table(values, columns, starts, Py_ssize_t d)
