"""Rows that are mostly zeros: the twin of reference/sparse.py.

Rows stay in SciPy's arrays, and `SparseTargets` measures them. It keeps each sum in two doubles with a proved
error, and adds it again exactly if the last bit is in doubt. Its screen rules out most distances in float32.
"""

import numpy as np

from twinclust.fast.engine.data.dense_rows cimport own_table
from twinclust.fast.engine.data.sparse_rows cimport SparseTable, as_sparse_table, own_sparse_table
from twinclust.fast.engine.metric.to_centres cimport labelled_distances
from twinclust.fast.engine.runtime.executor cimport Executor

from libc.stdint cimport int32_t

from twinclust.contract import inputs


def unit_rows(SparseTable rows not None) -> tuple[SparseTable, np.ndarray]:
    """Scale each row to length 1, and say which have no direction. If none changes, nothing is copied."""
    if rows.is_unit:
        return rows, np.zeros(rows.n, bool)
    cdef int32_t[::1] first = np.zeros(rows.n, np.int32)
    origin = own_table(np.zeros((1, rows.d)))
    lengths = np.sqrt(labelled_distances(Executor(len(rows.values)), rows, origin, &first[0]))
    is_zero = lengths < inputs.SMALLEST_SPREAD
    lengths[is_zero | (abs(lengths - 1) <= inputs.UNIT_TOLERANCE)] = 1
    values = rows.values
    if (lengths != 1).any():
        divisors = lengths.repeat(np.diff(rows.starts))
        values = np.divide(values, divisors, out=divisors)
    rows = own_sparse_table(values, rows.columns, rows.starts, rows.d)
    rows.is_unit = not is_zero.any()
    return rows, is_zero


def prepare(table, bint is_unit, str name) -> SparseTable:
    """Check the rows, and scale them to length 1 if only their direction counts."""
    cdef SparseTable rows = as_sparse_table(table, name)
    if is_unit:
        rows, is_zero = unit_rows(rows)
        if is_zero.any():
            raise inputs.no_direction(name, is_zero.argmax())
    return rows


def spread(SparseTable points not None) -> float:
    """The largest difference between any value and the first row's, or the first that is large enough."""
    cdef double largest = 0, enough = inputs.SMALLEST_SPREAD
    cdef Py_ssize_t row
    for row in range(points.n):
        largest = max(largest, points.largest_difference(row, 0))
        if largest >= enough:
            break
    return largest
