"""A hierarchy as SciPy's linkage matrix: writing one, and cutting one into clusters.

Of n rows, each is a cluster with the row's number. Merge number i makes cluster n + i.
"""

from math import inf
from typing import Any

from twinclust.contract import linkage as rules
from twinclust.contract.inputs import Rows
from twinclust.contract.linkage import Edge
from twinclust.contract.metrics import BYTES_IN_LIST


def linkage_matrix(merges: list[Edge], rising: bool = True) -> Rows:
    """Number the clusters that the merges join. With `rising`, no height is below the one before."""
    n = len(merges) + 1
    cluster_of = list(range(n))
    matrix: Rows = []
    for height, row, other in merges:
        if height == inf:
            raise rules.too_far_apart(row, other)
        if rising and matrix:
            height = max(height, matrix[-1][2])
        a, b = sorted((cluster_of[row], cluster_of[other]))
        new = n + len(matrix)
        cluster_of = [new if cluster in (a, b) else cluster for cluster in cluster_of]
        matrix.append([float(a), float(b), height, float(cluster_of.count(new))])
    return matrix


def cut_tree(Z: Any, n_clusters: Any = None, height: Any = None) -> list[list[int]]:
    """Each row's cluster, in a column for each cut. A cut stops at the first merge of `height` or more.

    >>> cut_tree([[0, 1, 1.0, 2], [2, 3, 4.5, 3]], n_clusters=[2, 3])
    [[0, 0], [0, 1], [1, 2]]
    """
    merges = rules.as_merges(Z)
    n = len(merges) + 1
    columns = []
    for cut in rules.as_cuts(n, n_clusters, height, BYTES_IN_LIST):
        if height is None:
            steps = n - cut
        else:
            steps = next((step for step, merge in enumerate(merges) if merge[2] >= cut), n - 1)
        columns.append(labels_after(merges, steps))
    return [[labels[row] for labels in columns] for row in range(n)]


def labels_after(merges: list[tuple[int, int, float]], steps: int) -> list[int]:
    """The clusters that the first merges leave, numbered in the order of their lowest rows."""
    n = len(merges) + 1
    top = list(range(n + steps))
    for step in reversed(range(steps)):
        a, b, _ = merges[step]
        top[a] = top[b] = top[n + step]
    numbers: dict[int, int] = {}
    return [numbers.setdefault(cluster, len(numbers)) for cluster in top[:n]]
