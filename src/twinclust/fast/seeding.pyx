"""Greedy k-means++: the twin of reference/seeding.py, step for step.

Beyond the reference, estimates with proved bounds answer the two questions of each round:

* `Odds.locate`: which row does this draw land on? It uses rough running sums.
* `Shortlist.contenders`: which candidates might leave the lowest potential? It screens them all in one pass.

Wherever the bounds leave more than one answer, the plain loops below decide, with the reference's exact
sums, so the rows chosen cannot differ. Where `executor.plain` is set, the plain loops do everything.
"""

from bisect import bisect_right
from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals

from twinclust.fast.accel.kmeans.d2_sampler cimport Odds
from twinclust.fast.accel.kmeans.seeding_screen cimport Shortlist
from twinclust.fast.distance cimport prepare
from twinclust.fast.engine.data.dense_rows cimport Table, Weights, spread, squared_distance
from twinclust.fast.engine.exact.accumulator cimport rounded
from twinclust.fast.engine.exact.kernels cimport Accumulator, accumulator_add, empty_accumulator
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances

from twinclust.contract import inputs
from twinclust.contract.inputs import Chance
from twinclust.contract.kmeans import SMALLEST_POTENTIAL, as_trials

# The plain `draw` costs a row about as much as this many columns of a distance do.
cdef double DRAWING_WORK = 50


def kmeans_plusplus(
    points: Any,
    k: int,
    rng: Chance,
    weights: Any = None,
    metric: str = "euclidean",
    trials: int | None = None,
) -> np.ndarray:
    """Choose k rows as centres. For each, draw a few candidates and keep the one that helps most."""
    cdef Table rows = prepare(points, metric)
    cdef Weights row_weights = Weights(weights, rows.n)
    inputs.check_cluster_count(k, rows.n)
    inputs.check_spread(spread(rows))
    trials = as_trials(trials, k)
    cdef Executor executor = Executor(<double>rows.n * trials * (rows.d + DRAWING_WORK))
    cdef Odds by_weight = Odds(executor, row_weights, rows.n, with_factors=False), odds
    # A row's cost is its weight × a factor: its squared distance to the closest centre so far.
    cdef Odds costs = Odds(executor, row_weights, rows.n, with_factors=True)
    cdef Shortlist shortlist = None if executor.plain else Shortlist(executor, rows, costs, k, trials)

    best = draw(by_weight, rng)
    chosen = [best]
    while len(chosen) < k:
        if executor.plain:
            adopt(rows, costs, best)
        else:
            shortlist.adopt(best)
        # Once every row lies on a centre, any further centre is a repeat.
        odds = costs if has_potential(costs) else by_weight
        candidates = [draw(odds, rng) for _ in range(trials)]
        if executor.plain:
            count_distances(trials * rows.n, 0, 0)
        else:
            candidates = shortlist.contenders(candidates)
        best = candidates[0]
        if len(candidates) > 1:
            potentials = [potential(rows, costs, candidate) for candidate in candidates]
            best = candidates[potentials.index(min(potentials))]
        chosen.append(best)
    return np.array(chosen, np.intp)


cdef void adopt(Table points, Odds costs, Py_ssize_t centre) noexcept:
    """Lower the costs of the rows that a new centre is closest to."""
    cdef Py_ssize_t row
    for row in range(points.n):
        costs.factors[row] = min(costs.factors[row], squared_distance(points, row, points, centre))


cdef double potential(Table points, Odds costs, Py_ssize_t candidate) except? -1:
    """The exact sum of the costs, were this row a centre too."""
    cdef Accumulator total = empty_accumulator()
    cdef Py_ssize_t row
    cdef double distance
    for row in range(points.n):
        distance = squared_distance(points, row, points, candidate)
        accumulator_add(&total, costs.weights.at(row) * min(costs.factors[row], distance))
        PyErr_CheckSignals()
    count_distances(0, 0, points.n)
    return rounded(&total)


cdef bint has_potential(Odds costs) except -1:
    if costs.rough_total > 2 * SMALLEST_POTENTIAL:
        return True
    return (costs.executor.plain or costs.rough_total > 0) and running_sum(costs, costs.n) >= SMALLEST_POTENTIAL


cdef draw(Odds odds, rng):
    """Pick a row in proportion to its odds: the first whose running sum passes a random share of the sum."""
    cdef double fraction = inputs.next_draw(rng)
    cdef Py_ssize_t row = odds.locate(fraction)
    if row >= 0:
        return row
    target = fraction * running_sum(odds, odds.n)
    return bisect_right(range(odds.n), target, key=lambda row: running_sum(odds, row + 1))


cdef double running_sum(Odds odds, Py_ssize_t rows) except? -1:
    """The sum of the first so many odds, rounded once."""
    cdef Accumulator total = odds.running_total(rows)
    return rounded(&total)
