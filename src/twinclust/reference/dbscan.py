"""DBSCAN (Ester, Kriegel, Sander and Xu 1996): clusters are dense regions, and the rest is noise."""

from math import fsum
from typing import Any

from twinclust.contract import inputs
from twinclust.contract.neighbours import NOISE, DenseClusters, as_core_labels, as_eps, as_min_samples
from twinclust.reference.metrics import Space, any_space


def dbscan(
    points: Any, eps: float, min_samples: int = 5, weights: Any = None, metric: str = "euclidean"
) -> DenseClusters:
    """Find the rows that have `min_samples` rows within `eps`, and grow clusters from them.

    >>> dbscan([[0], [1], [2], [9]], eps=1, min_samples=3)
    DenseClusters(labels=[0, 0, 0, -1], is_core=[False, True, False, False])
    """
    eps, min_samples = as_eps(eps), as_min_samples(min_samples)
    rows = any_space(points, metric)
    weights = inputs.as_weights(weights, rows.n)
    is_core = [fsum(weights[j] for j in neighbours(rows, i, eps)) >= min_samples for i in range(rows.n)]
    return DenseClusters(grow_clusters(rows, is_core, eps), is_core)


def neighbours(space: Space, i: int, eps: float) -> list[int]:
    """The points within `eps` of query i. A point is its own neighbour."""
    return [j for j in range(space.n) if space.distance(i, j) <= eps]


def grow_clusters(rows: Space, is_core: list[bool], eps: float) -> list[int]:
    """A core row draws in its neighbours, and those that are core rows draw in theirs.

    A border row stays in the first cluster that reaches it.
    """
    labels, cluster = [NOISE] * rows.n, 0
    for seed in range(rows.n):
        if is_core[seed] and labels[seed] == NOISE:
            labels[seed], frontier = cluster, [seed]
            while frontier:
                for j in neighbours(rows, frontier.pop(), eps):
                    if labels[j] == NOISE:
                        labels[j] = cluster
                        if is_core[j]:
                            frontier.append(j)
            cluster += 1
    return labels


def dbscan_predict(cores: Any, labels: Any, queries: Any, eps: float, metric: str = "euclidean") -> list[int]:
    """Place new rows as border rows are: in the lowest cluster that has a core row within `eps`.

    >>> dbscan_predict([[0], [2]], [1, 0], queries=[[-1], [1], [4]], eps=1)
    [1, 0, -1]
    """
    eps, space = as_eps(eps), any_space(cores, metric, queries)
    labels = as_core_labels(labels, space.n)
    return [
        min((labels[j] for j in neighbours(space, i, eps)), default=NOISE) for i in range(space.n_queries)
    ]
