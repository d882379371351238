"""Writing and cutting a linkage matrix: the twin of reference/dendrogram.py.

Beyond the reference: a union-find knows each row's cluster, so a merge takes no pass over the rows. There is
no arithmetic here that could round.
"""

from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, floor
from libc.stdint cimport int32_t, int64_t, uint32_t

from twinclust.fast.engine.data.dense_rows cimport as_numbers
from twinclust.fast.engine.graph.edges cimport Pair
from twinclust.fast.engine.graph.union_find cimport find_root, separate
from twinclust.fast.engine.runtime.arena cimport data_ptr

from twinclust.contract import linkage as rules
from twinclust.contract.metrics import BYTES_IN_ARRAY


cdef struct Cluster:
    uint32_t number, size


cdef linkage_matrix(merges, bint rising=True):
    """Number the clusters that the merges join. With `rising`, no height is below the one before."""
    cdef Py_ssize_t n = len(merges) + 1, step
    matrix, scratch = np.empty((n - 1, 4)), np.empty(3 * n, np.int32)
    cdef const Pair* merge = <Pair*>data_ptr(merges)
    cdef double* line = <double*>data_ptr(matrix)
    cdef int32_t* parents = <int32_t*>data_ptr(scratch)
    cdef Cluster* cluster_of = <Cluster*>(parents + n)
    cdef double height = 0
    cdef int32_t a, b
    separate(parents, n)
    for step in range(n):
        cluster_of[step] = Cluster(step, 1)
    for step in range(n - 1):
        if merge[step].gap == INFINITY:
            raise rules.too_far_apart(merge[step].own, merge[step].other)
        height = max(merge[step].gap, height) if rising else merge[step].gap
        a, b = find_root(parents, merge[step].own), find_root(parents, merge[step].other)
        if cluster_of[a].size < cluster_of[b].size:  # the larger keeps its root, so paths stay short
            a, b = b, a
        line[0] = min(cluster_of[a].number, cluster_of[b].number)
        line[1] = max(cluster_of[a].number, cluster_of[b].number)
        cluster_of[a], parents[b] = Cluster(n + step, cluster_of[a].size + cluster_of[b].size), a
        line[2], line[3] = height, cluster_of[a].size
        line += 4
    return matrix


cdef as_merges(Z):
    """A checked copy of a linkage matrix. The contract names any fault."""
    array = as_numbers(Z)
    if array is None or array.ndim != 2 or array.shape[1] != 4:
        array = np.array([(*merge, 0) for merge in rules.as_merges(Z)]).reshape(-1, 4)
    array = np.array(array, np.float64, order="C")
    cdef Py_ssize_t n = len(array) + 1, step, side
    used = bytearray(2 * n)
    cdef char* is_used = used
    cdef const double* merges = <double*>data_ptr(array)
    cdef double cluster
    cdef bint sound = True
    for step in range(n - 1):
        for side in range(2):
            cluster = merges[4 * step + side]
            if 0 <= cluster < n + step and cluster == floor(cluster) and not is_used[<Py_ssize_t>cluster]:
                is_used[<Py_ssize_t>cluster] = True
            else:
                sound = False
        sound &= 0 <= merges[4 * step + 2] < INFINITY
    if not sound:
        rules.as_merges(array)
    return array


def cut_tree(Z: Any, n_clusters: Any = None, height: Any = None) -> np.ndarray:
    """Each row's cluster, in a column for each cut. A cut stops at the first merge of `height` or more."""
    merges = as_merges(Z)
    cdef Py_ssize_t n = len(merges) + 1, column
    cuts = rules.as_cuts(n, n_clusters, height, BYTES_IN_ARRAY)
    if height is None:
        steps = [n - cut for cut in cuts]
    else:
        steps = np.searchsorted(np.maximum.accumulate(merges[:, 2]), cuts)
    columns, scratch = np.empty((len(cuts), n), np.int64), np.empty(4 * n, np.int64)
    for column in range(len(cuts)):
        labels_after(
            <double*>data_ptr(merges), n, steps[column], <int64_t*>data_ptr(columns) + column * n,
            <int64_t*>data_ptr(scratch),
        )
        PyErr_CheckSignals()
    return columns.T


cdef void labels_after(const double* merges, Py_ssize_t n, Py_ssize_t steps, int64_t* labels,
                       int64_t* scratch) noexcept nogil:
    """The clusters that the first merges leave, numbered in the order of their lowest rows."""
    cdef int64_t* top = scratch
    cdef int64_t* numbers = scratch + 2 * n
    cdef Py_ssize_t cluster, step, row, count = 0
    for cluster in range(n + steps):
        top[cluster], numbers[cluster] = cluster, -1
    for step in reversed(range(steps)):
        top[<Py_ssize_t>merges[4 * step]] = top[<Py_ssize_t>merges[4 * step + 1]] = top[n + step]
    for row in range(n):
        if numbers[top[row]] < 0:
            numbers[top[row]], count = count, count + 1
        labels[row] = numbers[top[row]]
