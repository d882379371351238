"""Users' sparse rows as the kernels read them: compressed sparse rows (CSR), in place where possible.

Exact sums have no order, so a row's cells are not sorted: text vectorisers leave them as they come.
"""

import numpy as np

from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from twinclust.fast.engine.data.dense_rows cimport Table, as_table, own_table
from twinclust.fast.engine.runtime.arena cimport data_ptr

from twinclust.contract import inputs
from twinclust.contract.sparse import MALFORMED, as_cells, as_csr, is_sparse, without_duplicates


cdef class SparseTable(Table):
    """Checked sparse rows. Of a `Table` it has the shape and magnitudes, but no `array` and no `rows`.

    `as_table` refuses it, so it reaches only the code that asks for one.
    """

    @property
    def shape(self):
        return self.n, self.d

    def __getitem__(self, numbers):
        """Some rows, dense."""
        return self.take(np.ravel(numbers)).toarray().reshape(*np.shape(numbers), self.d)

    def __array__(self, dtype=None, copy=None):
        raise TypeError("these rows are sparse")

    def toarray(self):
        dense = np.zeros((self.n, self.d))
        dense[np.arange(self.n).repeat(np.diff(self.starts)), self.columns] += self.values
        return dense

    def take(self, numbers) -> SparseTable:
        """A copy of some rows."""
        firsts = self.starts[: self.n][numbers]
        starts = np.concatenate([[0], (self.starts[1:][numbers] - firsts).cumsum()])
        cdef SparseTable part = own_sparse_table(
            gathered(self.values, firsts, starts), gathered(self.columns, firsts, starts), starts, self.d
        )
        part.is_unit = self.is_unit
        return part

    def narrowed(self, const int32_t[::1] labels, Py_ssize_t k) -> tuple[SparseTable, list[np.ndarray]]:
        """The same rows, with each of k groups renumbering the columns that it uses; and those columns."""
        cdef const Py_ssize_t[::1] order = np.argsort(labels), sizes = np.bincount(labels, minlength=k)
        cdef Py_ssize_t[::1] places = np.full(self.d, -1, np.intp)  # where each column last stood in `used`
        cdef int32_t[::1] used = np.empty(len(self.columns), np.int32), renumbered = np.empty_like(used)
        cdef Py_ssize_t group, i, cell, column, first, count = 0, done = 0
        cdef bint is_new
        columns = []
        for group in range(k):
            first = count
            for i in range(done, done + sizes[group]):
                for cell in range(self.cells.starts[order[i]], self.cells.starts[order[i] + 1]):
                    column = self.cells.columns[cell]
                    is_new = places[column] < first
                    places[column] += is_new * (count - places[column])  # a branch here is a coin toss
                    used[count] = column
                    count += is_new
                    renumbered[cell] = places[column] - first
            done += sizes[group]
            columns.append(used.base[first:count])
        width = max(1, *map(len, columns))
        return own_sparse_table(self.values, renumbered.base, self.starts, width), columns

    cdef double largest_difference(self, Py_ssize_t row, Py_ssize_t other) noexcept nogil:
        """Between two rows, in any column. Callers hold the GIL, which guards the scratch row."""
        cdef const int64_t* starts = self.cells.starts
        cdef const int32_t* columns = self.cells.columns
        cdef double largest = 0
        cdef Py_ssize_t cell
        for cell in range(starts[row], starts[row + 1]):
            self.scratch[columns[cell]] = cell_value(&self.cells, cell)
        for cell in range(starts[other], starts[other + 1]):
            largest = max(largest, fabs(self.scratch[columns[cell]] - cell_value(&self.cells, cell)))
            self.scratch[columns[cell]] = 0
        for cell in range(starts[row], starts[row + 1]):
            largest = max(largest, fabs(self.scratch[columns[cell]]))
            self.scratch[columns[cell]] = 0
        return largest

    cdef bint differ(self, Py_ssize_t row, Py_ssize_t other) noexcept nogil:
        return self.largest_difference(row, other) > 0


cdef gathered(array, const int64_t[::1] firsts, const int64_t[::1] starts):
    """Stretches of an array, end to end: the one from firsts[i] goes to starts[i]."""
    result = np.empty(starts[len(firsts)], array.dtype)
    cdef Py_ssize_t i, size = array.itemsize
    cdef const char* source = <char*>data_ptr(array)
    cdef char* target = <char*>data_ptr(result)
    for i in range(len(firsts)):
        memcpy(target + starts[i] * size, source + firsts[i] * size, (starts[i + 1] - starts[i]) * size)
    return result


cdef SparseTable as_sparse_table(table, str name):
    """Any table as checked sparse rows."""
    if not is_sparse(table):
        return compressed(as_table(table, name))
    if isinstance(table, SparseTable):
        if not len(table):
            inputs.as_rows([], name)
        return table
    csr = as_csr(table, name)
    starts, columns = np.array(csr.indptr, np.int64), csr.indices[: csr.nnz]
    is_sound = len(starts) == csr.shape[0] + 1 and starts[0] == 0 and np.diff(starts).min() >= 0
    is_sound = is_sound and len(columns) == csr.nnz <= len(csr.data)
    if not (is_sound and 0 <= columns.min(initial=0) and columns.max(initial=0) < csr.shape[1]):
        raise ValueError(MALFORMED.format(name))
    columns = np.require(columns, np.int32, ["C", "A"])
    if has_duplicates(columns, starts, csr.shape[1]):
        return as_sparse_table(without_duplicates(csr), name)
    values = np.require(csr.data[: csr.nnz], "f4" if np.can_cast(csr.dtype, "f4") else "f8", ["C", "A"])
    try:
        return own_sparse_table(values, columns, starts, csr.shape[1])
    except ValueError:
        cell = np.argmin(np.abs(values, dtype=float) <= inputs.LARGEST_VALUE)
    return as_cells(csr, starts.searchsorted(cell, "right") - 1, name)  # raises, naming the row and column


cdef SparseTable compressed(Table dense):
    dense.check()
    rows, columns = dense.array.nonzero()
    starts = rows.searchsorted(np.arange(dense.n + 1))
    return own_sparse_table(dense.array[rows, columns], columns.astype(np.int32), starts, dense.d)


cdef bint has_duplicates(const int32_t[::1] columns, const int64_t[::1] starts, Py_ssize_t d) except -1:
    cdef int32_t[::1] rows_seen = np.zeros(d, np.int32)  # up to the last that had a cell in each column
    cdef Py_ssize_t row, cell
    for row in range(len(starts) - 1):
        for cell in range(starts[row], starts[row + 1]):
            if rows_seen[columns[cell]] > row:
                return True
            rows_seen[columns[cell]] = row + 1
    return False


cdef SparseTable own_sparse_table(values, columns, starts, Py_ssize_t d):
    """A table over sound arrays of float32 or float64, int32 and int64. It checks the values."""
    cdef Table column = own_table(values.reshape(len(values), 1))
    column.check()
    cdef SparseTable table = SparseTable.__new__(SparseTable)
    table.values, table.columns, table.starts = values, columns, starts
    table.cells = SparseRows(column.rows, <int32_t*>data_ptr(columns), <int64_t*>data_ptr(starts))
    table.n, table.d, table.scratch = len(starts) - 1, d, np.zeros(d)
    table.magnitudes, table.checked, table.rows.is_float32 = column.magnitudes, True, column.rows.is_float32
    return table
