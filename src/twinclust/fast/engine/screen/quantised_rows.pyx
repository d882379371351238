"""Choosing where to centre and how to scale a table's codes (cext/screen/quantise.h), and making them.

Any choice is safe. A good one keeps the codes' errors, which grow with the rows' lengths, small.
"""

import numpy as np

from libc.math cimport fabs, frexp, isfinite, ldexp

from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.data.kernels cimport Rows
from twinclust.fast.engine.runtime.arena cimport PerThread, data_ptr, thread_local
from twinclust.fast.engine.runtime.cpu cimport AVX2, MOST_LANES, round_up
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.screen.kernels cimport (
    ROW_LIMIT, Codes, codes_size, encode_scratch, quantise_for, quantise_kernels
)

from twinclust.contract.inputs import LARGEST_VALUE

cdef enum:
    LARGEST_SAMPLE = 63  # rows whose median is the origin; more would shorten the rows by under 1%
    MOST_SCALING = 400  # powers of two; within this, FLOOR and TINY also cover float64's underflow
    LEAST_INT8_COLUMNS = 24  # in fewer, int8 leaves too many rows in doubt
    LEAST_INT8_WORK = 1024  # columns × centres; under this, the time goes on fetching rows either way


cdef bint prefers_int8(Executor executor, Table points, double centres):
    """`centres` is how many a row's code will meet."""
    if executor.settings.screen != "auto":
        return executor.settings.screen == "int8"
    is_wide = points.d >= LEAST_INT8_COLUMNS
    return executor.target >= AVX2 and is_wide and points.d * centres >= LEAST_INT8_WORK


cdef double median(double* values, Py_ssize_t count) noexcept:
    """Counting ranks is quadratic, but has no branch to mispredict. NaN gives some other value."""
    cdef Py_ssize_t i, j, below, rank = -1
    cdef double found = 0
    for i in range(count):
        below = 0
        for j in range(count):
            below += values[j] < values[i]
        if rank < below <= count // 2 and isfinite(values[i]):
            rank, found = below, values[i]
    return found


cdef tuple origin_and_scale(Table points):
    """An origin and a power-of-two scale from medians of a sample, which a few outliers cannot move."""
    if "origin and scale" in points.derived:
        return points.derived["origin and scale"]
    cdef Py_ssize_t size = min(<Py_ssize_t>LARGEST_SAMPLE, points.n // 512 + 5, points.n), i, column
    cdef Py_ssize_t sample[LARGEST_SAMPLE]
    cdef double values[LARGEST_SAMPLE]
    cdef double radii[LARGEST_SAMPLE]
    origin = np.zeros(round_up(points.d, MOST_LANES))
    cdef double* middle = <double*>data_ptr(origin)
    for i in range(size):
        # Steps of the golden ratio cover the table evenly without falling in with any period of its rows.
        sample[i], radii[i] = <Py_ssize_t>(i * 0.6180339887 % 1 * points.n), 0
    for column in range(points.d):
        for i in range(size):
            values[i] = points.at(sample[i], column)
        middle[column] = median(values, size)
        for i in range(size):
            radii[i] = max(radii[i], fabs(values[i] - middle[column]))
    cdef int exponent = 0
    frexp(median(radii, size) or max([radii[i] for i in range(size)]), &exponent)
    points.derived["origin and scale"] = origin, ldexp(1, -max(-MOST_SCALING, min(exponent, MOST_SCALING)))
    return points.derived["origin and scale"]


cdef struct Encoding:
    const quantise_kernels* kernels
    const Codes* codes
    const Rows* rows
    bint are_centres
    float* groups
    PerThread scratch


cdef void encode_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Encoding* task = <Encoding*>context
    cdef float* scratch = <float*>thread_local(task.scratch, worker)
    task.kernels.encode(task.codes, task.rows, task.are_centres, start, stop, task.groups, scratch)


cdef class Quantiser:
    """Rounds one table's rows, and the centres that they are compared with, to float32 or int8 codes."""

    def __init__(self, Executor executor, Table points, bint is_int8):
        origin, scale = origin_and_scale(points)
        cdef const double* middle = <double*>data_ptr(origin)
        cdef double* shift = <double*>executor.arena.alloc(origin.nbytes)
        cdef double factor = scale, farthest = 0
        cdef Py_ssize_t column
        for column in range(points.d):
            shift[column], farthest = -middle[column] * factor, max(farthest, fabs(middle[column]))
        # A trusted row is then also a valid one, so unchecked rows can be screened.
        cdef double room = max(0.0, 0.99 * <double>LARGEST_VALUE - farthest) * factor
        self.codes = Codes(points.d, factor, shift, min(room * room, <double>ROW_LIMIT), is_int8, NULL)
        self.executor, self.kernels = executor, quantise_for(executor.target)
        self.scratch = executor.arena.per_thread(encode_scratch(points.d) * sizeof(float))

    cdef int store_rows(self, Table points) except -1:
        """Encode every row once, for work that visits them again and again."""
        key = ("int8 codes", self.executor.target)
        self.stored = points.derived.get(key) if self.codes.is_int8 else None
        cdef bint is_new = self.stored is None
        if is_new:
            self.stored = np.empty(codes_size(&self.codes, points.n) + MOST_LANES, np.float32)
        cdef float* groups = <float*>round_up(<Py_ssize_t>data_ptr(self.stored), MOST_LANES * sizeof(float))
        cdef Encoding task = Encoding(self.kernels, &self.codes, &points.rows, False, groups, self.scratch)
        if is_new:
            self.executor.parallel_for(encode_shard, &task, points.n, 1 + 0.3 * points.d)
        if self.codes.is_int8:  # small enough to keep, so that seeding and every restart share them
            points.derived[key] = self.stored
        self.codes.groups = groups
        return 0

    cdef float* encode_window(self, Table points, Py_ssize_t start, Py_ssize_t count, float* groups,
                              int worker) noexcept nogil:
        """Encode a few rows into `groups`, for a table too large to store them all."""
        cdef Rows rows = points.rows
        rows.data = <const char*>rows.data + start * points.d * (4 if rows.is_float32 else 8)
        rows.count = count
        cdef float* scratch = <float*>thread_local(self.scratch, worker)
        self.kernels.encode(&self.codes, &rows, False, 0, count, groups, scratch)
        return groups

    cdef int encode_centres(self, const Rows* centres, float* groups) except -1:
        cdef Encoding task = Encoding(self.kernels, &self.codes, centres, True, groups, self.scratch)
        return self.executor.parallel_for(encode_shard, &task, centres.count, 1 + 0.3 * centres.columns)
