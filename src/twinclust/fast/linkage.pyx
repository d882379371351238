"""Agglomerative clustering: the twin of reference/linkage.py. Its formulas are in accel/linkage/centroids.*.

The accelerated routes (accel/linkage/plan.pyx) know the closest pair without a look at every pair. They
rank pairs as the reference does, so the merges come in the same order, and are rounded in the same steps.
"""

from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY

from twinclust.fast.accel.linkage.centroids cimport (
    Centroids, Method, fraction_of_b, is_squared, lance_williams
)
from twinclust.fast.accel.linkage.plan cimport agglomerate_by, plan
from twinclust.fast.dendrogram cimport linkage_matrix
from twinclust.fast.engine.graph.edges cimport Edge, new_edges, no_edge
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor

from twinclust.contract import inputs
from twinclust.contract import linkage as rules
from twinclust.contract.metrics import MetricLike
from twinclust.fast.spanning_tree import spanning_tree

cdef double WORK_PER_THREAD = 1.2e6  # merges are short steps, so a thread needs more work than usual


def linkage(points: Any, method: str = "single", metric: MetricLike | None = None) -> np.ndarray:
    """SciPy's linkage matrix: a row for each merge, with its two clusters, its height and its size."""
    cdef Space space = space_of(points, metric, method)
    if method == "single":
        return linkage_matrix(spanning_tree(space))
    cdef Method code = rules.METHODS.index(method)
    cdef Executor executor = Executor(<double>space.n * space.n * (space.d + 8), WORK_PER_THREAD)
    route = plan(executor, space, code)
    if route == "plain loop":
        merges = agglomerate(space, code)
    else:
        merges = agglomerate_by(route, executor, space, code)
    heights = merges["weight"]  # a merge is an `Edge`: (weight, row, partner)
    if space.n > 1 and heights[space.n - 2] == INFINITY:
        check_reachable(space)
    if is_squared(code):
        np.sqrt(heights, out=heights)
    return linkage_matrix(merges, rising=method not in rules.INVERTING_METHODS)


cdef agglomerate(Space space, Method method):
    """The merges in order, each with its dissimilarity."""
    rules.check_matrix_fits(rules.METHODS[method], space.n, 16)
    cdef Py_ssize_t n = space.n, step, a, b, c
    cdef bint has_centroids = is_squared(method) and not space.is_precomputed
    cdef Centroids centroids = Centroids(space.points, method) if has_centroids else None
    cdef double[:, ::1] between = np.empty((n, n))
    cdef double[::1] sizes = np.ones(n)  # 0 for a cluster that has been merged into another
    result = new_edges(n - 1)
    cdef Edge[::1] merges = result
    for a in range(n):
        for b in range(a + 1, n):
            between[a, b] = between[b, a] = (
                centroids.dissimilarity(a, b) if has_centroids else first_dissimilarity(space, a, b, method)
            )
    for step in range(n - 1):
        merges[step] = closest_pair(between, sizes)
        if merges[step].weight == INFINITY:
            continue
        a, b = merges[step].row, merges[step].partner
        if has_centroids:
            centroids.merge(a, b)
        for c in range(n):
            if sizes[c] and c != a and c != b:
                if has_centroids:
                    between[a, c] = centroids.dissimilarity(a, c)
                else:
                    between[a, c] = lance_williams(
                        method, between[a, b], between[a, c], between[b, c], sizes[a], sizes[b], sizes[c],
                        fraction_of_b(method, sizes[a], sizes[b]),
                    )
                between[c, a] = between[a, c]
        sizes[a] += sizes[b]
        sizes[b] = 0
        PyErr_CheckSignals()
    return result


cdef Edge closest_pair(const double[:, ::1] between, const double[::1] sizes) noexcept:
    cdef Edge closest = no_edge()
    cdef Py_ssize_t a, b
    for a in range(len(sizes)):
        if sizes[a]:
            for b in range(a + 1, len(sizes)):
                if between[a, b] < closest.weight and sizes[b]:
                    closest = Edge(between[a, b], a, b)
    return closest


cdef double first_dissimilarity(Space space, Py_ssize_t a, Py_ssize_t b, Method method) except -1:
    cdef double distance = space.distance(a, b)
    if is_squared(method):
        inputs.check_spread(distance)
    return distance * distance if is_squared(method) else distance


cdef Space space_of(points, metric, method="single"):
    """Check the input of a hierarchy."""
    cdef Space space = Space(points, rules.as_metric(points, metric, method))
    if metric is None and not space.is_precomputed and space.n == space.d:
        rules.check_not_distances(space.points.array)
    return space


cdef int check_reachable(Space space) except -1:
    cdef Py_ssize_t a, b
    for a in range(space.n):
        for b in range(a + 1, space.n):
            if space.distance(a, b) == INFINITY:
                raise rules.too_far_apart(a, b)
        PyErr_CheckSignals()
    return 0
