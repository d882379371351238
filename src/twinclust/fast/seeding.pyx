"""Greedy k-means++: the twin of reference/seeding.py.

Unless `plan` says "plain loop", accel/kmeans/seeding.pyx stands in for `Costs`. It estimates where a draw
lands and what each candidate would gain, with proved bounds. Wherever those leave more than one answer,
exact sums decide, as they do here, so the rows chosen cannot differ.
"""

from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY

from twinclust.fast.distance cimport prepare_weighted, squared_distance
from twinclust.fast.engine.exact.accumulator cimport rounded
from twinclust.fast.engine.exact.kernels cimport Accumulator, accumulator_add, empty_accumulator
from twinclust.fast.engine.runtime.tally cimport count_distances

from twinclust.contract import inputs
from twinclust.contract.inputs import Chance
from twinclust.contract.kmeans import SMALLEST_POTENTIAL, SeedingCosts, as_trials
from twinclust.contract.sparse import is_sparse
from twinclust.fast.accel.kmeans.plan import seeding_costs, sparse_costs


def kmeans_plusplus(
    points: Any,
    k: int,
    rng: Chance,
    weights: Any = None,
    metric: str = "euclidean",
    trials: int | None = None,
) -> np.ndarray:
    """Choose k rows as centres, far from each other."""
    points, weights = prepare_weighted(points, weights, metric)
    inputs.check_cluster_count(k, len(points))
    trials = as_trials(trials, k)
    if is_sparse(points):
        costs = SparseCosts(points, weights.array)
    else:
        costs = seeding_costs(points, weights, k, trials) or Costs(points.float64(), weights.array)
    return np.array(greedy_seeding(costs, k, rng, trials), np.intp)


def greedy_seeding(costs: SeedingCosts, k: int, rng: Chance, trials: int) -> list[int]:
    """Draw the first centre. For each of the others, draw a few candidates and keep the best."""
    chosen = costs.draw(rng, 1)
    while len(chosen) < k:
        costs.add_centre(chosen[len(chosen) - 1])
        candidates = costs.draw(rng, trials)
        chosen.append(costs.best_of(candidates))
    return chosen


cdef class Costs:
    """Each row's weight × squared distance to its nearest centre so far. Their sum is the *potential*."""

    cdef const double[:, ::1] points
    cdef const double[::1] weights, costs

    def __init__(self, points, weights):
        self.points, self.weights = points, np.ones(len(points)) if weights is None else weights
        self.costs = np.full(len(points), INFINITY)

    def draw(self, rng: Chance, count: int) -> list[int]:
        """Draw rows by cost; but by weight before the first centre, and once every row lies on one."""
        chances, total = self.costs, exact_sum(self.costs) if self.costs[0] < INFINITY else 0
        if total < SMALLEST_POTENTIAL:
            chances, total = self.weights, exact_sum(self.weights)
        return [first_past(chances, inputs.next_draw(rng) * total) for _ in range(count)]

    def best_of(self, candidates: list[int]) -> int:
        """The candidate that leaves the lowest potential; the first, if several tie."""
        return min(candidates, key=lambda candidate: exact_sum(self.with_centre(candidate)))

    def add_centre(self, centre: int) -> None:
        self.costs = self.with_centre(centre)

    cdef double[::1] with_centre(self, Py_ssize_t centre):
        """The costs, were this row a centre too."""
        cdef const double[:, ::1] rows = self.points
        cdef double[::1] costs = np.empty(len(rows))
        cdef Py_ssize_t row
        for row in range(len(rows)):
            costs[row] = min(self.costs[row], self.weights[row] * squared_distance(rows, row, rows, centre))
        count_distances(len(rows), 0, len(rows))
        PyErr_CheckSignals()
        return costs


cdef class SparseCosts(Costs):
    """The same for sparse rows, where one pass measures all the candidates."""

    cdef object search, nearest
    cdef dict outcomes  # `nearest`, were each of the last candidates chosen

    def __init__(self, points, weights):
        self.weights = np.ones(len(points)) if weights is None else weights
        self.costs = self.nearest = np.full(len(points), INFINITY)
        self.search, self.outcomes = sparse_costs(points), {}

    def best_of(self, candidates: list[int]) -> int:
        self.outcomes = self.search.with_contenders(candidates, self.nearest, self.weights.base)
        return min(self.outcomes, key=lambda row: exact_sum(self.outcomes[row] * self.weights.base))

    def add_centre(self, centre: int) -> None:
        is_measured = centre in self.outcomes
        self.nearest = self.outcomes[centre] if is_measured else self.search.with_centre(centre, self.nearest)
        self.costs = self.nearest * self.weights.base


cdef double exact_sum(const double[::1] terms) except? -1:
    """`math.fsum`, in C."""
    cdef Accumulator total = empty_accumulator()
    cdef Py_ssize_t row
    for row in range(len(terms)):
        accumulator_add(&total, terms[row])
    return rounded(&total)


cdef Py_ssize_t first_past(const double[::1] chances, double target) except -1:
    """The first row whose running sum passes the target, by bisection."""
    cdef Accumulator running, before_low = empty_accumulator()
    cdef Py_ssize_t row, middle, low = 0, high = len(chances) - 1
    while low < high:
        middle, running = (low + high) // 2, before_low
        for row in range(low, middle + 1):
            accumulator_add(&running, chances[row])
        if rounded(&running) > target:
            high = middle
        else:
            low, before_low = middle + 1, running
    return low
