"""k-medoids by FasterPAM: the twin of reference/kmedoids.py.

Beyond the reference, a swap reassigns only the rows that it can affect, and the last pass ends where the last
swap was made. accel/medoids/swaps.pyx estimates the changes of many candidates at once, with a proved error.
Whatever it cannot decide comes back to the exact sums below, so every swap is the reference's.
"""

from math import fsum
from typing import Any

import numpy as np

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport Weights
from twinclust.fast.engine.exact.accumulator cimport rounded
from twinclust.fast.engine.exact.kernels cimport Accumulator, accumulator_add, empty_accumulator
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.tally cimport count_distances

from twinclust.contract import inputs, metrics
from twinclust.contract import kmedoids as rules
from twinclust.fast.accel.medoids.swaps import plan

cdef double OUT_OF_REACH = rules.OUT_OF_REACH


def kmedoids(
    points: Any,
    medoids: Any,
    weights: Any = None,
    metric: Any = "euclidean",
    max_iter: int = 300,
    queries: Any = None,
) -> rules.Medoids:
    """Try each point in place of each medoid, and swap at once if that lowers the total distance."""
    inputs.check_count("max_iter", max_iter, least=0)
    cdef Space space = Space(points, metric, queries)
    medoids = np.array(rules.as_medoids(medoids, space.n))
    cdef Assignment assignment = Assignment(space, medoids, Weights(weights, space.n_queries).array)
    cdef Py_ssize_t candidate, medoid, stop = space.n
    iterations, has_swapped = 0, True
    while has_swapped and iterations < max_iter:
        iterations, has_swapped = iterations + 1, False
        candidate, medoid = assignment.next_swap(0, stop)  # those from `stop` on have just been tried
        while medoid >= 0:
            medoids[medoid], stop, has_swapped = candidate, candidate, True
            assignment.swap(medoid, candidate)
            candidate, medoid = assignment.next_swap(candidate + 1, space.n)
    count_distances(iterations * space.n * space.n_queries, 0, 0)
    return rules.Medoids(medoids, assignment.labels.base, assignment.inertia(), iterations)


@cython.final
cdef class Assignment:
    """For each row: its nearest medoid, the distance to that one, and the distance to the second nearest."""

    cdef Space space
    cdef object screen  # None on the plain route
    cdef const double[::1] weights
    cdef int32_t[::1] labels
    cdef double[::1] first, second
    cdef double[::1] to_candidate  # from each row to the one last measured
    cdef double[:, ::1] to_medoids  # by medoid and row

    def __init__(self, Space space, medoids, weights):
        cdef Py_ssize_t n = space.n_queries, k = len(medoids), medoid, i
        metrics.check_fits(f"the distances to {k:,} medoids", k * n)
        self.space, self.weights = space, np.ones(n) if weights is None else weights
        self.labels, self.first, self.second = np.empty(n, np.int32), np.empty(n), np.empty(n)
        self.to_candidate, self.to_medoids = np.empty(n), np.empty((k, n))
        self.screen = plan(space, k, self.weights, self.labels, self.first, self.second)
        for medoid in range(k):
            self.measure(medoids[medoid])
            for i in range(n):
                self.to_medoids[medoid, i] = self.to_candidate[i]
        for i in range(n):
            self.assign(i)

    cdef measure(self, Py_ssize_t candidate):
        """Fill `to_candidate` with each row's distance."""
        if self.screen is not None:
            return self.screen.measure(candidate, self.to_candidate.base)
        cdef Py_ssize_t i
        for i in range(self.space.n_queries):
            self.to_candidate[i] = self.space.distance(i, candidate)
        count_distances(0, 0, self.space.n_queries)
        PyErr_CheckSignals()

    cdef inline void assign(self, Py_ssize_t i) noexcept:
        cdef double first = OUT_OF_REACH, second = OUT_OF_REACH, distance
        cdef int32_t label = 0, medoid
        for medoid in range(self.to_medoids.shape[0]):
            distance = self.to_medoids[medoid, i]
            label = medoid if distance < first else label
            first, second = min(first, distance), min(second, max(first, distance))
        self.labels[i], self.first[i], self.second[i] = label, first, second

    cdef swap(self, Py_ssize_t medoid, Py_ssize_t candidate):
        """A row is affected only if the old medoid or the new is among its two nearest."""
        cdef Py_ssize_t i
        cdef double old
        self.measure(candidate)
        for i in range(self.space.n_queries):
            old, self.to_medoids[medoid, i] = self.to_medoids[medoid, i], self.to_candidate[i]
            if min(old, self.to_candidate[i]) <= self.second[i]:
                self.assign(i)

    cdef (Py_ssize_t, Py_ssize_t) next_swap(self, Py_ssize_t candidate, Py_ssize_t stop) except *:
        """The first candidate from this one on that lowers the total, and the medoid to go (−1 for none)."""
        while candidate < stop:
            if self.screen is not None:
                candidate, medoid = self.screen.next_swap(candidate, stop)
                if medoid >= 0 or candidate == stop:
                    return candidate, medoid
            changes = self.swap_changes(candidate)
            if min(changes) < 0:
                return candidate, changes.index(min(changes))
            candidate += 1
        return stop, -1

    cdef list swap_changes(self, Py_ssize_t candidate):
        """For each medoid, how the total would change if the candidate took its place."""
        cdef list shared = [], own = [[] for _ in range(self.to_medoids.shape[0])], terms
        cdef Py_ssize_t i
        self.measure(candidate)
        for i in range(self.space.n_queries):
            terms = shared if self.to_candidate[i] < self.first[i] else own[self.labels[i]]
            terms.append(self.weights[i] * min(self.to_candidate[i], self.second[i]))
            terms.append(-self.weights[i] * self.first[i])
        return [fsum(shared + terms) for terms in own]

    cdef double inertia(self) except? -1:
        cdef Accumulator total = empty_accumulator()
        cdef Py_ssize_t i
        for i in range(self.space.n_queries):
            if self.weights[i] and self.first[i] == OUT_OF_REACH:
                return INFINITY
            accumulator_add(&total, self.weights[i] * self.first[i])
        return rounded(&total)
