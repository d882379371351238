"""k-means with limits on the clusters' sizes: the twin of reference/constrained.py.

It takes the reference's paths in the reference's order, but remembers the cheapest move between each two
clusters. When that row leaves, the plain loop looks through the rows for the next cheapest. Unless `plan`
says "plain loop", a heap has it ready. Both find the least (cost, row), so the bits cannot change.
"""

from math import fsum
from typing import Any

import numpy as np

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from twinclust.fast.accel.kmeans.move_heaps cimport Move, MoveHeaps, is_cheaper, move_heaps
from twinclust.fast.distance cimport prepare, prepare_centres, prepare_weighted, squared_distance
from twinclust.fast.engine.data.dense_rows cimport Table, own_table
from twinclust.fast.engine.exact.cluster_sums cimport cluster_means
from twinclust.fast.engine.metric.to_centres cimport all_distances
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances
from twinclust.fast.kmeans cimport nearest_others

from twinclust.contract.constrained import PricedPartition, as_limits
from twinclust.contract.kmeans import check_stopping

cdef object MOVE = np.dtype("d,i4", align=True)


def constrained_kmeans(
    points: Any,
    centres: Any,
    size_min: int | None = None,
    size_max: int | None = None,
    max_iter: int = 300,
    tol: float = 0.0,
) -> PricedPartition:
    """Alternate between the cheapest assignment within the size limits and moving centres to their means."""
    check_stopping(max_iter, tol)
    cdef Table rows = prepare_weighted(prepare(points), None, "euclidean")[0]
    cdef Table current = prepare_centres(centres, rows, "euclidean"), old
    cdef Executor executor = Executor(<double>rows.n * current.n * rows.d)
    cdef Flow flow = Flow(executor, rows.n, current.n, *as_limits(size_min, size_max, rows.n, current.n))

    labels, iterations = flow.assign(rows, current), 0
    while iterations < max_iter:
        old, current = current, own_table(cluster_means(executor, rows, labels, current.n))
        old_labels, labels = labels, flow.assign(rows, current)
        iterations += 1
        if labels.tobytes() == old_labels.tobytes() or has_settled(old, current, tol):
            break
    inertia = fsum(flow.costs.base[np.arange(rows.n), labels].tolist())
    return PricedPartition(current.array.copy(), labels, inertia, iterations, flow.prices.base[: flow.pool])


def has_settled(Table old not None, Table centres not None, double tol) -> bool:
    """Whether the centres moved little beside the distance between the closest two."""
    cdef const double[:, ::1] before = old.array, after = centres.array
    shift = fsum([squared_distance(before, j, after, j) for j in range(centres.n)])
    return shift <= tol * min(nearest_others(centres)[1])


@cython.final
cdef class Flow:
    """A graph with a node for each cluster, and one more, the pool, through which they trade quotas."""

    cdef Executor executor
    cdef Py_ssize_t pool, size_min, size_max
    cdef Py_ssize_t[::1] quotas, surplus, previous, unvisited
    cdef double[::1] prices, distances
    cdef const double[:, ::1] costs
    cdef int32_t[::1] labels
    cdef Move[:, ::1] cheapest  # from each cluster to each
    cdef MoveHeaps heaps  # None if the plain loop runs

    def __init__(self, Executor executor, Py_ssize_t n, Py_ssize_t k, size_min, size_max):
        self.executor, self.pool, self.size_min, self.size_max = executor, k, size_min, size_max
        self.quotas = np.arange(n, n + k, dtype=np.intp) // k
        self.surplus, self.previous, self.unvisited = np.zeros((3, k + 1), np.intp)
        self.prices, self.distances = np.zeros(k + 1), np.empty(k + 1)
        self.cheapest, self.heaps = np.empty((k, k), MOVE), move_heaps(executor, n, k)

    cdef assign(self, Table points, Table centres):
        """Start each row where it is cheapest, then push each cluster's surplus to those that fall short."""
        cdef Py_ssize_t source
        self.reset_prices()
        self.costs = None  # frees the old costs first
        self.costs, self.labels = all_distances(self.executor, points, centres), np.empty(points.n, np.int32)
        count_distances(points.n * centres.n, 0, points.n * centres.n)
        self.start_rows()
        if self.heaps is not None:
            self.heaps.reset(self.costs, self.labels)
        for source in range(self.pool):
            while self.surplus[source] > 0:
                self.push(source, self.shortest_path(source))
                PyErr_CheckSignals()
        return self.labels.base

    cdef void reset_prices(self) noexcept:
        """Only a cluster at its least size has a discount, and only one at its greatest a surcharge."""
        cdef Py_ssize_t cluster, quota
        cdef double price
        for cluster in range(self.pool):
            price, quota = self.prices[cluster] - self.prices[self.pool], self.quotas[cluster]
            is_due = (price > 0 and quota == self.size_min) or (price < 0 and quota == self.size_max)
            self.prices[cluster] = price if is_due else 0.0
        self.prices[self.pool] = 0.0

    cdef void start_rows(self) noexcept:
        cdef const double[:, ::1] costs = self.costs
        cdef const double[::1] prices = self.prices
        cdef int32_t row, cluster, best, k = self.pool
        cdef double cost, least
        self.cheapest[:, :] = Move(INFINITY, -1)
        for cluster in range(k):
            self.surplus[cluster] = -self.quotas[cluster]
        for row in range(len(costs)):
            least, best = INFINITY, 0
            for cluster in range(k):
                cost = costs[row, cluster] - prices[cluster]
                if cost < least:
                    least, best = cost, cluster
            self.surplus[best] += 1
            self.enter(row, best)

    cdef inline void enter(self, int32_t row, int32_t a) noexcept:
        """Put a row in cluster a. It may be the cheapest to move on from there."""
        cdef Py_ssize_t b
        cdef Move move
        cdef double own = self.costs[row, a]
        self.labels[row] = a
        for b in range(self.pool):
            move = Move(self.costs[row, b] - own, row)
            if is_cheaper(move, self.cheapest[a, b]):
                self.cheapest[a, b] = move

    cdef Move cheapest_move(self, int32_t a, int32_t b) except *:
        """The least that it costs to move a row from cluster a to b, and that row."""
        if self.heaps is not None:
            return self.heaps.cheapest(a, b)
        cdef Move best = Move(INFINITY, -1)
        cdef int32_t row
        for row in range(len(self.labels)):
            if self.labels[row] == a and self.costs[row, b] - self.costs[row, a] < best.cost:
                best = Move(self.costs[row, b] - self.costs[row, a], row)
        return best

    cdef inline double edge_cost(self, Py_ssize_t a, Py_ssize_t b) noexcept:
        if b == self.pool:
            return 0.0 if self.quotas[a] < self.size_max else INFINITY
        if a == self.pool:
            return 0.0 if self.quotas[b] > self.size_min else INFINITY
        return self.cheapest[a, b].cost

    cdef Py_ssize_t shortest_path(self, Py_ssize_t source) noexcept:
        """Dijkstra's algorithm, to the nearest cluster that falls short. `previous` leads back from it."""
        cdef double[::1] distances = self.distances, prices = self.prices
        cdef Py_ssize_t other, nearest, node = source
        cdef double length
        self.unvisited[:], distances[:] = True, INFINITY
        distances[source] = 0.0
        while self.surplus[node] >= 0:
            self.unvisited[node], nearest = False, -1
            for other in range(self.pool + 1):
                if not self.unvisited[other]:
                    continue
                length = max(self.edge_cost(node, other) + (prices[node] - prices[other]), 0.0)
                if distances[node] + length < distances[other]:
                    distances[other], self.previous[other] = distances[node] + length, node
                if nearest < 0 or distances[other] < distances[nearest] or (
                    distances[other] == distances[nearest] and self.surplus[other] < self.surplus[nearest]
                ):
                    nearest = other
            node = nearest
        for other in range(self.pool + 1):
            prices[other] -= max(distances[node] - distances[other], 0.0)
        return node

    cdef int push(self, Py_ssize_t source, Py_ssize_t sink) except -1:
        """Send one unit along the path, last edge first, so that no row moves twice."""
        cdef Py_ssize_t a, b = sink
        while b != source:
            a = self.previous[b]
            if b == self.pool:
                self.quotas[a] += 1
            elif a == self.pool:
                self.quotas[b] -= 1
            else:
                self.move(self.cheapest[a, b].row, a, b)
            b = a
        self.surplus[source] -= 1
        self.surplus[sink] += 1
        return 0

    cdef int move(self, int32_t row, int32_t a, int32_t b) except -1:
        cdef int32_t other
        self.enter(row, b)
        if self.heaps is not None:
            self.heaps.move(row, b)
        for other in range(self.pool):
            if other != a and self.cheapest[a, other].row == row:
                self.cheapest[a, other] = self.cheapest_move(a, other)
        return 0
