"""The two questions that refinement asks: the twin of reference/refinement.py.

The distances come from SIMD loops that give `squared_distance`'s bits. The clusters' weights are read from
the exact sums that the fit already keeps.
"""

from typing import Any

import numpy as np

from libc.stdint cimport uint32_t

from twinclust.fast.distance cimport prepare
from twinclust.fast.engine.exact.accumulator cimport exact, rounded
from twinclust.fast.engine.exact.kernels cimport ACCUMULATOR_DIGITS, Accumulator, accumulator_add
from twinclust.fast.kmeans cimport Lloyd, nearest_others

from twinclust.contract import inputs
from twinclust.contract.refinement import MODULUS, STRIDE, Mergers, Survey, as_sizes
from twinclust.fast.engine.runtime.step_guard import step

cdef object ACCUMULATOR = np.dtype([("digits", np.int64, ACCUMULATOR_DIGITS)])


cdef class RefinableLloyd(Lloyd):
    """A fit that can report on its clusters. `twinclust.models.starts.breathing` acts on the reports."""

    @step
    def sizes(self) -> list[float]:
        """The weight of each cluster."""
        return [self.sums.weight(cluster) for cluster in range(self.centre_table.n)]

    @step
    def survey(self, seed: Any) -> Survey:
        """Add up each cluster's error, and draw one of its rows about in proportion to its error."""
        inputs.check_count("seed", seed, least=0)
        cdef uint32_t number = int(seed) % MODULUS, stride = STRIDE  # 32-bit arithmetic is modulo MODULUS
        cdef Py_ssize_t row, cluster, k = self.centre_table.n
        cdef const double[::1] costs = self.costs()
        cdef Accumulator[::1] totals = np.zeros(k, ACCUMULATOR)
        cdef double[::1] priorities = np.zeros(k)
        cdef Py_ssize_t[::1] rows = np.zeros(k, np.intp)
        cdef double error, priority
        for row in range(self.points.n):
            cluster, error = self.label[row], self.weights.at(row) * costs[row]
            accumulator_add(&totals[cluster], error)
            priority = error / (1.0 + number)
            if priority > priorities[cluster]:
                rows[cluster], priorities[cluster] = row, priority
            number += stride
        is_part = self.points.whole is not None  # a chunk's errors are yet to be added to the others'
        errors = [exact(&totals[j]) if is_part else <object>rounded(&totals[j]) for j in range(k)]
        drawn = np.where(priorities.base[:, None], self.points[rows.base], self.centres)
        return Survey(errors, drawn, priorities.base.tolist())


def mergers(centres: Any, sizes: Any) -> Mergers:
    """Price the joining of each cluster to its nearest, by Ward's formula: distance² × a·b / (a + b)."""
    centres = prepare(centres, "euclidean", "centres")
    sizes = as_sizes(sizes, len(centres))
    partners, distances = nearest_others(centres)
    cdef double a, b, distance
    prices = []
    for a, partner, distance in zip(sizes, partners, distances):
        b = sizes[partner]
        prices.append(distance * (a * b / (a + b)) if a else 0.0)
    return Mergers(partners, prices)
