"""Kernel k-means: Lloyd's algorithm on rows known only by their dot products, K(x, y).

The squared distance from x to the mean of a cluster is K(x, x) − 2·mean K(c, x) + mean K(c, c′),
where c and c′ run over the cluster's members. The last term is the centre's squared length.
"""

from math import fsum, inf
from typing import Any

from twinclust.contract import inputs
from twinclust.contract.inputs import Row, Rows
from twinclust.contract.kernel_kmeans import GRAM, KernelPartition, as_squares, check_gram, check_started
from twinclust.contract.labels import as_labels


def kernel_kmeans(gram: Any, members: Any, max_iter: int = 300) -> KernelPartition:
    """Cluster by a kernel matrix. Each centre starts as the mean of its `members`; −1 is in no cluster.

    >>> fit = kernel_kmeans([[x * y for y in (0, 1, 10, 11)] for x in (0, 1, 10, 11)], [0, 1, -1, -1])
    >>> fit.labels, fit.inertia
    ([0, 0, 1, 1], 1.0)
    """
    inputs.check_count("max_iter", max_iter, least=0)
    gram = inputs.as_rows(gram, GRAM)
    check_gram(len(gram), len(gram[0]))
    members = as_labels(members, len(gram))
    k, iterations = max(members) + 1, 0
    check_started(k)
    while True:
        clusters = grouped(members, k)
        squares = [squared_length(gram, rows) for rows in clusters]
        nearest = [nearest_centre(gram, i, clusters, squares) for i in range(len(gram))]
        labels = [label for _, label in nearest]
        costs = [max(0.0, gram[i][i] + rest) for i, (rest, _) in enumerate(nearest)]
        if labels == members or iterations == max_iter:
            return KernelPartition(labels, fsum(costs), iterations, members, squares)
        members, iterations = labels, iterations + 1
        for cluster in range(k):
            if cluster not in members:
                refill(gram, members, costs, cluster)


def nearest_kernel_centres(gram: Any, members: Any, squares: Any) -> list[int]:
    """Each new row's nearest centre. The matrix has a row for each fitted row, a column for each new one."""
    gram = inputs.as_rows(gram, GRAM)
    members = as_labels(members, len(gram))
    check_started(max(members) + 1)
    squares = as_squares(squares, max(members) + 1)
    clusters = grouped(members, len(squares))
    return [nearest_centre(gram, i, clusters, squares)[1] for i in range(len(gram[0]))]


def grouped(members: list[int], k: int) -> list[list[int]]:
    return [[row for row, label in enumerate(members) if label == cluster] for cluster in range(k)]


def affinity(gram: Rows, rows: list[int], i: int) -> float:
    """Σ K(c, x), over a cluster's rows c."""
    return fsum(gram[row][i] for row in rows)


def squared_length(gram: Rows, rows: list[int]) -> float:
    """Mean K(c, c′). An empty cluster has no centre."""
    return fsum(affinity(gram, rows, i) for i in rows) / len(rows) / len(rows) if rows else inf


def nearest_centre(gram: Rows, i: int, clusters: list[list[int]], squares: Row) -> tuple[float, int]:
    """The least squared distance but for K(x, x), which is the same for every centre, and whose it is."""
    return min(
        (squares[cluster] - 2 * affinity(gram, rows, i) / len(rows), cluster)
        for cluster, rows in enumerate(clusters)
        if rows
    )


def refill(gram: Rows, members: list[int], costs: Row, empty: int) -> None:
    """Give an empty cluster the row farthest from its centre, from a cluster with two distinct rows."""
    spare: list[int] = []
    for rows in grouped(members, max(members) + 1):
        if any(gram[i][i] + gram[rows[0]][rows[0]] > 2 * gram[rows[0]][i] for i in rows):
            spare += rows
    if spare:
        members[max(sorted(spare), key=costs.__getitem__)] = empty
