"""How far apart two rows are: the twin of reference/distance.py. `squared_distance` is in distance.pxd.

Rows are read in place from a `Table`, float32 included. The SIMD loop works out several distances at once.
Each lane adds up one from left to right, with no fused multiply-add, so the bits cannot change.
"""

from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals

from twinclust.fast.engine.data.dense_rows cimport Table, Weights, own_table, spread
from twinclust.fast.engine.metric.space cimport rows_for
from twinclust.fast.engine.metric.to_centres cimport all_distances
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances

from twinclust.contract import inputs
from twinclust.contract.kmeans import METRICS, SPHERICAL
from twinclust.contract.metrics import find_metric
from twinclust.contract.sparse import is_sparse
from twinclust.fast import sparse
from twinclust.fast.accel.kmeans.plan import PLAIN, plan


cdef Table prepare_unchecked(points, metric, str name):
    """`prepare_any`, leaving the check of the values to a caller that is about to read them anyway."""
    if is_sparse(points):
        return sparse.prepare(points, find_metric(metric, METRICS).unit_rows, name)
    return rows_for(points, find_metric(metric, METRICS), name)


cpdef Table prepare(points: Any, metric: str = "euclidean", name: str = "points"):
    """Check a table and return its rows as the metric sees them. Every twin accepts the result."""
    cdef Table rows = rows_for(points, find_metric(metric, METRICS), name)
    rows.check()
    return rows


cpdef Table prepare_any(points: Any, metric: str = "euclidean", name: str = "points"):
    """`prepare`, for the algorithms that also take sparse rows."""
    cdef Table rows = prepare_unchecked(points, metric, name)
    rows.check()
    return rows


cdef tuple prepare_weighted(points, weights, metric):
    """Prepare rows that are to be clustered, and a weight for each."""
    cdef Table rows = prepare_any(points, metric)
    is_part = rows.whole is not None  # one chunk of many may have no weight, or no spread
    weights = Weights(weights, rows.n, is_part)
    if not is_part:
        inputs.check_spread(sparse.spread(rows) if is_sparse(rows) else spread(rows))
    return rows, weights


def prepare_weights(weights: Any, count: int) -> np.ndarray | None:
    """Check the weights of `count` rows. The result is None if they are all 1."""
    return Weights(weights, count).array


cdef Table prepare_centres(centres, Table points, metric):
    """Prepare, in float64, centres that must have the same columns as the points."""
    cdef Table rows = prepare(centres, metric, "centres")
    inputs.check_columns("centres", rows.d, points.d)
    return own_table(rows.float64()) if rows.rows.is_float32 else rows


def centre_distances(points: Any, centres: Any, metric: str = "euclidean") -> np.ndarray:
    """The distance from each point to each centre."""
    cdef Table rows = prepare_any(points, metric)
    cdef Table others = prepare_centres(centres, rows, metric)
    cdef Executor executor = Executor(<double>rows.n * others.n * rows.d)
    if not is_sparse(rows) and plan(executor, rows) == PLAIN:
        squares = squared_distances(rows.float64(), others.array)
    else:
        squares = all_distances(executor, rows, others)
    count_distances(squares.size, 0, squares.size)
    return np.divide(squares, 2, out=squares) if metric in SPHERICAL else np.sqrt(squares, out=squares)


cdef squared_distances(const double[:, ::1] points, const double[:, ::1] centres):
    result = np.empty((len(points), len(centres)))
    cdef double[:, ::1] squares = result
    cdef Py_ssize_t row, centre
    for row in range(len(points)):
        for centre in range(len(centres)):
            squares[row, centre] = squared_distance(points, row, centres, centre)
        PyErr_CheckSignals()
    return result
