"""Users' rows and weights as the kernels read them, refused by the contract's rules and in its words."""

import numpy as np

from cpython.buffer cimport PyBUF_ND, PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport INFINITY, fabs, isnan

from twinclust.fast.engine.data.kernels cimport Magnitudes, Rows, magnitudes_for, magnitudes_kernels
from twinclust.fast.engine.runtime.arena cimport PerThread, data_ptr, thread_local
from twinclust.fast.engine.runtime.cpu cimport SCALAR
from twinclust.fast.engine.runtime.executor cimport Executor

from twinclust.contract import inputs, storage

cdef Py_ssize_t MOST_ROWS = 2_000_000_000  # row numbers and labels are int32
cdef Py_ssize_t FEW_VALUES = 512  # scanned in less time than it takes to look up the settings
cdef double LARGEST_VALUE = inputs.LARGEST_VALUE, SMALLEST_SPREAD = inputs.SMALLEST_SPREAD
cdef object ndarray = np.ndarray, FLOAT32 = np.dtype("f4"), FLOAT64 = np.dtype("f8")


cdef class Table:
    """Rows of float32 or float64, end to end. It reads the caller's array in place: do not change that."""

    def __len__(self):
        return self.n

    def __getitem__(self, row):
        return self.array[row]

    def __array__(self, dtype=None, copy=None):
        return np.array(self.array, dtype) if copy else np.asarray(self.array, dtype)

    def tolist(self):
        return self.array.tolist()

    def float64(self):
        """The rows for a plain loop's memoryview. Only float32 rows are copied."""
        return self.array.astype(FLOAT64, copy=False)

    def __init__(self):
        raise TypeError("a Table comes from prepare()")

    cdef int adopt(self, array) except -1:
        cdef Py_buffer view
        PyObject_GetBuffer(array, &view, PyBUF_ND)
        self.rows = Rows(view.buf, view.shape[0], view.shape[1], view.itemsize == 4)
        PyBuffer_Release(&view)
        self.array, self.n, self.d, self.derived = array, self.rows.count, self.rows.columns, {}
        return 0

    cdef int check(self) except -1:
        """Refuse NaN, infinity and values too large to square; note the range of the rest."""
        if self.checked:
            return 0
        self.magnitudes = magnitudes(&self.rows)
        cdef Py_ssize_t row, column
        if not self.magnitudes.largest <= LARGEST_VALUE:
            for row in range(self.n):
                for column in range(self.d):
                    if fabs(self.at(row, column)) > LARGEST_VALUE or (
                        not self.missing and isnan(self.at(row, column))
                    ):
                        inputs.as_value(self.array[row, column], self.name, row, column, self.missing)
        self.checked = True
        return 0

    cdef bint differ(self, Py_ssize_t row, Py_ssize_t other) noexcept nogil:
        """A missing value is like another, but a row with no values is not at distance 0 from any."""
        cdef Py_ssize_t column
        cdef double a, b
        cdef bint is_empty = True
        for column in range(self.d):
            a, b = self.at(row, column), self.at(other, column)
            if a != b and not (isnan(a) and isnan(b)):
                return True
            is_empty &= isnan(a) != 0
        return is_empty


cdef double spread(Table points) noexcept:
    """The largest difference between any value and the first row's, or the first that is large enough."""
    cdef double largest = 0
    cdef Py_ssize_t row, column
    for row in range(points.n):
        for column in range(points.d):
            largest = max(largest, fabs(points.at(row, column) - points.at(0, column)))
        if largest >= SMALLEST_SPREAD:
            break
    return largest


cdef Table as_table(table, str name, bint missing=False):
    """Any table as a Table, with its shape checked; `check` does its values. `missing` allows NaN."""
    if type(table) is Table and (missing or not (<Table>table).missing) and (<Table>table).n:
        return table
    array = as_numbers(table)
    if array is None or array.ndim != 2 or not array.size:
        array = np.array(inputs.as_rows(table, name, missing))
    if len(array) > MOST_ROWS:
        raise ValueError(f"{name} has {len(array):,} rows, and the limit is {MOST_ROWS:,}")
    dtype, flags = array.dtype, array.flags
    if not (dtype is FLOAT64 or dtype == FLOAT32 or dtype == FLOAT64) or not flags.aligned:
        array = array.astype(FLOAT32 if np.can_cast(dtype, FLOAT32) else FLOAT64, order="C")
    elif not flags.c_contiguous:
        array = in_row_order(array)
    cdef Table result = Table.__new__(Table)
    result.name, result.missing = name, missing
    result.is_mapped = array.base is not None and storage.is_mapped(array)
    result.adopt(array)
    return result


cdef Table own_table(array):
    """A Table over a C-contiguous array that the fast twin made itself."""
    cdef Table result = Table.__new__(Table)
    result.name = "points"
    result.adopt(array)
    return result


cdef as_numbers(values):
    """An array of real numbers, or None if the contract must take a closer look."""
    if type(values) is not ndarray:
        if hasattr(type(values), "filled") or storage.is_lazy(values):  # NumPy would unmask it, or gather it
            return None
        try:
            values = np.asarray(values)
        except (ValueError, TypeError):
            return None
    return values if values.dtype.kind in "fiub" else None


cdef class Weights:
    """A checked weight per row. `values` is NULL when all are 1."""

    def __init__(self, weights, Py_ssize_t count, bint is_part=False):
        """The weights of a part of the rows may all be 0."""
        self.magnitudes = Magnitudes(1, 1)
        if weights is None:
            return
        array = as_numbers(weights)
        if array is None or array.shape != (count,):
            array = inputs.as_weights(weights, count)
        array = np.array(array, FLOAT64)
        cdef Rows column = Rows(data_ptr(array), count, 1, False)
        self.magnitudes = magnitudes(&column)
        if is_part and not self.magnitudes.largest:
            pass
        elif array.min() < 0 or not (
            inputs.SMALLEST_WEIGHT <= self.magnitudes.smallest
            and self.magnitudes.largest <= inputs.LARGEST_WEIGHT
        ):
            inputs.as_weights(weights, count)
        if is_part or self.magnitudes.largest != 1 or array.min() != 1:
            self.array, self.values = array, <const double*>column.data


cdef struct MagnitudeScan:
    const magnitudes_kernels* kernels
    const Rows* rows
    PerThread found


cdef inline void widen(Magnitudes* so_far, Magnitudes more) noexcept nogil:
    if not more.largest <= so_far.largest:
        so_far.largest = more.largest if more.largest == more.largest else INFINITY
    if more.smallest and (more.smallest < so_far.smallest or not so_far.smallest):
        so_far.smallest = more.smallest


cdef void scan_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef MagnitudeScan* scan = <MagnitudeScan*>context
    widen(<Magnitudes*>thread_local(scan.found, worker), scan.kernels.scan(scan.rows, start, stop))


cdef Magnitudes magnitudes(const Rows* rows) except *:
    """The range of the values' sizes. NaN counts as infinitely large."""
    cdef Magnitudes found = Magnitudes(0, 0)
    if rows.count * rows.columns <= FEW_VALUES:
        widen(&found, magnitudes_for(SCALAR).scan(rows, 0, rows.count))
        return found
    cdef Executor executor = Executor(rows.count * rows.columns)
    cdef MagnitudeScan scan = MagnitudeScan(
        magnitudes_for(executor.target), rows, executor.arena.per_thread(sizeof(Magnitudes))
    )
    executor.parallel_for(scan_shard, &scan, rows.count, 0.1 * rows.columns)
    for worker in range(executor.threads):
        widen(&found, (<Magnitudes*>thread_local(scan.found, worker))[0])
    return found


cdef struct Copy:
    const char* source
    char* target
    Py_ssize_t row_stride, column_stride, columns, itemsize


cdef void copy_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Copy copy = (<Copy*>context)[0]
    cdef Py_ssize_t first = start, row, column
    cdef const char* value
    # A few rows at a time, so that the lines read and the lines written both stay in the cache.
    while first < stop:
        for column in range(copy.columns):
            for row in range(first, min(first + 32, stop)):
                value = copy.source + row * copy.row_stride + column * copy.column_stride
                if copy.itemsize == 8:
                    (<double*>copy.target)[row * copy.columns + column] = (<const double*>value)[0]
                else:
                    (<float*>copy.target)[row * copy.columns + column] = (<const float*>value)[0]
        first += 32


cdef in_row_order(array):
    """Copy a Fortran-ordered or strided array, as DataFrames are, on every thread."""
    result = np.empty(array.shape, array.dtype)
    cdef Copy copy = Copy(
        <const char*><size_t>array.ctypes.data, <char*>data_ptr(result),
        array.strides[0], array.strides[1], array.shape[1], array.itemsize,
    )
    cdef Executor executor = Executor(array.size)
    executor.parallel_for(copy_shard, &copy, len(array), copy.columns)
    return result
