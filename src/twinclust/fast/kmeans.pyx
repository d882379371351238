"""k-means by Lloyd's algorithm: the twin of reference/kmeans.py.

The plain loops here are the reference's, with C types. Two things go further, and neither can change a bit:

* `ClusterSums` keeps each cluster's sums exactly. Exact sums do not depend on their order and can be
  subtracted from, so an iteration touches only the rows that changed cluster.
* Unless accel/kmeans/plan.pyx says "plain loop", a `search` assigns without most distances. Hamerly's bounds
  skip a row whose centre must still win, and screens estimate the rest in int8 or float32, with a proved
  error. Wherever two centres are too close to call, it does the arithmetic of `nearest`.
"""

from math import fsum
from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from twinclust.fast.distance cimport prepare_centres, prepare_unchecked, prepare_weighted, squared_distance
from twinclust.fast.engine.data.dense_rows cimport Table, Weights, own_table
from twinclust.fast.engine.exact.cluster_sums cimport ClusterSums, new_cluster_sums
from twinclust.fast.engine.exact.accumulator cimport rounded
from twinclust.fast.engine.exact.kernels cimport Accumulator, accumulator_add, empty_accumulator
from twinclust.fast.engine.metric.space cimport unit
from twinclust.fast.engine.metric.to_centres cimport all_distances, labelled_distances
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.step_guard cimport Stepwise
from twinclust.fast.engine.runtime.tally cimport count_distances

from twinclust.contract import inputs
from twinclust.contract.kmeans import SPHERICAL, check_stopping
from twinclust.contract.results import Partition
from twinclust.fast.accel.kmeans.plan import centre_search
from twinclust.fast.engine.runtime.step_guard import step

cdef Py_ssize_t BAND = 256  # rows of the k × k distances between centres that are held at a time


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
    cdef Lloyd fit = Lloyd(points, centres, weights, metric)  # it keeps sums and bounds from step to step
    inputs.check_cluster_count(fit.centre_table.n, fit.points.n)
    while fit.iterations < max_iter:
        fit.update()
        fit.assign()
        if fit.converged(tol):
            break
    return fit.partition()


cdef assign(const double[:, ::1] points, const double[:, ::1] centres):
    """Give each point to its nearest centre."""
    result = np.empty(len(points), np.int32)
    cdef int32_t[::1] labels = result
    cdef Py_ssize_t row
    for row in range(len(points)):
        labels[row] = nearest(points, row, centres)
        if row % 64 == 0:
            PyErr_CheckSignals()  # compiled code hears Ctrl-C only when it asks
    count_distances(len(points) * len(centres), 0, len(points) * len(centres))
    return result


cdef inline int nearest(const double[:, ::1] points, Py_ssize_t row, const double[:, ::1] centres) noexcept:
    """The number of the nearest centre; the lowest, if several tie."""
    cdef double distance, least = INFINITY
    cdef int centre, found = 0
    for centre in range(centres.shape[0]):
        distance = squared_distance(points, row, centres, centre)
        if distance < least:
            least, found = distance, centre
    return found


cdef Table means(ClusterSums sums, Table centres, bint is_spherical):
    """Move each centre to the mean of its points. One with no points, or no direction, stays where it is."""
    result = np.empty_like(centres.array)
    cdef double[:, ::1] moved = result
    cdef const double* mean
    cdef Py_ssize_t cluster, column
    sums.refresh()
    for cluster in range(centres.n):
        mean = sums.mean(cluster)
        if mean != NULL:
            for column in range(centres.d):
                moved[cluster, column] = mean[column]
        if mean == NULL or (is_spherical and not unit(&moved[cluster, 0], centres.d)):
            result[cluster] = centres.array[cluster]
    return own_table(result)


def fill_empty_clusters(empty_clusters: list[int], farthest_rows, relabel) -> None:
    """Give each empty cluster the row farthest from its centre, from a cluster with two distinct rows.

    The two functions are a `Lloyd`'s methods, or their like for rows that are kept in chunks.
    """
    for empty in empty_clusters:
        rows, distances, is_donor = farthest_rows()
        if not is_donor.any():
            break
        largest = distances[is_donor].max()
        if largest == 0:
            raise ValueError(inputs.VANISHING_SQUARES)
        relabel(int(rows[is_donor & (distances == largest)].min()), empty)


cdef double total_cost(const double[::1] costs, Weights weights, metric) except? -1:
    """The inertia of a partition: Σ weight × cost. Cosine distance is half the squared distance."""
    cdef Accumulator total = empty_accumulator()  # it adds exactly, as `fsum` does
    cdef Py_ssize_t row
    for row in range(len(costs)):
        accumulator_add(&total, weights.at(row) * costs[row])
    return rounded(&total) / 2 if metric in SPHERICAL else rounded(&total)


cdef double shift(const double[:, ::1] old_centres, const double[:, ::1] centres) except? -1:
    """The sum of the centres' squared moves."""
    return fsum([squared_distance(old_centres, j, centres, j) for j in range(centres.shape[0])])


cdef tuple nearest_others(Table centres):
    """Each centre's nearest other, and the squared distance to it. A lone centre is its own, at ∞."""
    cdef Executor executor = Executor(<double>centres.n * centres.n * centres.d)
    cdef list partners = [], distances = []
    cdef const double[:, ::1] squares
    cdef Py_ssize_t start, row, other, partner
    cdef double least
    for start in range(0, centres.n, BAND):
        band = centres if centres.n <= BAND else own_table(centres.array[start : start + BAND])
        squares = all_distances(executor, band, centres)
        for row in range(len(squares)):
            partner, least = 0, INFINITY
            for other in range(centres.n):
                if squares[row, other] < least and other != start + row:
                    partner, least = other, squares[row, other]
            partners.append(partner)
            distances.append(least)
    return partners, distances


def nearest_centres(points: Any, centres: Any, metric: str = "euclidean") -> np.ndarray:
    """The number of each point's nearest centre."""
    cdef Table rows = prepare_unchecked(points, metric, "points")
    cdef Table targets = prepare_centres(centres, rows, metric)
    search = centre_search(Executor(<double>rows.n * targets.n * rows.d), rows, targets.n)
    if search is None:
        rows.check()
        return assign(rows.float64(), targets.array)
    search.assign(targets)
    return search.labels


def inertia(points: Any, centres: Any, weights: Any = None, metric: str = "euclidean") -> float:
    """Σ weight × cost, with each point at its nearest centre."""
    cdef Table rows = prepare_unchecked(points, metric, "points")
    cdef Table targets = prepare_centres(centres, rows, metric)
    cdef const int32_t[::1] labels = nearest_centres(rows, targets, metric)
    costs = labelled_distances(Executor(<double>rows.n * rows.d), rows, targets, &labels[0])
    return total_cost(costs, Weights(weights, rows.n), metric)


cdef class Lloyd(Stepwise):
    """`lloyd`, a step at a time. It starts with every point assigned; call `update` and `assign` in turn."""

    def __cinit__(self, points: Any, centres: Any, weights: Any = None, metric: str = "euclidean"):
        self.points, self.weights = prepare_weighted(points, weights, metric)
        self.metric = metric
        cdef Table start = prepare_centres(centres, self.points, metric)
        self.executor = Executor(<double>self.points.n * start.n * self.points.d)
        self.sums = new_cluster_sums(self.executor, self.points, self.weights, start.n)
        self.search = centre_search(self.executor, self.points, start.n, self.sums)
        self.label = np.full(self.points.n, -1, np.int32) if self.search is None else self.search.labels
        self.place(start)

    @property
    def centres(self) -> np.ndarray:
        return self.centre_table.array.copy()

    @property
    def labels(self) -> np.ndarray:
        return self.label.base.copy()

    @step
    def place(self, centres: Any) -> None:
        """Start again from these centres, however many, and assign every point."""
        self.move_centres(centres)
        self.changed, self.shift = self.points.n, INFINITY

    @step
    def move_centres(self, centres: Any) -> None:
        """Assign every point to these centres. The sums and bounds are kept: to them, it is one more move."""
        self.centre_table = own_table(prepare_centres(centres, self.points, self.metric).array.copy())
        self.close_a, self.close_b = 0, self.centre_table.n - 1
        self.sums.make_room(self.centre_table.n)
        self.assign()

    @step
    def assign(self) -> None:
        """Give each point to its nearest centre, and count the points that changed cluster."""
        cdef const int32_t[::1] labels
        cdef Py_ssize_t row
        if self.search is None:
            labels, self.changed = assign(self.points.float64(), self.centre_table.array), 0
            for row in range(self.points.n):
                if labels[row] != self.label[row]:
                    self.relabel(row, labels[row])
                    self.changed += 1
        else:
            self.changed = self.search.assign(self.centre_table)
        self.sums.refresh()

    @step
    def update(self) -> None:
        """Move each centre to the mean of its points, and add up the squared moves."""
        if empty_clusters := self.empty_clusters():
            costs = self.costs()
            fill_empty_clusters(empty_clusters, lambda: self.farthest_rows(costs), self.relabel)
        cdef Table moved = means(self.sums, self.centre_table, self.metric in SPHERICAL)
        self.shift = shift(self.centre_table.array, moved.array)
        self.centre_table = moved
        self.iterations += 1

    @step
    def converged(self, tol: float = 0.0) -> bool:
        """Whether no label changed, or the centres moved little beside the distance between them."""
        if self.changed == 0:
            return True
        cdef const double[:, ::1] centres = self.centre_table.array
        # No pair is closer than the closest, so any one pair can show that the answer is no.
        if self.shift > float(tol) * squared_distance(centres, self.close_a, centres, self.close_b):
            return False
        partners, distances = nearest_others(self.centre_table)
        self.close_a = distances.index(min(distances))
        self.close_b = partners[self.close_a]
        return self.shift <= float(tol) * squared_distance(centres, self.close_a, centres, self.close_b)

    @step
    def partition(self) -> Partition:
        """The centres and labels so far, with their inertia."""
        total = total_cost(self.costs(), self.weights, self.metric)
        return Partition(self.centres, self.labels, total, self.iterations)

    @step
    def costs(self) -> np.ndarray:
        """The squared distance from each point to its own centre."""
        return labelled_distances(self.executor, self.points, self.centre_table, &self.label[0])

    def empty_clusters(self) -> list[int]:
        return [cluster for cluster in range(self.centre_table.n) if self.sums.is_empty(cluster)]

    @step
    def farthest_rows(self, const double[::1] costs not None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each cluster: its costliest row, that cost (−1 if it is empty), and whether its rows differ."""
        if len(costs) != self.points.n:
            raise ValueError("there must be one cost for each point")
        cdef Py_ssize_t row, cluster, k = self.centre_table.n
        cdef Py_ssize_t[::1] farthest = np.zeros(k, np.intp)
        cdef double[::1] largest = np.full(k, -1.0)
        cdef unsigned char[::1] is_donor = np.zeros(k, bool)
        for row in range(self.points.n):
            cluster = self.label[row]
            if self.weights.at(row) > 0:
                if not is_donor[cluster] and largest[cluster] >= 0:
                    is_donor[cluster] = self.points.differ(row, farthest[cluster])
                if costs[row] > largest[cluster]:
                    farthest[cluster], largest[cluster] = row, costs[row]
        return farthest.base, largest.base, is_donor.base

    cpdef relabel(self, Py_ssize_t row, int32_t cluster):
        """Put a row in a cluster, with its part of the sums."""
        if not (0 <= row < self.points.n and 0 <= cluster < self.centre_table.n):
            raise IndexError(f"there is no row {row}, or no cluster {cluster}")
        cdef int32_t moved = row, old = self.label[row]
        self.label[row] = cluster
        self.sums.move_all(&moved, &old, 1, &self.label[0], 0)
        if self.search is not None:
            self.search.forget(row)
