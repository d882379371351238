"""The best k-means of one column: the twin of reference/natural_breaks.py.

Exact fractions are slow, so this screens and then rechecks. The reference's dynamic programme runs in
float64, from both ends, which gives the least cost of cutting at each place. A place that loses by more than
the rounding is dropped, and fractions decide among the few that are left. So the bits cannot change.

Unless `plan` says "plain loop", the programme first runs on a few knots that stand for all the values, and
only the stretches that may hold a break get more. The proofs are in docs/internals/kmeans-variants.md.
"""

from bisect import bisect_left
from itertools import accumulate
from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.float cimport DBL_EPSILON
from libc.stdint cimport int32_t

from twinclust.fast.accel.kmeans.knots cimport Knots
from twinclust.fast.distance cimport prepare, prepare_weighted
from twinclust.fast.engine.data.dense_rows cimport Table, Weights, own_table
from twinclust.fast.engine.exact.cluster_sums cimport ClusterSums, cluster_means
from twinclust.fast.engine.exact.kernels cimport weight_column
from twinclust.fast.engine.runtime.executor cimport Executor

from twinclust.contract import inputs
from twinclust.contract.natural_breaks import check_one_column
from twinclust.contract.results import Partition
from twinclust.fast.kmeans import Lloyd

cdef double UNDERFLOW = 1e-300  # more than all the products that underflow can lose together


def natural_breaks(points: Any, k: int, weights: Any = None) -> Partition:
    """Cut one column into the k clusters of least inertia, from low to high."""
    cdef Table rows, ordered
    cdef Weights row_weights
    rows, row_weights = prepare_weighted(prepare(points), weights, "euclidean")
    check_one_column(rows.d)
    inputs.check_cluster_count(k, rows.n)

    values, weights = in_order(rows.array[:, 0], row_weights.array)
    ordered, ordered_weights = own_table(values[:, None]), Weights(weights, len(values))
    cdef Executor executor = Executor(10.0 * rows.n * k)
    places = possible_breaks(Knots(executor, values, weights, k))
    breaks = best_breaks(executor, ordered, ordered_weights, places)
    centres = cluster_means(executor, ordered, run_labels(breaks), len(breaks) - 1, ordered_weights)
    return Lloyd(rows, centres, row_weights.array).partition()._replace(iterations=1)


cdef tuple in_order(values, weights):
    """The values that have weight, sorted, and their weights."""
    if weights is None:
        return np.sort(values).astype(float, copy=False), None
    order = np.argsort(values)
    order = order[weights[order] > 0]
    return values[order].astype(float, copy=False), weights[order]


cdef run_labels(list breaks):
    return np.arange(len(breaks) - 1, dtype=np.int32).repeat([b - a for a, b in zip(breaks, breaks[1:])])


cdef struct Run:  # of neighbouring values. No field is a difference of sums, so nothing cancels.
    double first, last, weight
    double above_first, below_last  # Σ w·(x − first) and Σ w·(last − x)
    double cost


cdef inline Run single(double value, double weight) noexcept:
    return Run(value, value, weight, 0, 0, 0)


cdef inline Run join(Run a, Run b) noexcept:
    """One run and the next together. Their cost grows by Ward's formula."""
    if a.weight <= 0:
        return b
    if b.weight <= 0:
        return a
    cdef double between_means = a.below_last / a.weight + (b.first - a.last) + b.above_first / b.weight
    return Run(
        a.first, b.last, a.weight + b.weight,
        a.above_first + (b.above_first + b.weight * (b.first - a.first)),
        b.below_last + (a.below_last + a.weight * (b.last - a.last)),
        a.cost + (b.cost + a.weight * b.weight / (a.weight + b.weight) * between_means * between_means),
    )


cdef class Programme:
    """The least cost of each prefix in m runs, for the prefixes from `lows[m]` to `highs[m]` values long."""

    cdef const double[::1] values, weights
    cdef Py_ssize_t[::1] offsets  # layer m's entry for a prefix is at offsets[m] + its length
    cdef double[::1] least
    cdef int32_t[::1] starts
    cdef double slack

    def __init__(self, values, weights, list lows, list highs, double slack):
        cdef Py_ssize_t m, size = 0
        self.values, self.weights, self.slack = values, weights, slack
        self.offsets = np.empty(len(lows), np.intp)
        for m in range(len(lows)):
            self.offsets[m] = size - lows[m]
            size += highs[m] + 1 - lows[m]
        self.least, self.starts = np.zeros(size), np.zeros(size, np.int32)
        for m in range(1, len(lows)):
            self.fill(m, lows[m], highs[m], lows[m - 1], highs[m - 1], self.run(highs[m - 1], lows[m]))
            PyErr_CheckSignals()

    cdef inline Run run(self, Py_ssize_t start, Py_ssize_t stop) noexcept:
        cdef Run run = single(0, 0)
        cdef Py_ssize_t i
        for i in range(start, stop):
            run = join(run, single(self.values[i], self.weights[i]))
        return run

    cdef void fill(self, Py_ssize_t m, Py_ssize_t first, Py_ssize_t last, Py_ssize_t low, Py_ssize_t high,
                   Run shared) noexcept:
        """The reference's `last_starts`. Every run in question includes `shared`, from `high` to `first`."""
        cdef Py_ssize_t stop = (first + last) // 2, start = min(high, stop)
        cdef Py_ssize_t best = start, highest_tie = start, previous = self.offsets[m - 1]
        cdef Run shortest = join(shared, self.run(max(high, first), stop)), run = shortest
        cdef double cost, least = self.least[previous + start] + run.cost
        while start > low:
            start -= 1
            run = join(single(self.values[start], self.weights[start]), run)
            cost = self.least[previous + start] + run.cost
            if cost < least:
                if cost * self.slack < least:
                    highest_tie = start
                least, best = cost, start
        self.least[self.offsets[m] + stop], self.starts[self.offsets[m] + stop] = least, best
        # Shorter prefixes may cost far less than this one's rounding, so they get the benefit of any doubt.
        if first < stop:
            shared = join(self.run(highest_tie, min(high, first)), shared)
            self.fill(m, first, stop - 1, low, highest_tie, shared)
        if stop < last:
            self.fill(m, stop + 1, last, best, high, join(shortest, self.run(max(high, stop), stop + 1)))

    cdef inline double least_at(self, Py_ssize_t m, Py_ssize_t stop) noexcept:
        return self.least[self.offsets[m] + stop]

    cdef double real_cost(self, const double[::1] lent) noexcept:
        """The cost of the best runs, once each has taken back what its values lent to the knot before it."""
        cdef Py_ssize_t m, start, stop = len(self.values)
        cdef double total = 0
        cdef Run run
        for m in range(len(self.offsets) - 1, 0, -1):
            start = self.starts[self.offsets[m] + stop]
            if start < stop:
                run = join(single(self.values[max(start - 1, 0)], lent[start]), self.run(start, stop - 1))
                total += join(run, single(self.values[stop - 1], self.weights[stop - 1] - lent[stop])).cost
            stop = start
        return total


cdef list possible_breaks(Knots knots):
    """For each break, the places in the sorted rows that float64 cannot rule out."""
    cdef Programme forward, backward
    cdef Py_ssize_t m, place, count, k = knots.k
    cdef double slack, limit
    while True:
        values, weights, lows, highs = knots.values, knots.weights, knots.lows, knots.highs
        count, slack = len(values), 1 + 8 * DBL_EPSILON * knots.roundings
        forward = Programme(values, weights, lows, highs, slack)
        mirrored_lows, mirrored_highs = [count - i for i in highs[::-1]], [count - i for i in lows[::-1]]
        backward = Programme(-values[::-1], weights[::-1].copy(), mirrored_lows, mirrored_highs, slack)
        limit = forward.real_cost(knots.lent) * slack**4 + UNDERFLOW
        places = [
            [
                place for place in range(lows[m], highs[m] + 1)
                if forward.least_at(m, place) + backward.least_at(k - m, count - place) <= limit
            ]
            for m in range(k + 1)
        ]
        if not knots.refine(places):
            return knots.row_numbers(places)


cdef list best_breaks(Executor executor, Table ordered, Weights weights, list places):
    """The reference's dynamic programme, in fractions, with each break at one of its `places`."""
    if all([len(choices) == 1 for choices in places]):
        return [choices[0] for choices in places]
    prefixes = prefix_sums(executor, ordered, weights, sorted(set().union(*places)))
    least, layers = {0: 0}, []
    for stops in places[1:]:
        starts = sorted(least)
        layer = last_starts(prefixes, least, [stop for stop in stops if stop > starts[0]], starts)
        least = {stop: cost for stop, (cost, _) in layer.items()}
        layers.append(layer)
    breaks = [ordered.n]
    for layer in reversed(layers):
        breaks.insert(0, layer[breaks[0]][1])
    return breaks


cdef dict prefix_sums(Executor executor, Table ordered, Weights weights, list edges):
    """At each edge, the exact Σ w and Σ w·x of the rows before it."""
    cdef Py_ssize_t run, count = len(edges) - 1
    cdef ClusterSums sums = ClusterSums(executor, ordered, weights, count)
    cdef int32_t[::1] rows = np.arange(ordered.n, dtype=np.int32), old = np.full(ordered.n, -1, np.int32)
    cdef const int32_t[::1] labels = run_labels(edges)
    sums.move_all(&rows[0], &old[0], ordered.n, &labels[0], 0)
    run_weights = [sums.exact_value(run, weight_column(&sums.layout)) for run in range(count)]
    run_sums = [sums.exact_value(run, 0) for run in range(count)]
    return dict(zip(edges, zip(accumulate(run_weights, initial=0), accumulate(run_sums, initial=0))))


cdef dict last_starts(dict prefixes, dict least, list stops, list starts):
    """For each stop, its least cost and best start. Σ w·x² is the same for all, so is left out."""
    if not stops:
        return {}
    half = len(stops) // 2
    stop, options = stops[half], []
    for start in starts[: bisect_left(starts, stop)]:
        weight, total = prefixes[stop][0] - prefixes[start][0], prefixes[stop][1] - prefixes[start][1]
        options.append((least[start] - total * total / weight, start))
    PyErr_CheckSignals()
    best = options.index(min(options))
    before = last_starts(prefixes, least, stops[:half], starts[: best + 1])
    return before | {stop: options[best]} | last_starts(prefixes, least, stops[half + 1 :], starts[best:])
