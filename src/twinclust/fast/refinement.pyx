"""The two questions that refinement asks: the twin of reference/refinement.py.

The distances come from SIMD loops that give `squared_distance`'s bits. The clusters' weights are read from
the exact sums that the fit already keeps.
"""

from typing import Any

import numpy as np

from libc.stdint cimport uint32_t

from twinclust.fast.distance cimport prepare
from twinclust.fast.engine.data.dense_rows cimport Table, own_table
from twinclust.fast.engine.exact.accumulator cimport exact, rounded
from twinclust.fast.engine.exact.kernels cimport ACCUMULATOR_DIGITS, Accumulator, accumulator_add
from twinclust.fast.kmeans cimport Lloyd, nearest_others

from twinclust.contract import inputs
from twinclust.contract.refinement import MODULUS, STRIDE, Mergers, Survey, as_sizes
from twinclust.fast.engine.runtime.step_guard import step

cdef object ACCUMULATOR = np.dtype([("digits", np.int64, ACCUMULATOR_DIGITS)])
cdef double LARGEST_VALUE = inputs.LARGEST_VALUE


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
    return Mergers(*priced(centres, as_sizes(sizes, len(centres))))


cdef tuple priced(Table centres, list sizes):
    partners, distances = nearest_others(centres)
    cdef double a, b, distance
    prices = []
    for a, partner, distance in zip(sizes, partners, distances):
        b = sizes[partner]
        prices.append(distance * (a * b / (a + b)) if a else 0.0)
    return partners, prices


def join_cheapest(centres: Any, sizes: Any, k: Any) -> np.ndarray:
    """The centres of the k clusters that are left after joining the cheapest pairs, a round at a time."""
    result = prepare(centres, "euclidean", "centres").array.astype(float)
    cdef double[:, ::1] rows = result
    cdef list weights = as_sizes(sizes, len(rows)), pairs
    inputs.check_cluster_count(k, len(rows))
    cdef Py_ssize_t kept, gone, hole, column
    cdef double part
    while len(weights) > k:
        partners, prices = priced(own_table(result[: len(weights)]), weights)
        pairs = cheapest_pairs(partners, prices, len(weights) - k)
        for kept, gone in pairs:
            weights[kept] += weights[gone]
            part = weights[gone] / (weights[kept] or 1)
            for column in range(rows.shape[1]):
                rows[kept, column] = between(rows[kept, column], rows[gone, column], part)
        for hole in sorted([gone for _, gone in pairs], reverse=True):  # the rest keep their numbers
            for column in range(rows.shape[1]):
                rows[hole, column] = rows[len(weights) - 1, column]
            weights[hole] = weights[len(weights) - 1]
            weights.pop()
    return result[:k]


cdef list cheapest_pairs(list partners, list prices, Py_ssize_t most):
    """Pairs to join, the lower number first. No cluster is in two."""
    cdef list pairs = [], is_taken = [False] * len(prices)
    cdef Py_ssize_t cluster, partner
    for cluster in sorted(range(len(prices)), key=prices.__getitem__)[:most]:
        partner = partners[cluster]
        if not (is_taken[cluster] or is_taken[partner]):
            pairs.append((min(cluster, partner), max(cluster, partner)))
            is_taken[cluster] = is_taken[partner] = True
    return pairs


cdef inline double between(double a, double b, double part) noexcept:
    return max(-LARGEST_VALUE, min(a + (b - a) * part, LARGEST_VALUE))
