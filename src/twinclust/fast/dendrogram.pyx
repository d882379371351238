"""Writing and cutting a linkage matrix: the twin of reference/dendrogram.py.

A union-find knows each row's cluster, so a merge takes no pass over the rows. Nothing here could round.
"""

from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, floor
from libc.stdint cimport int32_t, int64_t

from twinclust.fast.engine.data.dense_rows cimport as_numbers
from twinclust.fast.engine.graph.edges cimport Edge
from twinclust.fast.engine.graph.union_find cimport find_root

from twinclust.contract import linkage as rules
from twinclust.contract.metrics import BYTES_IN_ARRAY


cdef linkage_matrix(const Edge[::1] merges, bint rising=True):
    """Number the clusters that the merges join. With `rising`, no height is below the one before."""
    cdef Py_ssize_t n = len(merges) + 1, step
    result = np.empty((n - 1, 4))
    cdef double[:, ::1] matrix = result
    cdef int32_t[::1] parents = np.arange(n, dtype=np.int32), sizes = np.ones(n, np.int32)
    cdef int64_t[::1] cluster_of = np.arange(n, dtype=np.int64)  # each root
    cdef double height = 0
    cdef int32_t a, b
    for step in range(n - 1):
        if merges[step].weight == INFINITY:
            raise rules.too_far_apart(merges[step].row, merges[step].partner)
        height = max(merges[step].weight, height) if rising else merges[step].weight
        a, b = find_root(&parents[0], merges[step].row), find_root(&parents[0], merges[step].partner)
        if sizes[a] < sizes[b]:  # the larger keeps its root, so paths stay short
            a, b = b, a
        matrix[step, 0] = min(cluster_of[a], cluster_of[b])
        matrix[step, 1] = max(cluster_of[a], cluster_of[b])
        parents[b], cluster_of[a] = a, n + step
        sizes[a] += sizes[b]
        matrix[step, 2], matrix[step, 3] = height, sizes[a]
    return result


cdef as_merges(Z):
    """A checked copy of a linkage matrix. The contract names any fault."""
    array = as_numbers(Z)
    if array is None or array.ndim != 2 or array.shape[1] != 4:
        array = np.array([(*merge, 0) for merge in rules.as_merges(Z)]).reshape(-1, 4)
    array = np.array(array, np.float64, order="C")
    cdef const double[:, ::1] merges = array
    cdef Py_ssize_t n = len(array) + 1, step, side
    cdef unsigned char[::1] is_used = bytearray(2 * n)
    cdef double cluster
    for step in range(n - 1):
        for side in range(2):
            cluster = merges[step, side]
            if not (0 <= cluster < n + step and cluster == floor(cluster)):
                rules.as_merges(array)
            if is_used[<Py_ssize_t>cluster] or not 0 <= merges[step, 2] < INFINITY:
                rules.as_merges(array)
            is_used[<Py_ssize_t>cluster] = True
    return array


def cut_tree(Z: Any, n_clusters: Any = None, height: Any = None) -> np.ndarray:
    """Each row's cluster, in a column for each cut. A cut stops at the first merge of `height` or more."""
    merges = as_merges(Z)
    cdef Py_ssize_t n = len(merges) + 1
    cuts = rules.as_cuts(n, n_clusters, height, BYTES_IN_ARRAY)
    if height is None:
        steps = [n - cut for cut in cuts]
    else:
        steps = np.searchsorted(np.maximum.accumulate(merges[:, 2]), cuts)
    columns = np.empty((len(cuts), n), np.int64)
    for labels, count in zip(columns, steps):
        labels_after(merges, count, labels)
        PyErr_CheckSignals()
    return columns.T


cdef labels_after(const double[:, ::1] merges, Py_ssize_t steps, int64_t[::1] labels):
    """The clusters that the first merges leave, numbered in the order of their lowest rows."""
    cdef Py_ssize_t n = len(labels), step, row, count = 0
    cdef int64_t[::1] top = np.arange(n + steps, dtype=np.int64), numbers = np.full(n + steps, -1, np.int64)
    for step in reversed(range(steps)):
        top[<Py_ssize_t>merges[step, 0]] = top[<Py_ssize_t>merges[step, 1]] = top[n + step]
    for row in range(n):
        if numbers[top[row]] < 0:
            numbers[top[row]] = count
            count += 1
        labels[row] = numbers[top[row]]
