"""Rousseeuw's silhouette: how much nearer each row is to its own cluster than to the next best."""

from itertools import combinations
from math import fsum, inf, nan
from typing import Any

from twinclust.contract.inputs import Row, Rows, as_list
from twinclust.contract.labels import NOISE, as_labels, check_comparable, out_of_reach
from twinclust.reference.distance import as_centres
from twinclust.reference.kmeans import mean_row
from twinclust.reference.metrics import Space, any_space


def silhouette_samples(points: Any, labels: Any, metric: str = "euclidean") -> Row:
    """Each row's silhouette, from −1 (misplaced) to 1 (well placed). Noise is left out, and scores NaN.

    >>> silhouette_samples([[0], [2], [10], [500]], labels=[0, 0, 1, -1])
    [0.8, 0.75, 0.0, nan]
    """
    space = any_space(points, metric, takes_graph=False)
    labels = as_labels(labels, space.n)
    rows = [i for i, label in enumerate(labels) if label != NOISE]
    clusters = {labels[i] for i in rows}
    check_comparable(len(clusters))
    own, other = [inf] * space.n, [inf] * space.n
    for cluster in clusters:
        members = [i for i in rows if labels[i] == cluster]
        totals = total_distances(space, rows, members)
        if inf in totals:
            raise out_of_reach(*next(pair for pair in combinations(rows, 2) if space.distance(*pair) == inf))
        for i, total in zip(rows, totals, strict=True):
            if labels[i] != cluster:
                other[i] = min(other[i], total / len(members))
            elif len(members) > 1:
                own[i] = total / (len(members) - 1)
    return [nan if labels[i] == NOISE else width(own[i], other[i]) for i in range(space.n)]


def width(own: float, other: float) -> float:
    """Compare a row's mean distance to the rest of its cluster with that to the nearest other cluster."""
    alone = own == inf
    return 0.0 if alone or own == other else (other - own) / max(own, other)


def total_distances(space: Space, rows: list[int], members: list[int]) -> Row:
    """From each of the rows, the sum of the distances to a cluster's members."""
    if not space.metric.is_quadratic:
        return [fsum(space.distance(i, j) for j in members) for i in rows]
    # A distance that is a square, as cosine's is, adds up by way of the mean: m·d(x, μ) + Σ d(y, μ).
    distance, points = space.formula, space.points
    [centre] = as_centres([mean_row([points[j] for j in members], [1.0] * len(members))], points)
    scatter = fsum(distance(points[j], centre) for j in members)
    return [len(members) * distance(points[i], centre) + scatter for i in rows]


def silhouettes(points: Any, labellings: Any, metric: str = "euclidean") -> Rows:
    """The silhouettes of the same rows under each of several labellings."""
    return [silhouette_samples(points, labels, metric) for labels in as_list(labellings, "labellings")]
