"""Which way Müllner's generic algorithm (generic.pyx) finds each cluster's nearest neighbour."""

import numpy as np

from twinclust.fast.accel.linkage.centroid_index cimport merge_by_index
from twinclust.fast.accel.linkage.centroids cimport Centroids, Method, is_squared
from twinclust.fast.accel.linkage.matrix cimport merge_by_bounds, merge_in_matrix
from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.graph.edges cimport Edge, distinct_rows, new_edges, sorted_edges
from twinclust.fast.engine.metric.pairwise cimport suits_matrix
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport take_route

# If no value but 0 is smaller, rows that differ do so by at least 1e-147, whose square does not vanish.
cdef double SMALLEST_DISTINCT = 1e-130


cdef str plan(Executor executor, Space space, Method method):
    if executor.plain:
        return take_route("plain loop")
    if not is_squared(method) or space.is_precomputed:  # there are no centroids
        return take_route("Lance-Williams matrix")
    if suits_matrix(executor, space):
        return take_route("matrix of lower bounds")
    return take_route("centroid index")


cdef agglomerate_by(str route, Executor executor, Space space, Method method):
    """The merges in order, each with its dissimilarity, by any route but the plain loop."""
    result = new_edges(space.n - 1)
    cdef Edge* merges = <Edge*>data_ptr(result)
    if route == "Lance-Williams matrix":
        merge_in_matrix(executor, space, method, merges)
        return result
    rows = list_copies_first(space.points, result)
    if route == "matrix of lower bounds":
        merge_by_bounds(executor, space, Centroids(space.points, method), merges, space.n - len(rows))
    else:
        merge_by_index(executor, Centroids(space.points, method), rows, merges)
    return result


cdef list_copies_first(Table points, merges):
    """Only copies are at dissimilarity 0, so theirs are the first merges. Returns the rows that are left."""
    if 0 < points.magnitudes.smallest < SMALLEST_DISTINCT:
        return np.arange(points.n, dtype=np.int32)
    rows = distinct_rows(points, NULL, <Edge*>data_ptr(merges))
    if len(rows) < points.n:
        merges[:points.n - len(rows)] = sorted_edges(merges[:points.n - len(rows)])
    return rows
