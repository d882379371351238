"""Starts that spread the centres out by distance alone: the twin of reference/farthest_first.py.

Beyond the reference, one pass on every thread measures the rows against the newest centre, with the SIMD
kernel that gives `squared_distance`'s bits, and notes the largest gap in each run of rows. Choosing a row
then reads only the runs whose largest gap could qualify. A maximum does not depend on the order of its terms.
"""

from typing import Any

import numpy as np

from libc.math cimport INFINITY

from twinclust.fast.distance cimport prepare
from twinclust.fast.engine.data.dense_rows cimport Table, Weights, spread, squared_distance
from twinclust.fast.engine.metric.kernels cimport to_centres_for
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances

from twinclust.contract import inputs
from twinclust.contract.inputs import Chance
from twinclust.contract.starts import check_first

cdef enum:
    RUN = 128  # rows that share one note of their largest gap


def farthest_first(
    points: Any, k: int, first: int = 0, weights: Any = None, metric: str = "euclidean"
) -> np.ndarray:
    """Choose k rows as centres: row `first`, then always the row farthest from its nearest centre."""
    cdef Gaps gaps = Gaps(points, k, weights, metric)
    check_first(first, gaps.points.n)
    return traverse(k, first, gaps, lambda: gaps.farthest())


def far_random(
    points: Any, k: int, rng: Chance, weights: Any = None, metric: str = "euclidean"
) -> np.ndarray:
    """Choose k rows as centres, each at random among the rows that are nearly the farthest."""
    cdef Gaps gaps = Gaps(points, k, weights, metric)

    def pick():
        share = (1 + inputs.next_draw(rng)) / 2
        far = gaps.at_least(share * share * gaps.largest.max())
        return far[int(inputs.next_draw(rng) * len(far))]

    return traverse(k, pick(), gaps, pick)


cdef traverse(k, first, Gaps gaps, pick):
    chosen = [first]
    while len(chosen) < k:
        gaps.adopt(chosen[len(chosen) - 1])
        chosen.append(pick())
    return np.array(chosen, np.intp)


cdef class Gaps:
    """The squared gap from each row to its nearest centre: ∞ at first, or −∞ without weight."""

    cdef Table points
    cdef Executor executor
    cdef object values, largest, listed
    cdef double* gap  # into values
    cdef double* largest_in  # into largest
    cdef double* centre
    cdef Py_ssize_t newest

    def __init__(self, points, k, weights, metric):
        self.points = prepare(points, metric)
        weights = Weights(weights, self.points.n).array
        inputs.check_cluster_count(k, self.points.n)
        inputs.check_spread(spread(self.points))
        self.executor = Executor(<double>self.points.n * (self.points.d + 4))
        self.values = np.full(self.points.n, INFINITY)
        if weights is not None:
            self.values[weights == 0] = -INFINITY
        self.largest = np.full((self.points.n - 1) // RUN + 1, INFINITY)
        self.listed = np.empty(self.points.n, np.intp)
        self.gap, self.largest_in = <double*>data_ptr(self.values), <double*>data_ptr(self.largest)
        self.centre = <double*>self.executor.arena.alloc(self.points.d * sizeof(double))

    cdef adopt(self, Py_ssize_t newest):
        """Narrow the gaps of the rows that a new centre is closest to."""
        cdef Py_ssize_t column
        self.newest = newest
        for column in range(self.points.d):
            self.centre[column] = self.points.at(newest, column)
        self.executor.parallel_for(narrow_shard, <void*>self, self.points.n, 1 + 0.2 * self.points.d, RUN)
        count_distances(self.points.n, 0, self.points.n)

    cdef void narrow(self, Py_ssize_t start, Py_ssize_t count) noexcept nogil:
        cdef double[RUN] distances
        cdef double largest = -INFINITY
        cdef double* gap = self.gap + start
        cdef Py_ssize_t i
        if self.executor.plain:
            for i in range(count):
                distances[i] = squared_distance(self.points, start + i, self.points, self.newest)
        else:
            to_centres_for(self.executor.target).to_own(
                &self.points.rows, NULL, start, count, self.centre, NULL, distances
            )
        for i in range(count):
            gap[i] = min(gap[i], distances[i])
            largest = max(largest, gap[i])
        self.largest_in[start // RUN] = largest

    cdef farthest(self):
        start = self.largest.argmax() * RUN
        return start + self.values[start : start + RUN].argmax()

    cdef at_least(self, double least):
        """The rows whose gaps are at least this, in order."""
        cdef Py_ssize_t* listed = <Py_ssize_t*>data_ptr(self.listed)
        cdef Py_ssize_t run, row, count = 0
        for run in range(len(self.largest)):
            if self.largest_in[run] >= least:
                for row in range(run * RUN, min((run + 1) * RUN, self.points.n)):
                    listed[count] = row
                    count += self.gap[row] >= least
        return self.listed[:count]


cdef void narrow_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    while start < stop:
        (<Gaps>context).narrow(start, min(stop - start, <Py_ssize_t>RUN))
        start += RUN
