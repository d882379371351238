"""Agglomerative clustering: merge the two closest clusters until one is left."""

from typing import Any

from twinclust.contract import linkage as rules
from twinclust.contract.inputs import Rows
from twinclust.contract.linkage import Merge
from twinclust.reference.dendrogram import linkage_matrix
from twinclust.reference.lance_williams import Centroids, Clusters, pair, space_of
from twinclust.reference.metrics import Space


def linkage(points: Any, method: str = "single", metric: str | None = None) -> Rows:
    """SciPy's linkage matrix: a row for each merge, with its two clusters, its height and its size.

    >>> linkage([[0], [1], [5]], "average")
    [[0.0, 1.0, 1.0, 2.0], [2.0, 3.0, 4.5, 3.0]]
    """
    space = space_of(points, metric, method)
    if method == "single":
        merges = sorted(spanning_tree(space))
    else:
        rules.check_matrix_fits(method, space.n, rules.BYTES_IN_DICT)
        has_centres = rules.keeps_centres(method, space.metric.name, space.n, len(space.queries[0]))
        merges = merge_closest(Centroids(space, method) if has_centres else Clusters(space, method))
    return linkage_matrix(merges, rising=method not in rules.INVERTING_METHODS)


def merge_closest(clusters: Clusters) -> list[Merge]:
    merges = []
    while clusters.gaps:
        a, b = min(clusters.gaps, key=clusters.gaps.__getitem__)
        merges.append((clusters.height(a, b), a, b))
        clusters.merge(a, b)
    return merges


def spanning_tree(space: Space) -> list[Merge]:
    """Prim's algorithm. Single linkage merges along the edges of this tree, the shortest first."""
    edges = []
    # The shortest edge to the tree from each row outside it.
    shortest = {row: (space.distance(0, row), 0, row) for row in range(1, space.n)}
    while shortest:
        newest = min(shortest, key=shortest.__getitem__)
        edges.append(shortest.pop(newest))
        for row, edge in shortest.items():
            shortest[row] = min(edge, (space.distance(row, newest), *pair(row, newest)))
    return edges
