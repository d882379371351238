"""How far apart two rows are: the twin of reference/distance.py.

Beyond the reference: rows are read in place from a `Table`, float32 included, and whole tables of
distances are worked out several to a SIMD vector. Each lane adds up one distance from left to right,
with no fused multiply-add, so the bits are those of `squared_distance`.
"""

from typing import Any

import numpy as np

from libc.math cimport fabs, sqrt

from twinclust.fast.support.crew cimport Crew, address
from twinclust.fast.support.measuring cimport all_distances, divided, own_distances
from twinclust.fast.support.table cimport Table, Weights, as_table, own_table

from twinclust.contract import inputs
from twinclust.contract.kmeans import METRICS

cdef double SMALLEST_SPREAD = inputs.SMALLEST_SPREAD, UNIT_TOLERANCE = inputs.UNIT_TOLERANCE


cdef double squared_distance(Table a, Py_ssize_t i, Table b, Py_ssize_t j) noexcept nogil:
    """Σ (a − b)², added from left to right, between row i of one table and row j of another."""
    cdef double total = 0, x, y
    cdef Py_ssize_t column
    for column in range(a.d):
        x, y = a.at(i, column), b.at(j, column)
        total += (x - y) * (x - y)
    return total


cdef inline double divisor(double squared_length) noexcept:
    """What scales a row to length 1; 0 for a zero row."""
    cdef double length = sqrt(squared_length)
    if length < SMALLEST_SPREAD:
        return 0
    return 1 if fabs(length - 1) <= UNIT_TOLERANCE else length


cdef bint unit(double* row, Py_ssize_t d) noexcept:
    """Scale a row to length 1, in place. A zero row has no direction, and gives False."""
    cdef double total = 0
    cdef Py_ssize_t column
    for column in range(d):
        total += row[column] * row[column]
    cdef double length = divisor(total)
    if length:
        for column in range(d):
            row[column] /= length
    return length != 0


cdef Table unit_rows(Table points, str name):
    """`unit` for every row, as a new table."""
    points.check()
    cdef Crew crew = Crew(points.n * points.d)
    lengths = own_distances(crew, points, <double*>crew.take(points.d * sizeof(double)), NULL)
    cdef double* divisors = <double*>address(lengths)
    cdef Py_ssize_t row
    for row in range(points.n):
        divisors[row] = divisor(divisors[row])
        if not divisors[row]:
            raise inputs.no_direction(name, row)
    cdef Table rows = own_table(divided(crew, points, divisors))
    rows.is_unit = True
    return rows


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


cdef Table prepare_unchecked(points, metric, str name):
    """`prepare`, leaving the check of the values to a caller that is about to read them anyway."""
    inputs.check_choice("metric", metric, METRICS)
    cdef Table rows = as_table(points, name)
    return unit_rows(rows, name) if metric == "cosine" and not rows.is_unit else rows


cpdef Table prepare(points: Any, metric: str = "euclidean", name: str = "points"):
    """Check a table and return its rows as the metric sees them. Every twin accepts the result."""
    cdef Table rows = prepare_unchecked(points, metric, name)
    rows.check()
    return rows


def prepare_weights(weights: Any, count: int) -> np.ndarray | None:
    """Check the weights of `count` rows. The result is None if they are all 1."""
    return Weights(weights, count).array


cdef Table prepare_centres(centres, Table points, metric):
    """Prepare, in float64, centres that must have the same columns as the points."""
    cdef Table rows = prepare(centres, metric, "centres")
    inputs.check_columns("centres", rows.d, points.d)
    return own_table(rows.array.astype(np.float64)) if rows.rows.is_float32 else rows


def centre_distances(points: Any, centres: Any, metric: str = "euclidean") -> np.ndarray:
    """The distance from each point to each centre."""
    cdef Table rows = prepare(points, metric)
    cdef Table others = prepare_centres(centres, rows, metric)
    cdef Crew crew = Crew(<double>rows.n * others.n * rows.d)
    squares = all_distances(crew, rows, others)
    crew.count(squares.size, 0, squares.size)
    return np.divide(squares, 2, out=squares) if metric == "cosine" else np.sqrt(squares, out=squares)
