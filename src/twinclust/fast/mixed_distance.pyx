"""How far apart rows of numbers and categories are: the twin of reference/mixed_distance.py.

Beyond the reference, accel/prototypes measures 64 rows at a time. Counting mismatches cannot round, and each
SIMD lane adds one row's squares from left to right, so the bits are those of the plain loop.
"""

from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport isnan
from libc.stdint cimport int32_t

from twinclust.fast.accel.prototypes.mixed_rows cimport (
    CentreTable, MixedTable, all_in_tiles, as_mixed_table, plan
)
from twinclust.fast.engine.data.dense_rows cimport Weights
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances

from twinclust.fast.accel.prototypes.cluster_totals import ClusterTotals


def dissimilarities(const double[:, ::1] numbers, const int32_t[:, ::1] codes, CentreTable centres):
    """Squared distance + γ × mismatches, over the cells that each point has: the plain loop."""
    cdef const double[:, ::1] means = centres.numbers
    cdef const int32_t[:, ::1] modes = centres.codes
    cdef double[:, ::1] result = np.empty((len(numbers), centres.k))
    cdef Py_ssize_t row, centre, column, mismatches
    cdef double squares, x, y
    for row in range(len(numbers)):
        for centre in range(centres.k):
            squares, mismatches = 0, 0
            for column in range(numbers.shape[1]):
                x, y = numbers[row, column], means[centre, column]
                if not isnan(x):
                    squares += (x - y) * (x - y)
            for column in range(codes.shape[1]):
                mismatches += (codes[row, column] != modes[centre, column]) & (codes[row, column] >= 0)
            result[row, centre] = squares + centres.gamma * mismatches
        PyErr_CheckSignals()
    return result.base


def densities(points: Any, weights: Any = None) -> np.ndarray:
    """Cao's density of each row: over its categories, the weight of the rows that share each one."""
    cdef MixedTable table = as_mixed_table(points, "points")
    totals = ClusterTotals(Executor(table.work(1)), table, Weights(weights, table.n), 1)
    totals.relabel(np.zeros(table.rows.stride, np.int32))
    result = np.zeros(table.n)
    for column, codes in enumerate(table.codes):  # stored as code + 1
        result += totals.category_weights(column).take(codes[: table.n])
    return result


def prototype_distances(points: Any, centres: Any, gamma: float = 1.0) -> np.ndarray:
    """The dissimilarity of each point to each centre."""
    cdef MixedTable table = as_mixed_table(points, "points")
    cdef CentreTable targets = CentreTable(centres, table, gamma)
    cdef Executor executor = Executor(table.work(targets.k))
    count_distances(table.n * targets.k, 0, table.n * targets.k)
    if plan(executor) == "plain loop":
        return dissimilarities(*table.halves(), targets)
    return all_in_tiles(executor, targets)


def prepare_mixed(points: Any, name: str = "points") -> Any:
    """Check a tuple (numbers, codes). Every function of this twin that takes one accepts the result."""
    return as_mixed_table(points, name)
