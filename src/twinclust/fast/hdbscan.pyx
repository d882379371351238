"""HDBSCAN: the twin of reference/hdbscan.py.

The neighbour index finds the core distances, and the engine a minimum spanning tree. That may not be the
reference's tree, but every one has the same components at each height, and only those are kept.
"""

from typing import Any

import numpy as np

from libc.stdint cimport int32_t

from twinclust.fast.engine.graph.edges cimport Edge, sorted_edges
from twinclust.fast.engine.graph.union_find cimport find_root
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor

from twinclust.contract import hdbscan as rules
from twinclust.contract.hdbscan import Hierarchy, StableClusters
from twinclust.contract.metrics import MetricLike
from twinclust.fast.accel.density.hdbscan import reachability_tree
from twinclust.fast.condensed_tree import condense, stable_clusters
from twinclust.fast.engine.spatial.index import NeighbourIndex
from twinclust.fast.spanning_tree import spanning_tree


def hdbscan(
    points: Any, min_cluster_size: int = 5, min_samples: int | None = None, metric: MetricLike = "euclidean"
) -> StableClusters:
    """Build the hierarchy, condense it, and select its most stable clusters."""
    rules.check_min_cluster_size(min_cluster_size)
    hierarchy = density_hierarchy(points, min_cluster_size if min_samples is None else min_samples, metric)
    return stable_clusters(condense(hierarchy, min_cluster_size))


def density_hierarchy(
    points: Any, min_samples: int = 5, metric: MetricLike = "euclidean", alpha: float = 1.0
) -> Hierarchy:
    """Single linkage on the mutual reachability of two rows: max(core a, core b, distance / alpha)."""
    cdef Space space = Space(points, metric)
    rules.check_smoothing(min_samples, alpha, space.n)
    if min_samples == 1:
        edges = spanning_tree(space, np.zeros(space.n))
    elif (index := NeighbourIndex(Executor(space.work), space)).is_plain:
        edges = spanning_tree(space, index.nearest(min_samples - 1, 1).distances * float(alpha))
    else:
        edges = reachability_tree(space, index, min_samples - 1, alpha)
    edges["weight"] /= float(alpha)
    name_components(edges)
    merges = sorted_edges(edges)
    return Hierarchy(merges["weight"], merges["row"], merges["partner"])


cdef name_components(Edge[::1] edges):
    """Rewrite each edge as a merge: the lowest row of the new component, and of the one that it absorbs."""
    cdef int32_t[::1] parents = np.arange(len(edges) + 1, dtype=np.int32)
    cdef Py_ssize_t first_tied = 0, i, tied
    cdef int32_t a, b
    for i in range(len(edges)):
        a, b = find_root(&parents[0], edges[i].row), find_root(&parents[0], edges[i].partner)
        edges[i].partner = max(a, b)
        parents[max(a, b)] = min(a, b)
        if i + 1 == len(edges) or edges[i + 1].weight != edges[i].weight:
            for tied in range(first_tied, i + 1):
                edges[tied].row = find_root(&parents[0], edges[tied].partner)
            first_tied = i + 1
