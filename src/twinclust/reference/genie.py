"""Genie (Gagolewski, Bartoszuk and Cena 2016): single linkage that keeps the clusters' sizes fairly even."""

from collections import Counter
from collections.abc import Collection
from itertools import pairwise
from math import inf, isnan
from typing import Any

from twinclust.contract import inputs
from twinclust.contract.inputs import Rows
from twinclust.contract.linkage import Edge, as_gini_threshold
from twinclust.contract.metrics import MetricLike
from twinclust.reference.dendrogram import linkage_matrix
from twinclust.reference.metrics import Space
from twinclust.reference.spanning_tree import spanning_tree


def genie(points: Any, gini_threshold: float = 0.3, metric: MetricLike = "euclidean") -> Rows:
    """The merges, as a linkage matrix for `cut_tree`. A later merge may be lower than an earlier one.

    >>> [merge[2] for merge in genie([[0], [1], [3], [6], [10], [30]], gini_threshold=0.1)]
    [1.0, 2.0, 3.0, 4.0, 20.0]
    """
    gini_threshold, space = as_gini_threshold(gini_threshold), Space(points, metric)
    edges = spanning_tree(space) if space.metric.is_precomputed else tree_by_value(points, metric)
    return linkage_matrix(merge_order(edges, gini_threshold), rising=False)


def tree_by_value(points: Any, metric: MetricLike) -> list[Edge]:
    """A minimum spanning tree, lightest edge first, in which values break ties. Copies join at 0."""
    rows = inputs.as_rows(points, missing=True)
    values = [[inf if isnan(value) else value for value in row] for row in rows]
    order = sorted(range(len(rows)), key=values.__getitem__)
    copies = [(0.0, a, b) for a, b in pairwise(order) if values[a] == values[b]]
    distinct = order[:1] + [b for a, b in pairwise(order) if values[a] != values[b]]
    tree = spanning_tree(Space([rows[row] for row in distinct], metric))
    return copies + [(weight, distinct[a], distinct[b]) for weight, a, b in tree]


def merge_order(edges: list[Edge], gini_threshold: float) -> list[Edge]:
    """Take the lightest edge; but while the sizes are too uneven, the lightest out of a smallest cluster."""
    labels, unused, merges = list(range(len(edges) + 1)), list(edges), []
    while unused:
        sizes = Counter(labels)
        candidates = unused
        if gini_index(sizes.values()) > gini_threshold:
            smallest = min(sizes.values())
            candidates = [(w, a, b) for w, a, b in unused if smallest in (sizes[labels[a]], sizes[labels[b]])]
        _, a, b = edge = candidates[0]
        unused.remove(edge)
        merges.append(edge)
        labels = [labels[a] if label == labels[b] else label for label in labels]
    return merges


def gini_index(sizes: Collection[int]) -> float:
    """Σ |a − b| over the pairs of k sizes, divided by (k − 1) Σ a: 0 if all are equal, near 1 if one has all.

    >>> gini_index([5, 5, 5]), gini_index([1, 1, 8])
    (0.0, 0.7)
    """
    k = len(sizes)
    differences = sum((rank - (k - 1 - rank)) * size for rank, size in enumerate(sorted(sizes)))
    return differences / ((k - 1) * sum(sizes))
