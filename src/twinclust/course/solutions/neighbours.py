"""The k nearest neighbours, by brute force."""

from math import dist

Rows = list[list[float]]


def nearest_neighbors(points: Rows, k: int, queries: Rows | None = None) -> tuple[Rows, list[list[int]]]:
    """For each query, the distances to its k nearest points and their numbers, nearest first."""
    distances, indices = [], []
    for i, query in enumerate(queries or points):
        nearest = sorted((dist(query, point), j) for j, point in enumerate(points) if queries or j != i)[:k]
        distances.append([distance for distance, _ in nearest])
        indices.append([j for _, j in nearest])
    return distances, indices
