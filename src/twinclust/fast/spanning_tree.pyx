"""The minimum spanning tree: the twin of reference/spanning_tree.py.

Under a strict order of the edges there is only one such tree, so engine/graph/mst.pyx may find it by any
algorithm: Borůvka's, on a k-d tree or a matrix, or Prim's behind a float32 screen.
"""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY

from twinclust.fast.engine.graph.edges cimport Edge, new_edges, precedes, sorted_edges
from twinclust.fast.engine.graph.mst cimport executor_for_tree, minimum_spanning_tree
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport take_route


def spanning_tree(Space space not None, core_distances=None) -> np.ndarray:
    """The edges, sorted, as records of `weight`, `row` and a higher `partner`."""
    cdef Executor executor = executor_for_tree(space)
    if not executor.plain:
        return minimum_spanning_tree(executor, space, core_distances)
    take_route("plain loop")
    cores = np.zeros(space.n) if core_distances is None else np.array(core_distances, float).reshape(space.n)
    return sorted_edges(prim(space, cores))


cdef prim(Space space, const double[::1] cores):
    """The tree's edges come first in `edges`; after them, each other row's lightest edge to the tree."""
    result = new_edges(space.n - 1)
    cdef Edge[::1] edges = result
    cdef Py_ssize_t count = space.n - 1, found, i, row, newest = 0
    cdef Edge edge
    for i in range(count):
        edges[i] = Edge(INFINITY, i + 1, 0)
    for found in range(count):
        for i in range(found, count):
            row = edges[i].row
            edge = Edge(max(space.distance(row, newest), cores[row], cores[newest]), row, newest)
            if precedes(edge, edges[i]):
                edges[i] = edge
            if precedes(edges[i], edges[found]):
                edges[found], edges[i] = edges[i], edges[found]
        newest = edges[found].row
        PyErr_CheckSignals()
    return result
