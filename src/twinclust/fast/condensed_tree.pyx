# cython: boundscheck=True
"""HDBSCAN's second half: the twin of reference/condensed_tree.py.

Each step is one pass over the rows or the clusters, so there is nothing to skip, and every sum is in the
reference's order. Indices are checked, because the hierarchy and the tree come from the caller.
"""

from math import fsum

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t

from twinclust.contract import hdbscan as rules
from twinclust.contract import labels as label_rules
from twinclust.contract.hdbscan import CondensedTree, Hierarchy, StableClusters

cdef int32_t ROOT = rules.ROOT, NO_CLUSTER = rules.NO_CLUSTER, NOISE = label_rules.NOISE
cdef double LEAST_HEIGHT = rules.LEAST_HEIGHT
cdef tuple FIELD_TYPES = (np.int32, np.int32, float, float, float, np.int32, float)


cdef class Tree:
    """Typed views of a CondensedTree's fields. The first `count` clusters are in use."""

    cdef int32_t[::1] parents, sizes, last_clusters
    cdef double[::1] births, deaths, stabilities, heights
    cdef int32_t count

    def __init__(self, fields):
        arrays = [np.require(field, kind, ["C", "W"]) for field, kind in zip(fields, FIELD_TYPES)]
        self.parents, self.sizes, self.births, self.deaths, self.stabilities = arrays[:5]
        self.last_clusters, self.heights = arrays[5:]
        self.count = len(self.parents)

    cdef int32_t add_cluster(self, int32_t parent, int32_t size, double height) except -1:
        cdef int32_t cluster = self.count
        self.parents[cluster], self.sizes[cluster] = parent, size
        self.births[cluster] = self.deaths[cluster] = height
        self.count += 1
        return cluster


def condense(hierarchy: Hierarchy, min_cluster_size: int = 5) -> CondensedTree:
    """Undo the merges. Small parts fall out of their cluster, and it splits if two or more are large."""
    rules.check_kind(hierarchy, Hierarchy, "density_hierarchy")
    rules.check_min_cluster_size(min_cluster_size)
    cdef const double[:] heights = np.asarray(hierarchy.heights, float)
    cdef const int32_t[:] components = np.asarray(hierarchy.components, np.int32)
    cdef const int32_t[:] absorbed = np.asarray(hierarchy.parts, np.int32)
    cdef Py_ssize_t n = len(heights) + 1, least = min(int(min_cluster_size), n), stop = n - 1, i
    cdef int32_t[::1] size = np.ones(n, np.int32), parts = np.empty(n, np.int32)
    for i in range(n - 1):
        size[components[i]] += size[absorbed[i]]
    lengths = [2 * n // least] * 5 + [n] * 2  # each leaf has `least` rows, and no child is alone
    fields = [np.zeros(length, kind) for length, kind in zip(lengths, FIELD_TYPES)]
    cdef Tree tree = Tree(fields)
    tree.count, tree.heights[0] = 0, INFINITY
    tree.add_cluster(NO_CLUSTER, n, INFINITY)
    cdef Py_ssize_t count
    cdef double height
    cdef int32_t a, b
    cdef bint has_fallen_out
    while stop:
        height, a, count = heights[stop - 1], components[stop - 1], 0
        has_fallen_out = size[a] < least
        while stop and heights[stop - 1] == height and components[stop - 1] == a:
            stop -= 1
            parts[count] = b = absorbed[stop]
            count += 1
            size[a] -= size[b]
            tree.last_clusters[b] = tree.last_clusters[a]
            tree.heights[b] = tree.heights[a] if has_fallen_out else height
        if not has_fallen_out:
            parts[count], tree.heights[a] = a, height
            split(tree, parts, count + 1, size, least, height)
    return CondensedTree(*[field[:tree.count].copy() for field in fields[:5]], *fields[5:])


cdef inline int split(
    Tree tree, int32_t[::1] parts, Py_ssize_t count, int32_t[::1] size, Py_ssize_t least, double height
) except -1:
    """A cluster comes apart at this height, into the first `count` parts."""
    cdef int32_t cluster = tree.last_clusters[parts[0]]
    cdef Py_ssize_t large = 0, total = 0, in_small = 0, i
    for i in range(count):
        total += size[parts[i]]
        if size[parts[i]] >= least:
            large += 1
        else:
            in_small += size[parts[i]]
    cdef Py_ssize_t leaving = in_small if large == 1 else total
    tree.stabilities[cluster] += leaving * (density(height) - density(tree.births[cluster]))
    tree.deaths[cluster] = height or tree.deaths[cluster] / 2
    if large > 1:
        for i in range(count):
            if size[parts[i]] >= least:
                tree.last_clusters[parts[i]] = tree.add_cluster(cluster, size[parts[i]], height)
    return 0


cdef inline double density(double height) noexcept:
    """The paper's λ."""
    return 1 / max(height, LEAST_HEIGHT)


def stable_clusters(
    tree: CondensedTree,
    method: str = "eom",
    epsilon: float = 0.0,
    max_cluster_size: int | None = None,
    allow_single_cluster: bool = False,
) -> StableClusters:
    """Select clusters by excess of mass ("eom") or as leaves, and number them by their lowest rows."""
    rules.check_kind(tree, CondensedTree, "condense")
    rules.check_selection(method, epsilon, max_cluster_size, allow_single_cluster)
    cdef Tree typed = Tree(tree)
    cdef double least_birth = epsilon
    cdef bint may_be_single = allow_single_cluster
    cdef uint8_t[::1] is_chosen = (
        excess_of_mass(typed, max_cluster_size or INFINITY) if method == "eom" else leaves(typed)
    )
    is_chosen[ROOT] &= may_be_single
    cdef int32_t cluster, parent
    for cluster in reversed(range(1, typed.count)):
        parent = typed.parents[cluster]
        if is_chosen[cluster] and typed.births[cluster] < least_birth and (parent != ROOT or may_be_single):
            is_chosen[parent] = True
    return label_rows(typed, highest_chosen(typed, is_chosen), least_birth)


cdef label_rows(Tree tree, const int32_t[::1] owners, double epsilon):
    cdef Py_ssize_t n = len(tree.heights), row, count = 0
    cdef int32_t[::1] labels = np.full(n, NOISE, np.int32), numbers = np.full(tree.count, NOISE, np.int32)
    cdef int32_t[::1] selected = np.empty(tree.count, np.int32)
    cdef double[::1] probabilities = np.zeros(n)
    cdef int32_t owner
    for row in range(n):
        owner = owners[tree.last_clusters[row]]
        if owner == NO_CLUSTER or (owner == ROOT and tree.heights[row] > (epsilon or tree.deaths[ROOT])):
            continue
        if numbers[owner] == NOISE:
            numbers[owner], selected[count] = count, owner
            count += 1
        labels[row], probabilities[row] = numbers[owner], strength(tree.heights[row], tree.deaths[owner])
    return StableClusters(labels.base, probabilities.base, glosh(tree), selected.base[:count].copy())


cdef excess_of_mass(Tree tree, double max_cluster_size):
    """Whether each cluster is as stable as the best choice among its descendants."""
    cdef uint8_t[::1] is_chosen = np.empty(tree.count, np.uint8)
    cdef double[::1] best = np.empty(tree.count), below = np.zeros(tree.count)
    cdef Py_ssize_t stop = tree.count, cluster  # siblings are neighbours, and these end before `stop`
    for cluster in reversed(range(tree.count)):
        is_chosen[cluster] = (
            tree.stabilities[cluster] >= below[cluster] and tree.sizes[cluster] <= max_cluster_size
        )
        best[cluster] = tree.stabilities[cluster] if is_chosen[cluster] else below[cluster]
        if cluster != ROOT and tree.parents[cluster - 1] != tree.parents[cluster]:
            below[tree.parents[cluster]] = (  # one addition rounds once, as fsum does
                best[cluster] + best[cluster + 1] if stop - cluster == 2 else fsum(best.base[cluster:stop])
            )
            stop = cluster
    return is_chosen


cdef leaves(Tree tree):
    return np.bincount(tree.parents.base[1:], minlength=tree.count) == 0


cdef highest_chosen(Tree tree, const uint8_t[::1] is_chosen):
    """For each cluster, the first that is chosen on the way down to it from the root, or −1."""
    cdef int32_t[::1] owners = np.empty(tree.count, np.int32)
    cdef int32_t cluster, above
    for cluster in range(tree.count):
        above = NO_CLUSTER if cluster == ROOT else owners[tree.parents[cluster]]
        owners[cluster] = cluster if above == NO_CLUSTER and is_chosen[cluster] else above
    return owners


cdef inline double strength(double height, double death) noexcept:
    """A row's λ over the greatest in its cluster."""
    return death / height if height > death else 1.0


cdef glosh(Tree tree):
    """How much less dense each row is than the densest part of the cluster that it falls out of."""
    cdef double[::1] densest = np.array(tree.deaths), scores = np.empty(len(tree.heights))
    cdef Py_ssize_t cluster, row
    for cluster in reversed(range(1, tree.count)):
        densest[tree.parents[cluster]] = min(densest[tree.parents[cluster]], densest[cluster])
    for row in range(len(scores)):
        scores[row] = 1 - strength(tree.heights[row], densest[tree.last_clusters[row]])
    return scores.base
