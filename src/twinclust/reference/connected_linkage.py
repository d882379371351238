"""Agglomerative clustering along a graph: only clusters that an edge joins may merge.

So every cluster is a connected piece of the graph, such as a contiguous region of a map.
"""

from math import inf, sqrt
from typing import Any

from twinclust.contract import linkage as rules
from twinclust.contract.inputs import Rows
from twinclust.contract.linkage import Edge
from twinclust.contract.metrics import MetricLike
from twinclust.reference.dendrogram import linkage_matrix
from twinclust.reference.linkage import Centroids, lance_williams, pair, space_of
from twinclust.reference.metrics import Space


def connected_linkage(
    points: Any, edges: Any, method: str = "ward", metric: MetricLike | None = None
) -> Rows:
    """The linkage matrix of merges along the edges, which are pairs of rows and must connect them all.

    Rows 0 and 2 are the closest, but no edge joins them:

    >>> connected_linkage([[0], [5], [1]], [(0, 1), (1, 2)], "average")
    [[1.0, 2.0, 4.0, 2.0], [0.0, 3.0, 5.0, 3.0]]
    """
    space = space_of(points, metric, method)
    rules.check_has_rows(method, space.metric)
    graph = [(space.distance(a, b), a, b) for a, b in rules.as_edges(edges, space.n)]
    for distance, a, b in graph:
        if distance == inf:
            raise rules.too_far_apart(a, b)
    merges = kruskal(space.n, graph) if method == "single" else agglomerate(space, graph, method)
    rules.check_connected(space.n, len(merges))
    return linkage_matrix(merges, rising=method not in rules.CENTRE_METHODS)


def kruskal(n: int, graph: list[Edge]) -> list[Edge]:
    """The graph's minimum spanning tree: each edge, shortest first, that joins two different clusters."""
    cluster_of, merges = list(range(n)), []
    for distance, a, b in sorted(graph):
        if cluster_of[a] != cluster_of[b]:
            merges.append((distance, a, b))
            cluster_of = [cluster_of[a] if each == cluster_of[b] else each for each in cluster_of]
    return merges


def agglomerate(space: Space, graph: list[Edge], method: str) -> list[Edge]:
    """Merge the closest two neighbours. Their union is a neighbour of every cluster that either one was."""
    sizes = dict.fromkeys(range(space.n), 1)
    centroids = Centroids(space.points, sizes, method) if method in rules.CENTRE_METHODS else None
    between = {(a, b): centroids.dissimilarity(a, b) if centroids else distance for distance, a, b in graph}
    merges = []
    while between:
        a, b = min(between, key=lambda ends: (between[ends], ends))
        ab, na, nb = between.pop((a, b)), sizes[a], sizes[b]
        merges.append((sqrt(ab) if centroids else ab, a, b))
        if centroids:
            centroids.merge(a, b)
        sizes[a] += sizes.pop(b)
        for c in sizes.keys() - {a}:
            old = [between.pop(ends) for ends in (pair(a, c), pair(b, c)) if ends in between]
            if old and centroids:
                between[pair(a, c)] = centroids.dissimilarity(a, c)
            elif len(old) == 2:
                between[pair(a, c)] = lance_williams(method, ab, old[0], old[1], na, nb, sizes[c])
            elif old:
                between[pair(a, c)] = old[0]
    return merges
