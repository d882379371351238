"""Distances from sparse rows to a few targets: the kernels of cext/metric/sparse.c, on every thread.

The targets, centres or other sparse rows, are held dense. Stored column by column, they let one non-zero of a
row meet all of them in a few SIMD instructions. A "distance" here is the sum before any square root.
"""

import numpy as np

from libc.math cimport ilogb, ldexp
from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.data.sparse_rows cimport SparseRows, SparseTable
from twinclust.fast.engine.exact.kernels cimport Accumulator
from twinclust.fast.engine.runtime.arena cimport Arena, PerThread, data_ptr, thread_local
from twinclust.fast.engine.runtime.cpu cimport MOST_LANES, SCALAR, round_up
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances, take_route

cdef Py_ssize_t CACHE_LINE = 64  # bytes; targets start on one, so that no vector straddles two
cdef float BEYOND_ANY_DISTANCE = 1e30  # once scaled
cdef double SMALLEST_SCALED = 1e-120  # scaling up by more would magnify what float64's squares lose


cdef enum:
    TILE = 32  # rows whose bounds are turned around together, so that they are written in whole cache lines


cdef struct Task:
    const sparse_kernels* kernels
    const SparseRows* rows
    const Targets* targets
    Py_ssize_t n, d, longest_row
    PerThread cells, bounds, measured
    const Py_ssize_t* listed  # rows, or NULL for all
    int32_t* labels  # a target for each of them
    double* out


cdef class SparseTargets:
    """Room for targets, and the distances to them from the `points`. Load some targets first."""

    cdef Executor executor
    cdef SparseTable points
    cdef Arena room, arena  # for reading rows, and for the targets
    cdef Targets targets
    cdef Task task
    cdef bint is_screened
    cdef double cells_per_row
    cdef Table centres  # the targets, if they are dense
    cdef object slots, values, codes  # the arrays that `targets` points into

    def __init__(self, Executor executor, SparseTable points not None, bint is_absolute=False):
        self.executor, self.points, self.targets.is_absolute = executor, points, is_absolute
        self.is_screened = not (executor.plain or is_absolute or executor.settings.screen == "off")
        self.cells_per_row = 1 + len(points.values) / points.n
        self.task.kernels = sparse_for(SCALAR if executor.plain else executor.target)
        self.task.rows, self.task.targets = &points.cells, &self.targets
        self.task.d = points.d
        self.task.longest_row, self.room = np.diff(points.starts).max(), Arena(executor.threads)
        self.task.cells = self.room.per_thread(3 * self.task.longest_row * sizeof(double))

    cdef make_room(self, Table targets):
        if targets.d != self.points.d:
            raise ValueError("the targets and the points must have the same columns")
        targets.check()
        cdef double largest = max(self.points.magnitudes.largest, targets.magnitudes.largest, SMALLEST_SCALED)
        cdef Py_ssize_t j, width = round_up(targets.n, MOST_LANES)
        self.targets.count, self.targets.scale = targets.n, ldexp(1, -1 - ilogb(largest))
        self.targets.unit = 1 / (self.targets.scale * self.targets.scale)
        if width != self.targets.width:
            self.arena, self.targets.width = Arena(self.executor.threads), width
            self.targets.totals = <Accumulator*>self.arena.alloc(width * sizeof(Accumulator))
            self.targets.high = <double*>self.arena.alloc(width * sizeof(double))
            self.targets.low = <double*>self.arena.alloc(width * sizeof(double))
            self.targets.scaled_totals = <float*>self.arena.alloc(width * sizeof(float))
            self.task.bounds = self.arena.per_thread(2 * TILE * width * sizeof(float))
            self.task.measured = self.arena.per_thread(sizeof(Py_ssize_t))
        for j in range(targets.n, width):
            self.targets.scaled_totals[j] = BEYOND_ANY_DISTANCE

    def load_centres(self, Table centres not None) -> SparseTargets:
        """Make these float64 rows the targets. They are read in place."""
        self.make_room(centres)
        self.centres, self.targets.slots = centres, NULL
        self.targets.values = <const double*>centres.rows.data
        self.targets.target_step, self.targets.slot_step = centres.d, 1
        self.executor.parallel_for(add_up_shard, &self.task, centres.n, 50 + 2.0 * centres.d, 1)
        return self

    def load_rows(self, SparseTable rows not None) -> SparseTargets:
        """Make these rows the targets. Only the columns that they use are kept, to fit the cache."""
        self.make_room(rows)
        cdef Py_ssize_t j, start, cell, used = 1  # slot 0 holds zeros
        cdef int32_t[::1] slots = np.zeros(rows.d, np.int32)
        for cell in range(len(rows.columns)):
            if not slots[rows.cells.columns[cell]]:
                slots[rows.cells.columns[cell]], used = used, used + 1
        self.centres, self.slots, self.targets.slots = None, slots, &slots[0]
        as_float64 = rows.values.astype(float, copy=False)
        cdef const double* stored = <double*>data_ptr(as_float64)
        cdef double[:, ::1] values = self.store_by_slot(used)
        for j in range(rows.n):
            start = rows.cells.starts[j]
            for cell in range(start, rows.cells.starts[j + 1]):
                values[slots[rows.cells.columns[cell]], j] = stored[cell]
            self.task.kernels.add_up(&self.targets, j, stored + start, rows.cells.starts[j + 1] - start)
        return self

    cdef store_by_slot(self, Py_ssize_t slots):
        """New zeros for the targets' values, with a row for each slot."""
        self.values = aligned_zeros(slots * self.targets.width, np.float64).reshape(slots, -1)
        self.targets.values = <double*>data_ptr(self.values)
        self.targets.target_step, self.targets.slot_step = 1, self.targets.width
        return self.values

    cdef start_screen(self):
        take_route("sparse float32 screen" if self.is_screened else "sparse loop")
        cdef Py_ssize_t slots = len(self.values) if self.centres is None else self.points.d
        if self.is_screened:
            # The codes of a few targets are not padded: they would be mostly padding, and fill the cache.
            is_few = self.targets.count <= MOST_LANES // 2
            self.targets.code_step = self.targets.count if is_few else self.targets.width
            size = slots * self.targets.code_step + MOST_LANES
            if self.codes is None or len(self.codes) < size:
                self.codes = aligned_zeros(size, np.float32)
            self.targets.codes = <float*>data_ptr(self.codes)
            self.executor.parallel_for(encode_shard, &self.task, slots, 1 + self.targets.count)

    cdef double row_time(self, double nanoseconds) noexcept:
        """For `parallel_for`, given the time that one cell takes with one target."""
        return 20 + (self.cells_per_row + 10) * self.targets.width * nanoseconds

    def listed(self, const int32_t[::1] labels, const Py_ssize_t[::1] rows=None) -> np.ndarray:
        """From each of the rows, or each of all the points, to the target that it is labelled with."""
        distances = np.empty(len(labels))
        if len(labels):
            self.task.listed = NULL if rows is None else <Py_ssize_t*>&rows[0]
            self.task.labels, self.task.out = <int32_t*>&labels[0], <double*>data_ptr(distances)
            self.executor.parallel_for(listed_shard, &self.task, len(labels), 30 + self.cells_per_row)
        return distances

    def all(self, stop=None) -> np.ndarray:
        """From each point before `stop` to each target."""
        cdef Py_ssize_t k = self.targets.count
        if self.centres is not None:
            self.store_by_slot(self.points.d)[:, :k] = self.centres.array.T
        take_route("sparse loop")
        distances = np.empty((len(range(self.points.n)[:stop]), k))
        self.task.out = <double*>data_ptr(distances)
        self.executor.parallel_for(all_shard, &self.task, len(distances), self.row_time(0.3))
        return distances

    def bounds(self, stop=None) -> tuple[np.ndarray, np.ndarray]:
        """Lower and upper bounds for the points before `stop`, a row a target. Unscreened, they meet."""
        self.task.n = len(range(self.points.n)[:stop])
        cdef Py_ssize_t pairs = self.task.n * self.targets.count
        count_distances(pairs, pairs * self.is_screened, pairs * (not self.is_screened))
        if not self.is_screened:
            distances = self.all(stop).T
            return distances, distances
        self.start_screen()
        both = np.empty((2, self.targets.count, self.task.n))
        self.task.out = <double*>data_ptr(both)
        self.executor.parallel_for(bounds_shard, &self.task, self.task.n, self.row_time(0.05))
        return both[0], both[1]

    def nearest(self) -> np.ndarray:
        """The number of each point's nearest target; the lowest, if several tie."""
        self.start_screen()
        labels = np.empty(self.points.n, np.int32)
        self.task.labels = <int32_t*>data_ptr(labels)
        self.executor.parallel_for(nearest_shard, &self.task, self.points.n, self.row_time(0.05))
        cdef Py_ssize_t pairs = self.points.n * self.targets.count
        cdef Py_ssize_t* measured
        count_distances(pairs, pairs * self.is_screened, 0)
        for worker in range(self.executor.threads):
            measured = <Py_ssize_t*>thread_local(self.task.measured, worker)
            count_distances(0, 0, measured[0])
            measured[0] = 0
        return labels


cdef aligned_zeros(Py_ssize_t count, dtype):
    zeros = np.zeros(count + CACHE_LINE, dtype)
    cdef Py_ssize_t address = <Py_ssize_t>data_ptr(zeros)
    return zeros[(round_up(address, CACHE_LINE) - address) // zeros.itemsize :][:count]


cdef inline Cells room(const Task* task, int worker) noexcept nogil:
    cdef double* start = <double*>thread_local(task.cells, worker)
    return Cells(0, 0, start, start + task.longest_row, <int32_t*>(start + 2 * task.longest_row))


cdef void add_up_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Task* task = <Task*>context
    cdef Py_ssize_t j
    for j in range(start, stop):
        task.kernels.add_up(task.targets, j, task.targets.values + j * task.d, task.d)


cdef void encode_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    (<Task*>context).kernels.encode((<Task*>context).targets, start, stop)


cdef void listed_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Task* task = <Task*>context
    cdef Py_ssize_t i, row
    for i in range(start, stop):
        row = task.listed[i] if task.listed else i
        task.out[i] = task.kernels.to_one(task.rows, row, task.targets, task.labels[i])


cdef void all_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Task* task = <Task*>context
    cdef Py_ssize_t row, k = task.targets.count
    for row in range(start, stop):
        task.kernels.to_all(task.rows, row, task.targets, room(task, worker), task.out + row * k)


cdef void bounds_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Task task = (<Task*>context)[0]
    cdef Py_ssize_t count, i, j, k = task.targets.count, width = task.targets.width
    cdef float* lower = <float*>thread_local(task.bounds, worker)
    cdef float* upper = lower + TILE * width
    cdef double unit = task.targets.unit
    cdef Cells cells = room(&task, worker)
    while start < stop:
        count = min(stop - start, <Py_ssize_t>TILE)
        for i in range(count):
            task.kernels.bounds(task.rows, start + i, task.targets, cells,
                                &lower[i * width], &upper[i * width])
        for j in range(k):
            for i in range(count):
                task.out[j * task.n + start + i] = lower[i * width + j] * unit
                task.out[(k + j) * task.n + start + i] = upper[i * width + j] * unit
        start += count


cdef void nearest_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Task* task = <Task*>context
    cdef float* scratch = <float*>thread_local(task.bounds, worker)
    (<Py_ssize_t*>thread_local(task.measured, worker))[0] += task.kernels.nearest(
        task.rows, start, stop, task.targets, room(task, worker), scratch, task.labels
    )
