"""k-means by Lloyd's algorithm: the twin of reference/kmeans.py, step for step.

What it does beyond the reference, and why none of that can change a bit of the result:

* `ClusterSums` keeps each cluster's sums exactly. Exact sums do not depend on their order and can be
  subtracted from, so an iteration touches only the rows that changed cluster, on any thread.
* `Search` finds nearest centres without most of the distances. It skips a row while bounds prove that
  its centre still wins, and estimates the other rows' distances in int8 or float32 with a proved error.
  Wherever two centres are too close to call, it does the arithmetic of `nearest`.

An `Executor` holds the settings, threads and memory. Where `executor.plain` is set (tiny inputs, or
`settings(simd=False)`), the plain loops below run instead: the reference, with types.
"""

from math import fsum
from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from twinclust.fast.accel.kmeans.assign cimport new_search
from twinclust.fast.accel.kmeans.kernels cimport Surroundings
from twinclust.fast.distance cimport prepare, prepare_centres, prepare_unchecked
from twinclust.fast.engine.data.dense_rows cimport Table, Weights, own_table, spread, squared_distance
from twinclust.fast.engine.exact.cluster_sums cimport ClusterSums
from twinclust.fast.engine.metric.space cimport unit
from twinclust.fast.engine.metric.to_centres cimport own_distances, surroundings, total_cost
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.cpu cimport MOST_LANES
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.step_guard cimport Stepwise
from twinclust.fast.engine.runtime.tally cimport count_distances

from twinclust.contract import inputs
from twinclust.contract.kmeans import check_stopping
from twinclust.contract.results import Partition
from twinclust.fast.engine.runtime.step_guard import step


def lloyd(
    points: Any,
    centres: Any,
    weights: Any = None,
    metric: str = "euclidean",
    max_iter: int = 300,
    tol: float = 0.0,
) -> Partition:
    """Alternate between the two halves of k-means until the clusters stop changing."""
    check_stopping(max_iter, tol)
    cdef Lloyd fit = Lloyd(points, centres, weights, metric)
    inputs.check_cluster_count(fit.k, fit.points.n)
    while fit.iterations < max_iter and not fit.converged(tol):
        fit.update()
        fit.assign()
    return fit.partition()


def nearest_centres(points: Any, centres: Any, metric: str = "euclidean") -> np.ndarray:
    """The number of each point's nearest centre."""
    cdef Table rows = prepare_unchecked(points, metric, "points")
    cdef Table targets = prepare_centres(centres, rows, metric)
    cdef Executor executor = Executor(<double>rows.n * targets.n * rows.d)
    result = np.empty(rows.n, np.int32)
    cdef int32_t* labels = <int32_t*>data_ptr(result)
    cdef Py_ssize_t row
    if executor.plain:
        rows.check()
        for row in range(rows.n):
            labels[row] = nearest(rows, row, targets)
        count_distances(rows.n * targets.n, 0, rows.n * targets.n)
    else:
        new_search(executor, rows, targets.n, labels, None).assign(targets)
    return result


def inertia(points: Any, centres: Any, weights: Any = None, metric: str = "euclidean") -> float:
    """Σ weight × cost, with each point at its nearest centre."""
    cdef Table rows = prepare_unchecked(points, metric, "points")
    cdef Table targets = prepare_centres(centres, rows, metric)
    labels = nearest_centres(rows, targets, metric)
    cdef Weights row_weights = Weights(weights, rows.n)
    cdef const double* positions = <const double*>targets.rows.data
    total = total_cost(Executor(<double>rows.n * rows.d), rows, row_weights, positions, <int32_t*>data_ptr(labels))
    return total / 2 if metric == "cosine" else total


cdef int32_t nearest(Table points, Py_ssize_t row, Table centres) except -1:
    """The number of the nearest centre; the lowest, if several tie."""
    cdef double distance, least = INFINITY
    cdef int32_t centre, found = 0
    for centre in range(centres.n):
        distance = squared_distance(points, row, centres, centre)
        if distance < least:
            least, found = distance, centre
    PyErr_CheckSignals()  # compiled code hears Ctrl-C only when it asks
    return found


cdef (Py_ssize_t, Py_ssize_t) closest_pair(Executor executor, Table centres) except *:
    """The numbers of the two closest centres. One centre pairs with itself."""
    buffer = surroundings(executor, centres)
    cdef const Surroundings* around = <Surroundings*>data_ptr(buffer)
    cdef Py_ssize_t centre, closest = 0
    for centre in range(centres.n):
        if around[centre].near_gap < around[closest].near_gap:
            closest = centre
    return closest, around[closest].nearest


cdef class Lloyd(Stepwise):
    """A fit in progress. It starts with every point assigned; call `update` and `assign` in turn."""

    def __cinit__(self, points: Any, centres: Any, weights: Any = None, metric: str = "euclidean"):
        self.points = prepare(points, metric)
        self.weights = Weights(weights, self.points.n, is_part=self.points.whole is not None)
        if self.points.whole is None:
            inputs.check_spread(spread(self.points))
        self.metric, self.iterations = metric, 0
        self.label_array = np.zeros(self.points.n + MOST_LANES, np.int32)  # SIMD reads past the last row
        self.label_array[: self.points.n] = -1
        self.label = <int32_t*>data_ptr(self.label_array)
        cdef Table start = prepare_centres(centres, self.points, metric)
        self.executor = Executor(<double>self.points.n * start.n * self.points.d)
        self.sums = ClusterSums(self.executor, self.points, self.weights, start.n)
        if not self.executor.plain:
            self.search = new_search(self.executor, self.points, start.n, self.label, self.sums)
        self.place(start)

    @step
    def place(self, centres: Any) -> None:
        """Start again from these centres, however many, and assign every point."""
        self.move_to(centres)
        self.assign()
        self.changed, self.shift = self.points.n, INFINITY

    @property
    def centres(self) -> np.ndarray:
        return self.positions.array.copy()

    @property
    def labels(self) -> np.ndarray:
        return self.label_array[: self.points.n].copy()

    @step
    def assign(self) -> None:
        """Give each point to its nearest centre, and count the points that changed cluster."""
        cdef Py_ssize_t row
        if self.executor.plain:
            self.changed = 0
            for row in range(self.points.n):
                self.changed += self.relabel(row, nearest(self.points, row, self.positions))
            count_distances(self.points.n * self.k, 0, self.points.n * self.k)
        else:
            self.changed = self.search.assign(self.positions)
        self.sums.refresh()

    @step
    def update(self) -> None:
        """Move each centre to the mean of its points, and add up the squared moves."""
        self.refill()
        cdef Table means = own_table(self.centres)
        cdef Py_ssize_t cluster, j
        for cluster in range(self.k):
            self.mean(cluster, <double*>means.rows.data + cluster * means.d)
        self.shift = fsum([squared_distance(self.positions, j, means, j) for j in range(self.k)])
        self.positions = means
        self.iterations += 1

    @step
    def converged(self, tol: float = 0.0) -> bool:
        """Whether no label changed, or the centres moved little beside the smallest gap between two."""
        if self.changed == 0:
            return True
        # No gap is smaller than the smallest, so any one pair can show that the answer is no.
        a, b = self.closest_pair
        if self.shift > float(tol) * squared_distance(self.positions, a, self.positions, b):
            return False
        self.closest_pair = closest_pair(self.executor, self.positions)
        a, b = self.closest_pair
        return self.shift <= float(tol) * squared_distance(self.positions, a, self.positions, b)

    @step
    def partition(self) -> Partition:
        """The centres and labels so far, with their inertia: Σ weight × cost."""
        cdef const double* centres = <const double*>self.positions.rows.data
        inertia = total_cost(self.executor, self.points, self.weights, centres, self.label)
        if self.metric == "cosine":
            inertia /= 2
        return Partition(self.centres, self.labels, inertia, self.iterations)

    cdef move_to(self, centres):
        """The labels, sums and bounds are kept: to them, this is one more move of the centres."""
        self.positions = own_table(prepare_centres(centres, self.points, self.metric).array.copy())
        self.k, self.closest_pair = self.positions.n, (0, self.positions.n - 1)
        self.sums.make_room(self.k)

    cdef bint relabel(self, Py_ssize_t row, int32_t cluster) noexcept:
        """Put a row in a cluster, with its share of the sums. Return whether that was a change."""
        cdef int32_t was = self.label[row]
        if cluster != was:
            self.label[row] = cluster
            self.sums.move(row, was, self.label)
            if self.search is not None:
                self.search.forget(row)
        return cluster != was

    cdef void mean(self, Py_ssize_t cluster, double* centre) noexcept:
        """Move `centre` to where it belongs, or leave it if the cluster's rows do not say."""
        cdef Py_ssize_t size = self.points.d * sizeof(double)
        if self.sums.is_empty(cluster):
            return
        memcpy(centre, self.sums.mean(cluster), size)
        if self.metric == "cosine" and not unit(centre, self.points.d):
            memcpy(centre, <const double*>self.positions.rows.data + cluster * self.points.d, size)

    cdef refill(self):
        """Give each empty cluster the row farthest from its centre, from a cluster with two distinct rows."""
        cdef Py_ssize_t cluster
        empties = [cluster for cluster in range(self.k) if self.sums.is_empty(cluster)]
        if not empties:
            return
        costs = own_distances(self.executor, self.points, <const double*>self.positions.rows.data, self.label)
        if self.weights.values:
            costs[self.weights.array == 0] = -1
        self.keep_spare(costs, np.ones(self.k, np.uint8))
        for cluster in empties:
            farthest = costs.argmax()
            if costs[farthest] < 0:
                break
            if costs[farthest] == 0:
                raise ValueError(inputs.VANISHING_SQUARES)
            donor = np.zeros(self.k, np.uint8)
            donor[self.label[farthest]] = True
            self.relabel(farthest, cluster)
            costs[farthest] = -1
            self.keep_spare(costs, donor)
        self.sums.refresh()

    cdef keep_spare(self, double[::1] costs, unsigned char[::1] suspect):
        """Strike out (cost −1) the rows that the suspect clusters cannot spare."""
        cdef Py_ssize_t[::1] first = np.full(self.k, -1, np.intp)
        cdef Py_ssize_t row, cluster, suspects = np.count_nonzero(suspect)
        for row in range(self.points.n):
            cluster = self.label[row]
            if suspect[cluster] and self.weights.at(row) > 0:
                if first[cluster] < 0:
                    first[cluster] = row
                elif self.points.differ(row, first[cluster]):
                    suspect[cluster], suspects = False, suspects - 1
                    if not suspects:
                        return
        for row in range(self.points.n):
            if suspect[self.label[row]]:
                costs[row] = -1
