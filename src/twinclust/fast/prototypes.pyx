"""k-modes and k-prototypes: the twin of reference/prototypes.py, step for step.

Beyond the reference, accel/prototypes measures 64 rows at a time with the reference's arithmetic, and keeps
each cluster's counts and sums exactly, so that an iteration adds up only the rows that changed cluster.
"""

from math import fsum
from typing import Any

import numpy as np

from twinclust.fast.accel.prototypes.mixed_rows cimport (
    CentreTable, MixedTable, as_mixed_table, nearest_in_tiles, plan
)
from twinclust.fast.engine.data.dense_rows cimport Weights
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.step_guard cimport Stepwise
from twinclust.fast.engine.runtime.tally cimport count_distances

from twinclust.contract import inputs
from twinclust.contract.mixed import Mixed
from twinclust.contract.results import Partition
from twinclust.fast.accel.prototypes.cluster_totals import ClusterTotals
from twinclust.fast.engine.runtime.step_guard import step
from twinclust.fast.mixed_distance import dissimilarities


def kprototypes(
    points: Any, centres: Any, gamma: float = 1.0, weights: Any = None, max_iter: int = 100
) -> Partition:
    """Alternate between the two steps until no row changes cluster. Tables are tuples (numbers, codes)."""
    inputs.check_count("max_iter", max_iter, least=0)
    cdef Prototypes fit = Prototypes(points, centres, gamma, weights)
    inputs.check_cluster_count(fit.centres.k, fit.points.n)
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
    cdef MixedTable table = as_mixed_table(points, "points")
    cdef CentreTable targets = CentreTable(centres, table, gamma)
    labels, costs = np.empty(table.rows.stride, np.int32), np.empty(table.rows.stride)
    nearest(Executor(table.work(targets.k)), table, targets, Weights(None, table.n), labels, costs)
    return labels[: table.n]


cdef double nearest(
    Executor executor, MixedTable points, CentreTable centres, Weights weights, labels, costs
) except? -1:
    """Fill in each row's nearest centre (the lowest, if several tie) and its cost. Returns the inertia."""
    count_distances(points.n * centres.k, 0, points.n * centres.k)
    if plan(executor) != "plain loop":
        return nearest_in_tiles(executor, centres, weights, labels, costs)
    distances = dissimilarities(*points.halves(), centres)
    labels[: points.n], costs[: points.n] = distances.argmin(axis=1), distances.min(axis=1)
    return fsum((costs[: points.n] * (1 if weights.array is None else weights.array)).tolist())


cdef class Prototypes(Stepwise):
    """A fit in progress. It starts with every point assigned; call `update` and `assign` in turn."""

    cdef readonly Py_ssize_t iterations, changed
    cdef readonly double inertia
    cdef MixedTable points
    cdef CentreTable centres
    cdef Weights weights
    cdef Executor executor
    cdef object padded_labels, costs  # the kernels write past the last row
    cdef object totals

    def __cinit__(self, points: Any, centres: Any, gamma: float = 1.0, weights: Any = None):
        self.points = as_mixed_table(points, "points")
        self.centres = CentreTable(centres, self.points, gamma)
        self.weights = Weights(weights, self.points.n)
        inputs.check_spread(self.points.widest_range())
        self.executor = Executor(self.points.work(self.centres.k))
        self.padded_labels = np.zeros(self.points.rows.stride, np.int32)
        self.costs = np.empty(self.points.rows.stride)
        self.totals = ClusterTotals(self.executor, self.points, self.weights, self.centres.k)
        self.assign()

    @property
    def labels(self) -> np.ndarray:
        return self.padded_labels[: self.points.n].copy()

    @step
    def assign(self) -> None:
        """Give each point to its nearest centre, count those that changed cluster, and add up the cost."""
        self.inertia = nearest(
            self.executor, self.points, self.centres, self.weights, self.padded_labels, self.costs
        )
        self.changed = self.totals.relabel(self.padded_labels)

    @step
    def update(self) -> None:
        """Move each centre to the means and modes of its points."""
        self.refill()
        self.totals.write_centres(self.centres.numbers, self.centres.codes)
        self.iterations += 1

    def partition(self) -> Partition:
        """The centres and labels so far, with their inertia: Σ weight × cost."""
        centres = Mixed(self.centres.numbers.copy(), self.centres.codes.copy())
        return Partition(centres, self.labels, self.inertia, self.iterations)

    cdef move_onto(self, Py_ssize_t cluster, Py_ssize_t row):
        """Put a centre on a row. In a column that the row misses, it stays where it is."""
        numbers, codes = self.points.numbers[:, row], self.points.codes[:, row].astype(np.int32) - 1
        # Adding 0 turns −0 into 0, as a mean does.
        np.copyto(self.centres.numbers[cluster], numbers + 0.0, where=~np.isnan(numbers))
        np.copyto(self.centres.codes[cluster], codes, where=codes >= 0)

    cdef refill(self):
        """While a cluster is empty, move its centre onto the row that is farthest from its own."""
        cdef const Py_ssize_t[::1] sizes = self.totals.sizes
        cdef Py_ssize_t cluster
        while empty := [cluster for cluster in range(self.centres.k) if not sizes[cluster]]:
            costs = self.costs[: self.points.n]
            if self.weights.array is not None:
                costs = np.where(self.weights.array > 0, costs, 0.0)
            farthest = costs.argmax()
            if costs[farthest] == 0:
                return
            self.move_onto(empty[0], farthest)
            self.assign()
