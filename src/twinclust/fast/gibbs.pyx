"""The loops over rows of a Gibbs sampler for a mixture: the twin of reference/gibbs.py.

They are the plain typed loops and nothing more: the sampler's time goes to the densities, not to these.
"""

from math import fsum
from typing import Any

import numpy as np

from libc.math cimport exp, log
from libc.stdint cimport int32_t

from twinclust.fast.distance cimport prepare
from twinclust.fast.engine.data.dense_rows cimport Table

from twinclust.contract.selection import check_draws


def draw_labels(shares: Any, draws: Any) -> np.ndarray:
    """Draw each row's component: the first whose cumulative probability exceeds its draw, or the last."""
    cdef Table table = prepare(shares, "euclidean", "shares"), column = prepare(draws, "euclidean", "draws")
    check_draws(column.n, column.d, table.n)
    cdef int32_t[::1] labels = np.empty(table.n, np.int32)
    cdef Py_ssize_t row
    for row in range(table.n):
        labels[row] = <int32_t>drawn(table, row, column.at(row, 0))
    return np.asarray(labels)


cdef Py_ssize_t drawn(Table shares, Py_ssize_t row, double draw) noexcept:
    cdef double running = 0.0
    cdef Py_ssize_t component
    for component in range(shares.d):
        running += shares.at(row, component)
        if running > draw:
            return component
    return shares.d - 1


def pooled_log_likelihood(logs: Any) -> float:
    """Σ over rows of the log of the row's mean density. A row holds its log density under each model."""
    cdef Table table = prepare(logs, "euclidean", "logs")
    cdef Py_ssize_t row
    return fsum([log_mean_exp(table, row) for row in range(table.n)])


cdef double log_mean_exp(Table logs, Py_ssize_t row) noexcept:
    cdef double top = logs.at(row, 0), total = 0.0
    cdef Py_ssize_t model
    for model in range(1, logs.d):
        top = max(top, logs.at(row, model))
    for model in range(logs.d):
        total += exp(logs.at(row, model) - top)
    return top + log(total / logs.d)
