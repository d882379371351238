"""Rows and centres of numbers and categories, laid out as cext/prototypes/mixed_distance.h reads them."""

import numpy as np

from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport Table, as_table
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.cpu cimport round_up

from twinclust.contract import mixed


cdef class Records:
    """A checked copy of a table, column by column, with its codes in as few bytes as they need."""

    def __init__(self):
        raise TypeError("Records come from prepare_mixed()")

    def tolist(self):
        return [self.numbers[:, : self.n].T.tolist(), (self.codes[:, : self.n].T.astype(int) - 1).tolist()]

    cdef double work(self, Py_ssize_t k) noexcept:
        return <double>self.n * k * (self.rows.number_columns + self.rows.code_columns)

    cdef double nanoseconds(self, Py_ssize_t k) noexcept:
        """Roughly what the kernels take to measure one row against k centres."""
        cdef double per_centre = 0.005 * self.rows.width * self.rows.code_columns
        if self.rows.number_columns:
            per_centre += 0.1 + 0.04 * self.rows.number_columns
        return 0.5 + k * per_centre


cdef as_code_array(table, str name):
    """A 2-D array of valid codes. The contract sees whatever is in doubt, and words the refusal."""
    if type(table) is np.ndarray and table.ndim == 2 and table.size and table.dtype.kind in "iu":
        if table.dtype == np.uint8 or (table.min() >= mixed.MISSING and table.max() < mixed.MOST_CATEGORIES):
            return table
    return np.array(mixed.as_codes(table, name), np.int32)


cdef tuple as_halves(table, str name):
    """Checked arrays of numbers and of codes, one of which may have no columns."""
    cdef Table checked
    numbers, codes = mixed.as_pair(table, name)
    if numbers is not None:
        checked = as_table(numbers, name, True)
        checked.check()
        numbers = checked.array
    codes = np.empty((len(numbers), 0), np.int32) if codes is None else as_code_array(codes, name)
    if numbers is None:
        numbers = np.empty((len(codes), 0))
    mixed.check_halves(name, len(numbers), len(codes))
    return numbers, codes


cdef Records as_records(table, str name):
    if type(table) is Records and (<Records>table).n:
        return table
    numbers, codes = as_halves(table, name)
    cdef Records result = Records.__new__(Records)
    cdef Py_ssize_t n = len(numbers), p = numbers.shape[1], q = codes.shape[1]
    # An odd number of tiles, so that the columns do not compete for the same lines of the cache.
    cdef Py_ssize_t stride = round_up(n, MIXED_TILE) | MIXED_TILE
    columns = np.ascontiguousarray(codes.T)  # NumPy is slow to reduce across short rows
    # A column's size counts "missing" too, and is itself the stored code that no row has.
    result.sizes = columns.max(axis=1).astype(np.intp) + 2
    result.numbers = np.zeros((p, stride))
    result.numbers[:, :n] = numbers.T
    result.codes = np.zeros((q, stride), np.min_scalar_type(int(result.sizes.max(initial=q))))
    np.add(columns, 1, out=result.codes[:, :n], dtype=result.codes.dtype, casting="unsafe")
    result.rows = MixedRows(
        <double*>data_ptr(result.numbers), data_ptr(result.codes), stride, p, q, result.codes.itemsize,
        p and np.isnan(result.numbers.max()),
    )
    result.n, result.derived = n, {}
    return result


cdef class Centres:
    """A checked copy of the centres for some points, row by row. A fit changes it in place."""

    def __init__(self, centres, Records points, gamma):
        centres = tuple(centres.tolist()) if type(centres) is Records else centres
        numbers, codes = as_halves(centres, "centres")
        columns = points.rows.number_columns, points.rows.code_columns
        mixed.check_centres(numbers.tolist(), codes.tolist(), columns)
        self.numbers = np.array(numbers, np.float64, order="C")
        self.codes = np.array(codes, np.int32, order="C")
        self.points, self.narrow = points, self.codes.copy()
        self.number, self.code = <double*>data_ptr(self.numbers), <int32_t*>data_ptr(self.codes)
        gamma = mixed.as_gamma(gamma)
        self.view = MixedCentres(self.number, <int32_t*>data_ptr(self.narrow), len(codes), gamma)

    cdef const MixedCentres* for_kernels(self) noexcept:
        """A code above all of its column's would not fit the rows' width: one just above does as well."""
        cdef Py_ssize_t centre, column, q = self.points.rows.code_columns
        cdef const Py_ssize_t* sizes = <Py_ssize_t*>data_ptr(self.points.sizes)
        cdef int32_t* narrow = <int32_t*>self.view.codes
        for centre in range(self.view.k):
            for column in range(q):
                narrow[centre * q + column] = min(self.code[centre * q + column], sizes[column] - 1)
        return &self.view
