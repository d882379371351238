"""Starts that spread the centres out by distance alone: the twin of reference/farthest_first.py.

Unless `plan` says "plain loop", accel/kmeans/traversal.pyx stands in for `Costs`, on every thread. Its
SIMD loop gives `squared_distance`'s bits, and a maximum does not depend on the order of its terms.
"""

from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY

from twinclust.fast.distance cimport prepare_weighted, squared_distance
from twinclust.fast.engine.runtime.tally cimport count_distances

from twinclust.contract import inputs
from twinclust.contract.inputs import Chance
from twinclust.contract.sparse import is_sparse
from twinclust.contract.starts import check_first
from twinclust.fast.accel.kmeans.plan import sparse_costs, traversal_costs


def farthest_first(
    points: Any, k: int, first: int = 0, weights: Any = None, metric: str = "euclidean"
) -> np.ndarray:
    """Choose k rows as centres: row `first`, then always the row farthest from its nearest centre."""
    points, costs = begin(points, k, weights, metric)
    check_first(first, len(points))
    return traverse(k, first, costs, lambda: costs.at_least(costs.largest())[0])


def far_random(
    points: Any, k: int, rng: Chance, weights: Any = None, metric: str = "euclidean"
) -> np.ndarray:
    """Choose k rows as centres, each at random among the rows that are nearly the farthest."""
    points, costs = begin(points, k, weights, metric)

    def pick():
        fraction = (1 + inputs.next_draw(rng)) / 2
        far = costs.at_least(fraction * fraction * costs.largest())
        return far[int(inputs.next_draw(rng) * len(far))]

    return traverse(k, pick(), costs, pick)


cdef tuple begin(points, k, weights, metric):
    """The rows, and each one's squared distance to its nearest centre: ∞ at first, or −∞ without weight."""
    points, weights = prepare_weighted(points, weights, metric)
    inputs.check_cluster_count(k, len(points))
    costs = np.full(len(points), INFINITY)
    if weights.array is not None:
        costs[weights.array == 0] = -INFINITY
    if is_sparse(points):
        return points, SparseCosts(points, costs)
    return points, traversal_costs(points, costs) or Costs(points.float64(), costs)


cdef traverse(k, first, costs, pick):
    chosen = [first]
    while len(chosen) < k:
        costs.add_centre(chosen[len(chosen) - 1])
        chosen.append(pick())
    return np.array(chosen, np.intp)


cdef class Costs:
    cdef const double[:, ::1] points
    cdef double[::1] costs

    def __init__(self, points, costs):
        self.points, self.costs = points, costs

    def add_centre(self, Py_ssize_t centre) -> None:
        cdef const double[:, ::1] points = self.points
        cdef Py_ssize_t row
        for row in range(len(points)):
            self.costs[row] = min(self.costs[row], squared_distance(points, row, points, centre))
        count_distances(len(points), 0, len(points))
        PyErr_CheckSignals()

    def largest(self) -> float:
        return self.costs.base.max()

    def at_least(self, least: float) -> np.ndarray:
        return np.flatnonzero(self.costs.base >= least)


cdef class SparseCosts(Costs):
    cdef object search

    def __init__(self, points, costs):
        self.search, self.costs = sparse_costs(points), costs

    def add_centre(self, centre: int) -> None:
        self.costs = self.search.with_centre(centre, self.costs.base)
