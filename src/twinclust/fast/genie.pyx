"""Genie: the twin of reference/genie.py.

The engine finds the spanning tree. The Gini index is kept up to date in whole numbers, so it cannot drift,
and the search for a smallest cluster's edge goes on from where it stopped.
"""

cimport cython

from typing import Any

import numpy as np

from libc.stdint cimport int32_t, int64_t

from twinclust.fast.dendrogram cimport linkage_matrix
from twinclust.fast.engine.data.dense_rows cimport as_table
from twinclust.fast.engine.graph.edges cimport Edge, new_edges
from twinclust.fast.engine.graph.union_find cimport find_root
from twinclust.fast.engine.metric.space cimport Space

from twinclust.contract.linkage import as_gini_threshold
from twinclust.contract.metrics import MetricLike
from twinclust.fast.spanning_tree import spanning_tree


def genie(points: Any, gini_threshold: float = 0.3, metric: MetricLike = "euclidean") -> np.ndarray:
    """The merges, as a linkage matrix for `cut_tree`. A later merge may be lower than an earlier one."""
    gini_threshold = as_gini_threshold(gini_threshold)
    cdef Space space = Space(points, metric)
    edges = spanning_tree(space) if space.is_precomputed else tree_by_value(points, metric)
    return linkage_matrix(merge_order(edges, gini_threshold), False)


cdef tree_by_value(points, metric):
    """A minimum spanning tree, lightest edge first, in which values break ties. Copies join at 0."""
    rows = as_table(points, "points", True).array
    order, copies = order_by_value(rows)
    distinct = np.delete(order, copies)
    tree, edges = spanning_tree(Space(rows.take(distinct, axis=0), metric)), new_edges(len(rows) - 1)
    edges["weight"] = np.append(np.zeros(len(copies)), tree["weight"])
    edges["row"] = np.append(order[copies - 1], distinct[tree["row"]])
    edges["partner"] = np.append(order[copies], distinct[tree["partner"]])
    return edges


cdef tuple order_by_value(rows):
    """The rows as words are ordered, with NaN last; and the places there that repeat the one before."""
    order = rows[:, 0].argsort()
    first = rows[order, 0]
    ties_next = ~(first[: len(first) - 1] < first[1:])
    places = np.flatnonzero(np.append(ties_next, False) | np.append(False, ties_next))
    if not len(places):  # only rows that tie in the first column need the others
        return order, places
    tied = np.sort(order[places])
    values = np.fmin(rows.take(tied, axis=0), np.inf)
    by_value = np.lexsort(values.T[::-1])
    order[places], values = tied[by_value], values.take(by_value, axis=0)
    return order, places[1:][(values[1:] == values[: len(values) - 1]).all(axis=1)]


cdef merge_order(const Edge[::1] edges, double gini_threshold):
    """Take the lightest edge; but while the sizes are too uneven, the lightest out of a smallest cluster."""
    cdef Py_ssize_t n = len(edges) + 1, head = n - 1, step, smallest = 0, before, passed = head
    result = new_edges(n - 1)
    cdef Edge[::1] merges = result
    cdef int32_t[::1] parents = np.arange(n, dtype=np.int32), size = np.ones(n, np.int32)
    cdef int32_t[::1] next_unused = np.roll(parents, -1)  # a linked list of edges, which starts after `head`
    cdef Sizes sizes = Sizes(n)
    cdef int32_t a, b
    cdef bint is_uneven
    for step in range(n - 1):
        if sizes.smallest() != smallest:
            # Clusters only grow, so an edge that was passed over stays useless until the smallest size rises.
            smallest, passed = sizes.smallest(), head
        is_uneven = sizes.gini_index() > gini_threshold
        before = passed if is_uneven else head
        while True:
            merges[step] = edges[next_unused[before]]
            a, b = find_root(&parents[0], merges[step].row), find_root(&parents[0], merges[step].partner)
            if not is_uneven or min(size[a], size[b]) == smallest:
                break
            passed = before = next_unused[before]
        if passed == next_unused[before]:
            passed = before
        next_unused[before] = next_unused[next_unused[before]]
        sizes.merge(size[a], size[b])
        if size[a] < size[b]:  # the larger keeps its root, so paths stay short
            a, b = b, a
        parents[b] = a
        size[a] += size[b]
    return result


@cython.final
cdef class Sizes:
    """The clusters' sizes, as a rising linked list. At most √(2n) of them differ, and mostly few."""

    cdef int32_t[::1] counts, next_size  # by size; the list starts after 0
    cdef int64_t clusters, rows
    cdef int64_t minima  # Σ min(a, b) over the pairs of clusters

    def __init__(self, int64_t n):
        self.counts, self.next_size = np.zeros((2, n + 1), np.int32)
        self.counts[1], self.next_size[0], self.next_size[1] = n, 1, n + 1
        self.clusters, self.rows, self.minima = n, n, n * (n - 1) // 2

    cdef inline int64_t smallest(self) noexcept:
        return self.next_size[0]

    cdef inline double gini_index(self) noexcept:
        """|a − b| is a + b − 2 min(a, b), and Σ (a + b) over the pairs is the divisor itself."""
        cdef int64_t divisor = (self.clusters - 1) * self.rows
        return <double>(divisor - 2 * self.minima) / divisor

    cdef inline void merge(self, int64_t a, int64_t b) noexcept:
        """A cluster of a + b rows or more adds a + b to the minima, after the merge as before it."""
        cdef int64_t before = 0, size = self.smallest()
        self.counts[a] -= 1
        self.counts[b] -= 1
        self.minima -= min(a, b)
        while size < a + b:
            self.minima += self.counts[size] * (size - min(size, a) - min(size, b))
            if self.counts[size]:
                self.next_size[before], before = size, size
            size = self.next_size[size]
        if size > a + b:
            self.next_size[a + b] = size
        self.next_size[before] = a + b
        self.counts[a + b] += 1
        self.clusters -= 1
