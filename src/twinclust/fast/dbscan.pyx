"""DBSCAN: the twin of reference/dbscan.py.

The plain loops below run on tiny inputs, and under `settings(simd=False)`. Otherwise accel/density/dbscan.py
asks a `NeighbourIndex`. That skips only the pairs that are proved to be beyond `eps` or to change nothing,
measures the others with the reference's arithmetic, and adds weights exactly. So no label can change.
"""

from math import fsum
from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, int64_t, uint8_t

from twinclust.fast.engine.data.dense_rows cimport Weights, as_numbers
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor

from twinclust.contract.neighbours import LARGEST_LABEL, DenseClusters, as_core_labels, as_eps, as_min_samples
from twinclust.fast.accel.density.dbscan import dbscan_by_components
from twinclust.fast.engine.spatial.index import NeighbourIndex
from twinclust.fast.sparse_space import sparse_space

cdef int32_t NOISE = -1


def dbscan(
    points: Any, eps: float, min_samples: int = 5, weights: Any = None, metric: str = "euclidean"
) -> DenseClusters:
    """Find the rows that have `min_samples` rows within `eps`, and grow clusters from them."""
    eps, min_samples = as_eps(eps), as_min_samples(min_samples)
    if sparse := sparse_space(points, metric):
        weights = Weights(weights, sparse.n).array
        return dbscan_on_graph(sparse.radius_graph(eps), min_samples, weights)
    cdef Space rows = Space(points, metric)
    weights = Weights(weights, rows.n).array
    index = NeighbourIndex(Executor(rows.work), rows)
    if not index.is_plain:
        return dbscan_by_components(index, eps, min_samples, weights)
    is_core = np.array([weight_within(rows, i, eps, weights) >= min_samples for i in range(rows.n)])
    return DenseClusters(grow_clusters(rows, is_core, eps), is_core)


cdef weight_within(Space rows, Py_ssize_t i, double eps, weights):
    near = neighbours(rows, i, eps)
    return len(near) if weights is None else fsum(weights[near])


cdef list neighbours(Space space, Py_ssize_t i, double eps):
    """The points within `eps` of query i. A point is its own neighbour."""
    cdef Py_ssize_t j
    PyErr_CheckSignals()
    return [j for j in range(space.n) if space.distance(i, j) <= eps]


cdef grow_clusters(Space rows, const uint8_t[::1] is_core, double eps):
    """A core row draws in its neighbours, and those that are core rows draw in theirs."""
    result = np.full(rows.n, NOISE, np.int32)
    cdef int32_t[::1] labels = result
    cdef int32_t cluster = 0
    cdef Py_ssize_t seed, i, j
    for seed in range(rows.n):
        if is_core[seed] and labels[seed] == NOISE:
            labels[seed], frontier = cluster, [seed]
            while frontier:
                i = frontier.pop()
                for j in range(rows.n):
                    if labels[j] == NOISE and rows.distance(i, j) <= eps:
                        labels[j] = cluster
                        if is_core[j]:
                            frontier.append(j)
                PyErr_CheckSignals()
            cluster += 1
    return result


cdef dbscan_on_graph(graph, min_samples, weights):
    """The same steps for sparse input, from the list of each row's neighbours, which leaves out the row."""
    cdef const int64_t[::1] near = graph.indices, starts = graph.starts
    cdef Py_ssize_t seed, i, edge, n = len(starts) - 1
    if weights is None:
        totals = np.diff(graph.starts) + 1
    else:
        theirs = weights[graph.indices]
        totals = np.array([fsum([weights[i], *theirs[starts[i] : starts[i + 1]].tolist()]) for i in range(n)])
    result = DenseClusters(np.full(n, NOISE, np.int32), totals >= min_samples)
    cdef int32_t[::1] labels = result.labels
    cdef const uint8_t[::1] is_core = result.is_core
    cdef int32_t cluster = 0
    for seed in range(n):
        if is_core[seed] and labels[seed] == NOISE:
            labels[seed], frontier = cluster, [seed]
            while frontier:
                i = frontier.pop()
                for edge in range(starts[i], starts[i + 1]):
                    if labels[near[edge]] == NOISE:
                        labels[near[edge]] = cluster
                        if is_core[near[edge]]:
                            frontier.append(near[edge])
            cluster += 1
    return result


def dbscan_predict(
    cores: Any, labels: Any, queries: Any, eps: float, metric: str = "euclidean"
) -> np.ndarray:
    """Place new rows as border rows are: in the lowest cluster that has a core row within `eps`."""
    eps = as_eps(eps)
    if sparse := sparse_space(cores, metric, queries):
        return least_labels(core_labels(labels, sparse.n), sparse.radius_graph(eps))
    cdef Space space = Space(cores, metric, queries)
    labels = core_labels(labels, space.n)
    index = NeighbourIndex(Executor(space.work), space)
    if not index.is_plain:
        return index.least_label_within(eps, labels)
    cdef const int32_t[::1] label = labels
    cdef Py_ssize_t i, j
    placed = np.empty(space.n_queries, np.int32)
    for i in range(space.n_queries):
        placed[i] = min([label[j] for j in neighbours(space, i, eps)], default=NOISE)
    return placed


cdef least_labels(labels, graph):
    """The least label among each query's neighbours."""
    placed = np.full(len(graph.starts) - 1, NOISE, np.int32)
    reached = np.flatnonzero(np.diff(graph.starts))
    placed[reached] = np.minimum.reduceat(labels[graph.indices], graph.starts[reached])
    return placed


cdef core_labels(labels, Py_ssize_t count):
    """`as_core_labels` as an int32 array. The contract sees only what is odd or wrong."""
    array = as_numbers(labels) if isinstance(labels, np.ndarray) else None
    is_well_formed = array is not None and array.shape == (count,) and array.dtype.kind in "iu"
    if not (is_well_formed and array.min() >= 0 and int(array.max()) <= LARGEST_LABEL):
        array = as_core_labels(labels, count)
    return np.require(array, np.int32, ["C", "A"])
