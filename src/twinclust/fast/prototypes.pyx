"""k-modes and k-prototypes: the twin of reference/prototypes.py, step for step.

What it does beyond the reference, and why none of that can change a bit of the result:

* The kernels of cext/prototypes/mixed_distance.c measure 64 rows at a time, each with the arithmetic of `dissimilarity`.
* `Votes` and `PresentMeans` keep each cluster's counts and sums exactly. Exact totals do not depend on their
  order and can be subtracted from, so an iteration touches only the rows that changed cluster.

Where `executor.plain` is set (tiny inputs, or `settings(simd=False)`), the plain loop in `nearest` runs instead.
"""

from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, isnan
from libc.stdint cimport int32_t
from libc.string cimport memset

from twinclust.fast.accel.prototypes.masked_means cimport PresentMeans
from twinclust.fast.accel.prototypes.mode_counts cimport Votes
from twinclust.fast.engine.data.dense_rows cimport Weights
from twinclust.fast.engine.data.mixed_rows cimport (
    MIXED_TILE, Centres, MixedCentres, MixedRows, Moves, Records, as_records, mixed_distance_for,
    mixed_distance_kernels
)
from twinclust.fast.engine.exact.accumulator cimport merged
from twinclust.fast.engine.exact.kernels cimport Accumulator, empty_accumulator
from twinclust.fast.engine.runtime.arena cimport PerThread, data_ptr, thread_local
from twinclust.fast.engine.runtime.cpu cimport MOST_LANES
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.step_guard cimport Stepwise
from twinclust.fast.engine.runtime.tally cimport count_distances
from twinclust.fast.mixed_distance cimport dissimilarity, widest_range

from twinclust.contract import inputs
from twinclust.contract.mixed import Mixed
from twinclust.contract.results import Partition
from twinclust.fast.engine.runtime.step_guard import step


def kprototypes(
    points: Any, centres: Any, gamma: float = 1.0, weights: Any = None, max_iter: int = 100
) -> Partition:
    """Alternate between the two steps until no row changes cluster. Tables are tuples (numbers, codes)."""
    inputs.check_count("max_iter", max_iter, least=0)
    cdef Prototypes fit = Prototypes(points, centres, gamma, weights)
    inputs.check_cluster_count(fit.k, fit.points.n)
    while fit.iterations < max_iter and fit.changed:
        fit.update()
        fit.assign()
    return fit.partition()


def kmodes(codes: Any, centres: Any, weights: Any = None, max_iter: int = 100) -> Partition:
    """k-prototypes with no numbers, so that the cost is a count of mismatches."""
    result = kprototypes((None, codes), (None, centres), 1.0, weights, max_iter)
    return result._replace(centres=result.centres.codes)


def nearest_prototypes(points: Any, centres: Any, gamma: float = 1.0) -> np.ndarray:
    """The number of each point's nearest centre."""
    cdef Records table = as_records(points, "points")
    cdef Centres targets = Centres(centres, table, gamma)
    labels, costs = np.empty(table.rows.stride, np.int32), np.empty(table.rows.stride)
    nearest(Executor(table.work(targets.view.k)), table, targets, <int32_t*>data_ptr(labels),
            <double*>data_ptr(costs), NULL, PerThread(NULL, 0))
    return labels[: table.n]


cdef struct Search:
    const mixed_distance_kernels* kernels
    const MixedRows* rows
    const MixedCentres* centres
    int32_t* labels
    double* costs
    const double* weights
    PerThread totals


cdef void search_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Search* job = <Search*>context
    job.kernels.nearest(job.rows, start, stop, job.centres, job.labels, job.costs)
    if job.totals.start:
        job.kernels.add_costs(job.costs, job.weights, start, stop, <Accumulator*>thread_local(job.totals, worker))


cdef int nearest(Executor executor, Records points, Centres centres, int32_t* labels, double* costs,
                 const double* weights, PerThread totals) except -1:
    """Each row's nearest centre (the lowest, if several tie) and its cost, added to any `totals`."""
    cdef Search job = Search(
        mixed_distance_for(executor.target), &points.rows, centres.for_kernels(), labels, costs, weights, totals
    )
    cdef Py_ssize_t row, centre, k = centres.view.k
    cdef double distance
    count_distances(points.n * k, 0, points.n * k)
    if not executor.plain:
        return executor.parallel_for(search_shard, &job, points.n, points.nanoseconds(k), MIXED_TILE)
    for row in range(points.n):
        costs[row] = INFINITY
        for centre in range(k):
            distance = dissimilarity(points, row, centres, centre)
            if distance < costs[row]:
                costs[row], labels[row] = distance, centre
        PyErr_CheckSignals()
    if totals.start:
        job.kernels.add_costs(costs, weights, 0, points.n, <Accumulator*>totals.start)
    return 0


cdef class Prototypes(Stepwise):
    """A fit in progress. It starts with every point assigned; call `update` and `assign` in turn."""

    cdef readonly Py_ssize_t iterations, changed
    cdef readonly double inertia
    cdef Records points
    cdef Centres centres
    cdef Weights weights
    cdef Py_ssize_t k
    cdef object label_array, cost_array
    cdef int32_t* label  # into label_array
    cdef int32_t* previous
    cdef double* costs  # into cost_array
    cdef Py_ssize_t* members  # how many rows give each cluster its weight
    cdef Moves moves
    cdef PerThread totals
    cdef Executor executor
    cdef Votes votes
    cdef PresentMeans means

    def __cinit__(self, points: Any, centres: Any, gamma: float = 1.0, weights: Any = None):
        self.points = as_records(points, "points")
        self.centres = Centres(centres, self.points, gamma)
        self.weights = Weights(weights, self.points.n)
        inputs.check_spread(widest_range(self.points))
        self.k = self.centres.view.k
        self.executor = Executor(self.points.work(self.k))
        cdef Py_ssize_t padded = self.points.rows.stride + MOST_LANES
        self.label_array, self.cost_array = np.empty((5, padded), np.int32), np.empty(padded)
        self.label, self.costs = <int32_t*>data_ptr(self.label_array), <double*>data_ptr(self.cost_array)
        self.previous = <int32_t*>memset(self.label + padded, -1, padded * sizeof(int32_t))
        self.moves = Moves(self.label + 2 * padded, self.label + 3 * padded, self.label + 4 * padded, 0)
        self.members = <Py_ssize_t*>self.executor.arena.alloc(self.k * sizeof(Py_ssize_t))
        self.totals = self.executor.arena.per_thread(sizeof(Accumulator))
        self.votes = Votes(self.executor, self.points, self.weights, self.k)
        self.means = PresentMeans(self.executor, self.points, self.weights, self.k)
        self.assign()

    @property
    def labels(self) -> np.ndarray:
        return self.label_array[0, : self.points.n].copy()

    @step
    def assign(self) -> None:
        """Give each point to its nearest centre, count those that changed cluster, and add up the cost."""
        cdef Py_ssize_t i
        for i in range(self.executor.threads):
            (<Accumulator*>thread_local(self.totals, i))[0] = empty_accumulator()
        nearest(self.executor, self.points, self.centres, self.label, self.costs, self.weights.values,
                self.totals)
        self.inertia = merged(self.totals, self.executor.threads)
        mixed_distance_for(self.executor.target).find_moves(self.label, self.previous, self.points.n, &self.moves)
        self.changed = self.moves.count
        for i in range(self.changed):
            if self.weights.at(self.moves.rows[i]) > 0:
                self.members[self.moves.now[i]] += 1
                if self.moves.was[i] >= 0:
                    self.members[self.moves.was[i]] -= 1
        self.votes.move(self.moves)
        self.means.move(self.moves, self.label)

    @step
    def update(self) -> None:
        """Move each centre to the means and modes of its points."""
        self.refill()
        self.means.write(self.centres.number)
        self.votes.elect(self.centres.code)
        self.iterations += 1

    def partition(self) -> Partition:
        """The centres and labels so far, with their inertia: Σ weight × cost."""
        centres = Mixed(self.centres.numbers.copy(), self.centres.codes.copy())
        return Partition(centres, self.labels, self.inertia, self.iterations)

    cdef void move_onto(self, Py_ssize_t cluster, Py_ssize_t row) noexcept:
        """Put a centre on a row. In a column that the row misses, it stays where it is."""
        cdef Py_ssize_t column, p = self.points.rows.number_columns, q = self.points.rows.code_columns
        for column in range(p):
            if not isnan(self.points.number(row, column)):  # adding 0 turns −0 into 0, as a mean does
                self.centres.number[cluster * p + column] = self.points.number(row, column) + 0.0
        for column in range(q):
            if self.points.code(row, column) >= 0:
                self.centres.code[cluster * q + column] = self.points.code(row, column)

    cdef refill(self):
        """While a cluster is empty, move its centre onto the row that is farthest from its own."""
        cdef Py_ssize_t cluster
        while empty := [cluster for cluster in range(self.k) if not self.members[cluster]]:
            costs = self.cost_array[: self.points.n]
            if self.weights.values:
                costs = np.where(self.weights.array > 0, costs, 0.0)
            farthest = costs.argmax()
            if costs[farthest] == 0:
                return
            self.move_onto(empty[0], farthest)
            self.assign()
