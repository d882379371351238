"""Two scores that compare the scatter within clusters with the distances between their centroids."""

from math import fsum, inf, sqrt
from typing import Any

from twinclust.contract.inputs import Rows, as_rows
from twinclust.contract.labels import NOISE, as_labels, check_scorable
from twinclust.reference.distance import squared_distance
from twinclust.reference.kmeans import mean_row


def calinski_harabasz(points: Any, labels: Any) -> float:
    """The variance between the clusters over the variance within them. Higher is better.

    >>> calinski_harabasz([[0], [2], [10], [12]], labels=[0, 0, 1, 1])
    50.0
    """
    clusters, centroids = clusters_of(points, labels)
    sizes = [len(cluster) for cluster in clusters]
    n, k, centre = sum(sizes), len(clusters), mean_row(centroids, [float(size) for size in sizes])
    between = fsum(sizes[c] * squared_distance(centroids[c], centre) for c in range(k))
    within = fsum(fsum(squared_distance(row, centroids[c]) for row in clusters[c]) for c in range(k))
    if within == 0:
        return inf if between else 0.0
    return (between / (k - 1)) / (within / (n - k))


def davies_bouldin(points: Any, labels: Any) -> float:
    """The mean similarity of each cluster to the one most like it. Lower is better, and 0 is the least.

    Two clusters' similarity is the sum of their radii over the distance between their centroids.

    >>> davies_bouldin([[0], [2], [10], [12]], labels=[0, 0, 1, 1])
    0.2
    """
    clusters, centroids = clusters_of(points, labels)
    k = len(clusters)
    radii = [
        fsum(sqrt(squared_distance(row, centroid)) for row in cluster) / len(cluster)
        for cluster, centroid in zip(clusters, centroids, strict=True)
    ]

    def similarity(a: int, b: int) -> float:
        distance = sqrt(squared_distance(centroids[a], centroids[b]))
        return (radii[a] + radii[b]) / distance if distance else inf

    return fsum(max(similarity(a, b) for b in range(k) if b != a) for a in range(k)) / k


def clusters_of(points: Any, labels: Any) -> tuple[list[Rows], Rows]:
    """The rows of each cluster, and its centroid. Noise is left out."""
    points = as_rows(points, "points")
    members: dict[int, Rows] = {}
    for row, label in zip(points, as_labels(labels, len(points)), strict=True):
        if label != NOISE:
            members.setdefault(label, []).append(row)
    clusters = list(members.values())
    check_scorable(len(clusters), sum(map(len, clusters)))
    return clusters, [mean_row(cluster, [1.0] * len(cluster)) for cluster in clusters]
