"""How far apart two rows are: the twin of reference/distance.py.

Beyond the reference: rows are read in place from a `Table`, float32 included, and whole tables of
distances are worked out several to a SIMD vector. Each lane adds up one distance from left to right,
with no fused multiply-add, so the bits are those of `squared_distance`.
"""

from typing import Any

import numpy as np

from twinclust.fast.engine.data.dense_rows cimport Table, Weights, own_table
from twinclust.fast.engine.metric.space cimport rows_for
from twinclust.fast.engine.metric.to_centres cimport all_distances
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances

from twinclust.contract import inputs
from twinclust.contract.kmeans import METRICS
from twinclust.contract.metrics import find_metric


cdef Table prepare_unchecked(points, metric, str name):
    """`prepare`, leaving the check of the values to a caller that is about to read them anyway."""
    return rows_for(points, find_metric(metric, METRICS), name)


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
    cdef Executor executor = Executor(<double>rows.n * others.n * rows.d)
    squares = all_distances(executor, rows, others)
    count_distances(squares.size, 0, squares.size)
    return np.divide(squares, 2, out=squares) if metric == "cosine" else np.sqrt(squares, out=squares)
