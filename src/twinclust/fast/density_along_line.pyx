"""A walk from one cluster to another: the twin of reference/density_along_line.py.

It is the plain typed loop and nothing more. It reads each value once, so there is little to save.
"""

from typing import Any

import numpy as np

from twinclust.fast.distance cimport prepare
from twinclust.fast.engine.data.dense_rows cimport Table

from twinclust.contract.selection import as_line


def count_along(points: Any, origin: Any, direction: Any, bins: int) -> np.ndarray:
    """A histogram of (point − origin) · direction. Bin i holds the values from i up to, but not, i + 1."""
    cdef Table table = prepare(points)
    cdef const double[:, ::1] line = np.array(as_line(origin, direction, bins, table.d))
    cdef Py_ssize_t[::1] counts = np.zeros(bins, np.intp)
    cdef Py_ssize_t row, column
    cdef double place
    for row in range(table.n):
        place = 0.0
        for column in range(table.d):
            place += (table.at(row, column) - line[0, column]) * line[1, column]
        if 0 <= place < counts.shape[0]:
            counts[<Py_ssize_t>place] += 1
    return np.asarray(counts)
