"""Kernel k-means: Lloyd's algorithm on rows known only by their dot products, K(x, y).

The squared distance from x to the mean of a cluster is K(x, x) − 2·mean K(c, x) + mean K(c, c′),
where c and c′ run over the cluster's members. The last term is the centre's squared length.
"""

from math import fsum, inf
from typing import Any

from twinclust.contract import inputs
from twinclust.contract.inputs import Row, Rows
from twinclust.contract.kernel_kmeans import GRAM, KernelPartition, as_squares, check_gram, check_started
from twinclust.contract.labels import NOISE, as_labels


def kernel_kmeans(gram: Any, members: Any, weights: Any = None, max_iter: int = 300) -> KernelPartition:
    """Cluster by a kernel matrix. Each centre starts as the mean of its `members`; −1 is in no cluster.

    >>> fit = kernel_kmeans([[x * y for y in (0, 1, 10, 11)] for x in (0, 1, 10, 11)], [0, 1, -1, -1])
    >>> fit.labels, fit.inertia
    ([0, 0, 1, 1], 1.0)
    """
    inputs.check_count("max_iter", max_iter, least=0)
    gram = inputs.as_rows(gram, GRAM)
    check_gram(len(gram), len(gram[0]))
    members, weights, k = start(gram, members, weights)
    iterations = 0
    while True:
        clusters = grouped(members, k)
        squares = [squared_length(gram, weights, rows) for rows in clusters]
        rests, labels = nearest_centres(gram, weights, clusters, squares)
        costs = [max(0.0, gram[i][i] + rest) for i, rest in enumerate(rests)]
        if with_weight(labels, weights) == members or iterations == max_iter:
            inertia = fsum(weight * cost for weight, cost in zip(weights, costs, strict=True))
            return KernelPartition(labels, inertia, iterations, members, squares)
        members, iterations = with_weight(labels, weights), iterations + 1
        for cluster in range(k):
            if cluster not in members:
                refill(gram, members, costs, cluster)


def nearest_kernel_centres(gram: Any, members: Any, squares: Any, weights: Any = None) -> list[int]:
    """Each new row's nearest centre. The matrix has a row for each fitted row, a column for each new one."""
    gram = inputs.as_rows(gram, GRAM)
    members, weights, k = start(gram, members, weights)
    return nearest_centres(gram, weights, grouped(members, k), as_squares(squares, k))[1]


def start(gram: Rows, members: Any, weights: Any) -> tuple[list[int], Row, int]:
    """Check the members and the weights, and count the clusters."""
    labels, weights = as_labels(members, len(gram)), inputs.as_weights(weights, len(gram))
    members = with_weight(labels, weights)
    check_started(max(members) + 1)
    return members, weights, max(labels) + 1


def with_weight(labels: list[int], weights: Row) -> list[int]:
    """A row of no weight is a member of no cluster."""
    return [label if weight else NOISE for label, weight in zip(labels, weights, strict=True)]


def grouped(members: list[int], k: int) -> list[list[int]]:
    return [[row for row, label in enumerate(members) if label == cluster] for cluster in range(k)]


def size_of(weights: Row, rows: list[int]) -> float:
    """A cluster's weight."""
    return fsum(weights[row] for row in rows)


def affinity(gram: Rows, weights: Row, rows: list[int], i: int) -> float:
    """Σ weight × K(c, x), over a cluster's rows c."""
    return fsum(weights[row] * gram[row][i] for row in rows)


def squared_length(gram: Rows, weights: Row, rows: list[int]) -> float:
    """Mean K(c, c′). An empty cluster has no centre."""
    size = size_of(weights, rows)
    return fsum(weights[i] * (affinity(gram, weights, rows, i) / size) for i in rows) / size if size else inf


def nearest_centres(
    gram: Rows, weights: Row, clusters: list[list[int]], squares: Row
) -> tuple[Row, list[int]]:
    """Each row's least squared distance but for K(x, x), which is the same for all, and whose it is."""
    sizes = {cluster: size_of(weights, rows) for cluster, rows in enumerate(clusters) if rows}
    nearest = [
        min((squares[c] - 2 * affinity(gram, weights, clusters[c], i) / size, c) for c, size in sizes.items())
        for i in range(len(gram[0]))
    ]
    return [rest for rest, _ in nearest], [label for _, label in nearest]


def refill(gram: Rows, members: list[int], costs: Row, empty: int) -> None:
    """Give an empty cluster the row farthest from its centre, from a cluster with two distinct rows."""
    spare: list[int] = []
    for rows in grouped(members, max(members) + 1):
        if any(gram[i][i] + gram[rows[0]][rows[0]] > 2 * gram[rows[0]][i] for i in rows):
            spare += rows
    if spare:
        members[max(sorted(spare), key=costs.__getitem__)] = empty
