"""Agglomerative clustering: the twin of reference/linkage.py.

Beyond the reference, whose loops are kept below for small inputs:

* A tournament (engine/graph/winner_tree.pyx) knows the closest pair without a look at every pair. It ranks pairs as
  the reference does, so the merges come in the same order, and every gap is rounded in the same steps.
* Ward, centroid and median linkage find partners through boxes and a float32 screen, then measure them
  exactly (accel/linkage/centroid_search.pyx); small tables skip the screen (lineup.pyx). The other methods, and
  these in wide tables, update one matrix on every thread (closest_gaps.pyx).
* Under a strict order of the edges there is only one minimum spanning tree, so single linkage may find it any
  way it likes: by Borůvka's algorithm on a k-d tree or a matrix, or by a screened Prim (spanning.pyx).
"""

from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals

from twinclust.fast.accel.linkage.centroid_scan cimport merge_lined_up, suits_lineup
from twinclust.fast.accel.linkage.centroid_search cimport merge_screened
from twinclust.fast.accel.linkage.matrix_update cimport merge_in_matrix
from twinclust.fast.dendrogram cimport linkage_matrix
from twinclust.fast.engine.graph.edges cimport Pair, new_pairs, no_pair, precedes, sorted_pairs
from twinclust.fast.engine.graph.mst cimport sorted_spanning_tree
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.lance_williams cimport Centroids, Clusters, space_of

from twinclust.contract import linkage as rules

# Multiplications; fewer do not repay waking a thread. A square root takes as long as so many columns.
cdef double LEAST_SHARED_WORK = 3e6, DISTANCE_COLUMNS = 16


def linkage(points: Any, method: str = "single", metric: str | None = None) -> np.ndarray:
    """SciPy's linkage matrix: a row for each merge, with its two clusters, its height and its size."""
    cdef Space space = space_of(points, metric, method)
    cdef Executor executor = executor_for(space, method)
    if method == "single":
        merges = sorted_pairs(spanning_tree(space)) if executor.plain else sorted_spanning_tree(executor, space)
    else:
        has_centres = rules.keeps_centres(method, rules.as_metric(points, metric, method), space.n, space.d)
        merges = merge_closest((Centroids if has_centres else Clusters)(executor, space, str(method)))
    return linkage_matrix(merges, rising=method not in rules.INVERTING_METHODS)


cdef Executor executor_for(Space space, method):
    """The plain loop of every method but single linkage looks at each pair again for each merge."""
    cdef double pairs = <double>space.n * space.n, work = pairs * space.d
    cdef Executor executor = Executor(work if method == "single" else work + pairs * min(space.n, 16) / 2)
    if pairs * (space.d + DISTANCE_COLUMNS) < LEAST_SHARED_WORK and not executor.grain:
        executor.threads = 1
    return executor


cdef merge_closest(Clusters clusters):
    result = new_pairs(clusters.n - 1)
    cdef Pair* merges = <Pair*>data_ptr(result)
    cdef Pair closest
    cdef Py_ssize_t step
    if clusters.executor.plain:
        for step in range(clusters.n - 1):
            closest = closest_pair(clusters)
            merges[step] = Pair(clusters.height(closest.gap), closest.own, closest.other)
            clusters.merge(closest.own, closest.other)
    elif not isinstance(clusters, Centroids):
        merge_in_matrix(clusters, merges)
    elif suits_lineup(clusters):
        merge_lined_up(clusters, merges, 0)
    else:
        merge_screened(clusters, merges)
    return result


cdef Pair closest_pair(Clusters clusters) except *:
    cdef Pair closest = no_pair(), pair
    cdef Py_ssize_t a, b
    for a in range(clusters.n):
        if clusters.sizes[a]:
            for b in range(a + 1, clusters.n):
                if clusters.sizes[b]:
                    pair = Pair(clusters.gap(a, b), a, b)
                    if precedes(pair, closest):
                        closest = pair
            PyErr_CheckSignals()
    return closest


cdef spanning_tree(Space space):
    """Prim's algorithm. The edges found come first; after them, each row's shortest edge to the tree."""
    result = new_pairs(space.n - 1)
    cdef Pair* edges = <Pair*>data_ptr(result)
    cdef Py_ssize_t count = space.n - 1, found, i, newest
    cdef Pair edge
    for i in range(count):
        edges[i] = Pair(space.distance(0, i + 1), i + 1, 0)
    for found in range(count):
        for i in range(found, count):
            if precedes(edges[i], edges[found]):
                edges[found], edges[i] = edges[i], edges[found]
        newest = edges[found].own
        for i in range(found + 1, count):
            edge = Pair(space.distance(edges[i].own, newest), edges[i].own, newest)
            if precedes(edge, edges[i]):
                edges[i] = edge
        PyErr_CheckSignals()
    return result
