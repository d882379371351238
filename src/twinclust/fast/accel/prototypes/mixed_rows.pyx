"""Rows and centres of numbers and categories, and the dissimilarities between them.

Rows are stored column by column, with codes in single bytes where they fit, so one instruction compares a
centre's category with up to 64 rows' (cext/prototypes/mixed_distance.h).
"""

import numpy as np

from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport Table, Weights, as_table
from twinclust.fast.engine.exact.accumulator cimport gathered, rounded
from twinclust.fast.engine.exact.kernels cimport Accumulator
from twinclust.fast.engine.runtime.arena cimport Arena, PerThread, data_ptr, thread_local
from twinclust.fast.engine.runtime.cpu cimport round_up
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport take_route

from twinclust.contract import mixed


cdef class MixedTable:
    """A checked copy of a table, column by column, with its codes in as few bytes as they need."""

    def __init__(self):
        raise TypeError("a MixedTable comes from prepare_mixed()")

    def halves(self):
        """(numbers, codes), row by row, for the plain loops."""
        if "halves" not in self.derived:
            codes = self.codes[:, : self.n].T.astype(np.int32, order="C") - 1
            self.derived["halves"] = np.ascontiguousarray(self.numbers[:, : self.n].T), codes
        return self.derived["halves"]

    def tolist(self):
        return [half.tolist() for half in self.halves()]

    def widest_range(self):
        """The largest difference between two numbers of one column."""
        if "range" not in self.derived:
            numbers = self.numbers[:, : self.n]
            ranges = np.fmax.reduce(numbers, axis=1) - np.fmin.reduce(numbers, axis=1)
            self.derived["range"] = np.fmax.reduce(ranges, initial=0.0)
        return self.derived["range"]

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


cdef MixedTable as_mixed_table(table, str name):
    if type(table) is MixedTable and (<MixedTable>table).n:
        return table
    numbers, codes = as_halves(table, name)
    cdef MixedTable result = MixedTable.__new__(MixedTable)
    cdef Py_ssize_t n = len(numbers), p = numbers.shape[1], q = codes.shape[1]
    # An odd number of tiles, so that the columns do not compete for the same lines of the cache.
    cdef Py_ssize_t stride = round_up(n, MIXED_TILE) | MIXED_TILE
    columns = np.ascontiguousarray(codes.T)  # NumPy is slow to reduce across short rows
    # A column's number of levels counts "missing" too, and is itself the stored code that no row has.
    result.levels = columns.max(axis=1).astype(np.intp) + 2
    result.numbers = np.zeros((p, stride))
    result.numbers[:, :n] = numbers.T
    result.codes = np.zeros((q, stride), np.min_scalar_type(int(result.levels.max(initial=q))))
    np.add(columns, 1, out=result.codes[:, :n], dtype=result.codes.dtype, casting="unsafe")
    result.rows = MixedRows(
        <double*>data_ptr(result.numbers), data_ptr(result.codes), stride, p, q, result.codes.itemsize,
        p and np.isnan(result.numbers.max()),
    )
    result.n, result.derived = n, {}
    return result


cdef class CentreTable:
    """A checked copy of the centres for some points, row by row. A fit changes it in place."""

    def __init__(self, centres, MixedTable points, gamma):
        centres = tuple(centres.tolist()) if type(centres) is MixedTable else centres
        numbers, codes = as_halves(centres, "centres")
        columns = points.rows.number_columns, points.rows.code_columns
        mixed.check_centres(numbers.tolist(), codes.tolist(), columns)
        self.numbers = np.array(numbers, np.float64, order="C")
        self.codes = np.array(codes, np.int32, order="C")
        self.narrow = self.codes.copy()
        self.points, self.k, self.gamma = points, len(codes), mixed.as_gamma(gamma)

    cdef MixedCentres for_kernels(self) except *:
        """A code above all of its column's would not fit the rows' width: one just above does as well."""
        cdef const int32_t* codes = <int32_t*>data_ptr(self.codes)
        cdef const Py_ssize_t* levels = <Py_ssize_t*>data_ptr(self.points.levels)
        cdef int32_t* narrow = <int32_t*>data_ptr(self.narrow)
        cdef Py_ssize_t i, q = self.points.rows.code_columns
        for i in range(self.k * q):
            narrow[i] = min(codes[i], levels[i % q] - 1)
        return MixedCentres(<double*>data_ptr(self.numbers), narrow, self.k, self.gamma)


cdef str plan(Executor executor):
    return take_route("plain loop" if executor.plain else "SIMD tiles")


cdef struct Task:
    const mixed_distance_kernels* kernels
    const MixedRows* rows
    MixedCentres centres
    double* distances
    int32_t* labels
    const double* weights
    PerThread totals


cdef void all_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Task* task = <Task*>context
    task.kernels.to_all(task.rows, start, stop, &task.centres, task.distances)


cdef void nearest_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Task* task = <Task*>context
    cdef Accumulator* total = <Accumulator*>thread_local(task.totals, worker)
    task.kernels.nearest(task.rows, start, stop, &task.centres, task.labels, task.distances)
    task.kernels.add_costs(task.distances, task.weights, start, stop, total)


cdef all_in_tiles(Executor executor, CentreTable centres):
    """The dissimilarity of each point to each centre."""
    cdef MixedTable points = centres.points
    distances = np.empty((centres.k, points.rows.stride))
    cdef Task task
    task.kernels, task.rows = mixed_distance_for(executor.target), &points.rows
    task.centres, task.distances = centres.for_kernels(), <double*>data_ptr(distances)
    executor.parallel_for(
        all_shard, &task, points.n, points.nanoseconds(centres.k) + 0.2 * centres.k, MIXED_TILE
    )
    return distances[:, : points.n].T


cdef double nearest_in_tiles(
    Executor executor, CentreTable centres, Weights weights, labels, costs
) except? -1:
    """Fill in each point's label and cost, in arrays of `stride` places, and return Σ weight × cost."""
    cdef MixedTable points = centres.points
    cdef Arena arena = Arena(executor.threads)
    cdef Task task = Task(
        mixed_distance_for(executor.target), &points.rows, centres.for_kernels(), <double*>data_ptr(costs),
        <int32_t*>data_ptr(labels), weights.values, arena.per_thread(sizeof(Accumulator)),
    )
    executor.parallel_for(nearest_shard, &task, points.n, points.nanoseconds(centres.k), MIXED_TILE)
    cdef Accumulator total = gathered(task.totals, executor.threads)
    return rounded(&total)
