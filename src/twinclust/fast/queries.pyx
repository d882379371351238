"""Rows that ask which points are near them: the twin of reference/queries.py.

Beyond the reference: rows and precomputed distances are read in place.
"""

from typing import Any

import numpy as np

from twinclust.fast.metrics cimport Space
from twinclust.fast.support.crew cimport address
from twinclust.fast.support.kernels cimport Rows, value_at
from twinclust.fast.support.matrix cimport as_floats
from twinclust.fast.support.table cimport as_numbers

from twinclust.contract import inputs
from twinclust.contract.metrics import LARGEST_DISTANCE
from twinclust.contract.neighbours import as_distance_rows


cdef class Queries:
    """`count` queries, and the distance from each to each of `n` points."""

    def __init__(self, points: Any, queries: Any, metric: str):
        self.are_points = queries is None
        if queries is not None and metric == "precomputed":
            self.array = distance_rows(queries)
            self.count, self.n, self.d = len(self.array), self.array.shape[1], 1
            self.given = Rows(address(self.array), self.count, self.n, self.array.itemsize == 4)
        else:
            self.space = Space(points, metric)
            self.askers = self.space if self.are_points else Space(queries, metric, "queries")
            if self.askers.d != self.space.d:
                inputs.check_columns("queries", self.askers.d, self.space.d)
            self.count, self.n, self.d = self.askers.n, self.space.n, self.space.d
        self.work = <double>self.count * self.n * self.d

    cdef double distance(self, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
        """From query i to point j."""
        if self.are_points:
            return self.space.distance(i, j)
        if self.space is None:
            return value_at(&self.given, i, j) + 0.0  # turns −0 into 0
        return self.askers.between(i, self.space, j)


cdef distance_rows(queries):
    """`as_distance_rows` as an array. The contract sees only what is odd or wrong."""
    array = as_numbers(queries)
    if array is None or array.ndim != 2 or not array.size:
        return np.array(as_distance_rows(queries))
    array = as_floats(array)
    largest = float(array.max())
    if largest == np.inf:
        largest = float(array.max(where=array < np.inf, initial=0))
    if not (array.min() >= 0 and largest <= LARGEST_DISTANCE):
        as_distance_rows(array)
    return array
