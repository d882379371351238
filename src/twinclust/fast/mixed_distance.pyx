"""How far apart rows of numbers and categories are: the twin of reference/mixed_distance.py.

Beyond the reference: the table is stored column by column, with codes in single bytes where they fit, so
one instruction compares a centre's category with up to 64 rows'. Counting mismatches cannot round, and each
SIMD lane adds one row's squares from left to right, so the bits are those of `dissimilarity`.
"""

from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport isnan
from libc.stdint cimport int32_t

from twinclust.fast.accel.prototypes.mode_counts cimport Votes
from twinclust.fast.engine.data.dense_rows cimport Weights
from twinclust.fast.engine.data.mixed_rows cimport (
    MIXED_TILE, Centres, MixedCentres, MixedRows, Moves, Records, as_records, mixed_distance_for,
    mixed_distance_kernels
)
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances


cdef double dissimilarity(Records points, Py_ssize_t row, Centres centres, Py_ssize_t centre) noexcept:
    """Squared distance + γ × mismatches, over the cells that the point has."""
    cdef Py_ssize_t column, mismatches = 0, p = points.rows.number_columns, q = points.rows.code_columns
    cdef double x, y, squares = 0
    cdef int32_t a, b
    for column in range(p):
        x, y = points.number(row, column), centres.number[centre * p + column]
        if not isnan(x):
            squares += (x - y) * (x - y)
    for column in range(q):
        a, b = points.code(row, column), centres.code[centre * q + column]
        mismatches += (a != b) & (a >= 0)
    return squares + centres.view.gamma * mismatches


def densities(points: Any, weights: Any = None) -> np.ndarray:
    """Cao's density of each row: over its categories, the weight of the rows that share each one."""
    cdef Records table = as_records(points, "points")
    cdef Votes votes = Votes(Executor(table.work(1)), table, Weights(weights, table.n), 1)
    cdef int32_t[::1] rows = np.arange(table.n, dtype=np.int32)
    cdef int32_t[::1] nowhere = np.full(table.n, -1, np.int32), together = np.zeros(table.n, np.int32)
    votes.move(Moves(&rows[0], &nowhere[0], &together[0], table.n))
    result = np.zeros(table.n)
    cdef double[::1] density = result, totals
    cdef Py_ssize_t row, column
    for column in range(table.rows.code_columns):
        totals = votes.totals(column)
        for row in range(table.n):
            density[row] += totals[table.code(row, column) + 1]
    return result


cdef struct Measure:
    const mixed_distance_kernels* kernels
    const MixedRows* rows
    const MixedCentres* centres
    double* out


cdef void measure_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Measure* job = <Measure*>context
    job.kernels.to_all(job.rows, start, stop, job.centres, job.out)


def prototype_distances(points: Any, centres: Any, gamma: float = 1.0) -> np.ndarray:
    """The dissimilarity of each point to each centre."""
    cdef Records table = as_records(points, "points")
    cdef Centres targets = Centres(centres, table, gamma)
    cdef Py_ssize_t row, centre, k = targets.view.k
    cdef Executor executor = Executor(table.work(k))
    result = np.empty((k, table.rows.stride))
    cdef double* out = <double*>data_ptr(result)
    cdef Measure job = Measure(mixed_distance_for(executor.target), &table.rows, targets.for_kernels(), out)
    if executor.plain:
        for row in range(table.n):
            for centre in range(k):
                out[centre * table.rows.stride + row] = dissimilarity(table, row, targets, centre)
            PyErr_CheckSignals()
    else:
        executor.parallel_for(measure_shard, &job, table.n, table.nanoseconds(k) + 0.2 * k, MIXED_TILE)
    count_distances(table.n * k, 0, table.n * k)
    return result[:, : table.n].T


def prepare_mixed(points: Any, name: str = "points") -> Any:
    """Check a tuple (numbers, codes). Every function of this twin that takes one accepts the result."""
    return as_records(points, name)


cdef double widest_range(Records points) except -1:
    """The largest difference between two numbers of one column."""
    if "range" not in points.derived:
        numbers = points.numbers[:, : points.n]
        ranges = np.fmax.reduce(numbers, axis=1) - np.fmin.reduce(numbers, axis=1)
        points.derived["range"] = np.fmax.reduce(ranges, initial=0.0)
    return points.derived["range"]
