"""Agglomerative clustering along a graph: the twin of reference/connected_linkage.py.

Each cluster lists its edges, so a merge visits only the union's neighbours. A winner tree holds each
cluster's lightest edge, ranked as the reference ranks them, so the merges come in the same order.
"""

from typing import Any

import numpy as np

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, int64_t

from twinclust.fast.accel.linkage.centroids cimport (
    SINGLE, Centroids, Method, fraction_of_b, is_squared, lance_williams
)
from twinclust.fast.dendrogram cimport linkage_matrix
from twinclust.fast.engine.graph.edges cimport (
    Edge, lower_row_first, new_edges, no_edge, precedes, sorted_edges
)
from twinclust.fast.engine.graph.union_find cimport unite
from twinclust.fast.engine.graph.winner_tree cimport WinnerTree
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.linkage cimport space_of

from twinclust.contract import linkage as rules
from twinclust.contract.metrics import MetricLike

cdef enum:
    NONE = -1


def connected_linkage(
    points: Any, edges: Any, method: str = "ward", metric: MetricLike | None = None
) -> np.ndarray:
    """The linkage matrix of merges along the edges, which are pairs of rows and must connect them all."""
    cdef Space space = space_of(points, metric, method)
    rules.check_has_rows(method, space.metric)
    cdef Method code = rules.METHODS.index(method)
    graph = as_edges(edges, space.n)
    cdef Edge[::1] measured = graph
    cdef Py_ssize_t i
    for i in range(len(measured)):
        measured[i].weight = space.distance(measured[i].row, measured[i].partner)
        if measured[i].weight == INFINITY:
            raise rules.too_far_apart(measured[i].row, measured[i].partner)
    merges = kruskal(space.n, graph) if code == SINGLE else Clusters(space, graph, code).agglomerate()
    rules.check_connected(space.n, len(merges))
    return linkage_matrix(merges, rising=not is_squared(code))


cdef as_edges(edges, Py_ssize_t n):
    """Each edge once, in order, and as yet with no weight. The contract names any fault."""
    is_array = isinstance(edges, np.ndarray) and edges.dtype.kind in "iu" and edges.shape[1:] == (2,)
    if not (is_array and edges.size and 0 <= edges.min() and edges.max() < n):
        edges = np.reshape(rules.as_edges(edges, n), (-1, 2))
    a, b = edges.astype(np.int64).T
    keys = np.sort((np.minimum(a, b) << 32 | np.maximum(a, b))[a != b])
    keys = keys[np.diff(keys, prepend=-1) > 0]
    graph = new_edges(len(keys))
    graph["row"], graph["partner"] = keys >> 32, keys & 0xffffffff
    return graph


cdef kruskal(Py_ssize_t n, graph):
    """The graph's minimum spanning tree: each edge, shortest first, that joins two different clusters."""
    graph = sorted_edges(graph)
    cdef Edge[::1] edges = graph
    cdef int32_t[::1] parents = np.arange(n, dtype=np.int32)
    cdef Py_ssize_t i, count = 0
    for i in range(len(edges)):
        if unite(&parents[0], edges[i].row, edges[i].partner):
            edges[count] = edges[i]
            count += 1
    return graph[:count]


@cython.final
cdef class Clusters:
    """The graph as adjacency lists. Edge e is two arcs, 2e and 2e + 1, so `arc ^ 1` is an arc's reverse."""

    cdef Method method
    cdef Centroids centroids  # None if Lance and Williams's formula is used
    cdef WinnerTree lightest
    cdef double[::1] sizes, weights  # of each cluster, and of each edge
    cdef int32_t[::1] targets  # the cluster that each arc leads to, or NONE once it is deleted
    cdef int64_t[::1] first, following  # each cluster's first arc, and the next after each arc
    cdef int64_t[::1] arc_to  # during a merge, the arc from a to each cluster, or NONE

    def __init__(self, Space space, const Edge[::1] graph, Method method):
        cdef Py_ssize_t edge, arc, cluster
        self.method = method
        self.centroids = Centroids(space.points, method) if is_squared(method) else None
        self.lightest = WinnerTree(Executor(0), space.n)
        self.sizes, self.weights = np.ones(space.n), np.empty(len(graph))
        self.targets, self.following = np.empty(2 * len(graph), np.int32), np.empty(2 * len(graph), np.int64)
        self.first, self.arc_to = np.full((2, space.n), NONE, np.int64)
        for edge in range(len(graph)):
            self.targets[2 * edge], self.targets[2 * edge + 1] = graph[edge].row, graph[edge].partner
            self.weights[edge] = graph[edge].weight
            if is_squared(method):
                self.weights[edge] = self.centroids.dissimilarity(graph[edge].row, graph[edge].partner)
        for arc in range(2 * len(graph)):
            self.push(self.targets[arc ^ 1], arc)
        for cluster in range(space.n):
            self.find_lightest(cluster)

    cdef agglomerate(self):
        """Merge the closest two neighbours, until no cluster has a neighbour."""
        result = new_edges(len(self.sizes) - 1)
        cdef Edge[::1] merges = result
        cdef Py_ssize_t count = 0
        cdef Edge closest
        while self.lightest.nodes[1].weight < INFINITY:
            closest = lower_row_first(self.lightest.nodes[1])
            self.merge(closest.row, closest.partner, closest.weight)
            self.renew_neighbours(closest.row, closest.partner)
            if is_squared(self.method):
                closest.weight = sqrt(closest.weight)
            merges[count] = closest
            count += 1
            PyErr_CheckSignals()
        return result[:count]

    cdef void merge(self, int32_t a, int32_t b, double ab) noexcept:
        """Hand b's arcs over to a. Where both lead to the same cluster, the two edges become one."""
        cdef double na = self.sizes[a], nb = self.sizes[b]
        cdef int64_t arc = self.first[a], after, kept
        cdef int32_t c
        while arc != NONE:
            if self.targets[arc] != NONE:
                self.arc_to[self.targets[arc]] = arc
            arc = self.following[arc]
        arc = self.first[b]
        while arc != NONE:
            c, after = self.targets[arc], self.following[arc]
            if c == a:
                self.targets[arc] = self.targets[arc ^ 1] = NONE
            elif c != NONE and self.arc_to[c] == NONE:
                self.targets[arc ^ 1] = a
                self.push(a, arc)
            elif c != NONE:
                kept = self.arc_to[c] // 2
                self.weights[kept] = lance_williams(
                    self.method, ab, self.weights[kept], self.weights[arc // 2], na, nb, self.sizes[c],
                    fraction_of_b(self.method, na, nb),
                )
                self.targets[arc] = self.targets[arc ^ 1] = NONE
            arc = after
        self.sizes[a] += nb
        if is_squared(self.method):
            self.centroids.merge(a, b)

    cdef void renew_neighbours(self, int32_t a, int32_t b) noexcept:
        """After b has merged into a, only the union and its neighbours can have another lightest edge."""
        cdef int64_t arc = self.first[a]
        cdef int32_t c
        cdef Edge edge
        while arc != NONE:
            c = self.targets[arc]
            if c != NONE:
                self.arc_to[c] = NONE
                if is_squared(self.method):
                    self.weights[arc // 2] = self.centroids.dissimilarity(a, c)
                edge = Edge(self.weights[arc // 2], c, a)
                if precedes(edge, self.lightest.entries[c]):
                    self.lightest.enter(c, edge)
                elif self.lightest.entries[c].partner in (a, b):
                    self.find_lightest(c)
            arc = self.following[arc]
        self.lightest.enter(b, no_edge())
        self.find_lightest(a)

    cdef void find_lightest(self, int32_t cluster) noexcept:
        """Enter a cluster's lightest edge in the winner tree. Deleted arcs leave its list on the way."""
        cdef Edge best = no_edge(), edge
        cdef int64_t arc = self.first[cluster], after
        self.first[cluster] = NONE
        while arc != NONE:
            after = self.following[arc]
            if self.targets[arc] != NONE:
                self.push(cluster, arc)
                edge = Edge(self.weights[arc // 2], cluster, self.targets[arc])
                if precedes(edge, best):
                    best = edge
            arc = after
        self.lightest.enter(cluster, best)

    cdef inline void push(self, int32_t cluster, int64_t arc) noexcept:
        self.following[arc] = self.first[cluster]
        self.first[cluster] = arc
