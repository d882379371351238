"""DBCV (Moulavi and others 2014): is each cluster denser inside than the gap to any other is?"""

from math import inf
from typing import Any

from twinclust.contract import inputs
from twinclust.contract.inputs import Row
from twinclust.contract.labels import NOISE, as_labels
from twinclust.reference.metrics import Space


def density_validities(points: Any, labels: Any, dimension: int, metric: Any = "euclidean") -> Row:
    """Each cluster's validity, from −1 to 1. It is 0 for a cluster of under two rows, or with no other.

    >>> density_validities([[0], [1], [10], [11]], [0, 0, 1, 1], dimension=1)
    [0.8888888888888888, 0.8888888888888888]
    """
    space = Space(points, metric)
    labels = as_labels(labels, space.n)
    inputs.check_count("dimension", dimension)
    clusters = [[i for i in range(space.n) if labels[i] == c] for c in range(max(labels) + 1)]
    cores = {i: core_distance(space, i, clusters[c], dimension) for i, c in enumerate(labels) if c != NOISE}
    interiors = [interior(space, rows, cores) if len(rows) > 1 else ([], 0.0) for rows in clusters]
    validities = []
    for rows, sparseness in interiors:
        others = [j for other_rows, _ in interiors if other_rows is not rows for j in other_rows]
        reaches = (max(cores[i], cores[j], space.distance(i, j)) for i in rows for j in others)
        validities.append(validity(sparseness, min(reaches)) if rows and others else 0.0)
    return validities


def core_distance(space: Space, i: int, rows: list[int], dimension: int) -> float:
    """(Mean of distance⁻ᵈ)^(−1/d) over the rest of the cluster, measured in units of the nearest distance."""
    distances = [distance for j in rows if 0 < (distance := space.distance(i, j)) < inf]
    if not distances:
        return 0.0
    nearest, total = min(distances), 0.0
    for distance in distances:
        total += power(nearest / distance, dimension)
    return nearest * (total / (len(rows) - 1)) ** (-1 / dimension)


def power(base: float, exponent: int) -> float:
    """By repeated squaring, which takes a few multiplications."""
    result = 1.0
    while exponent:
        result *= base if exponent % 2 else 1
        base, exponent = base * base, exponent // 2
    return result


def interior(space: Space, rows: list[int], cores: dict[int, float]) -> tuple[list[int], float]:
    """The rows that are not leaves of the cluster's spanning tree, and the longest edge between two such.

    Edges are mutual reachabilities, which tie often. Of two that tie, Prim's algorithm takes the shorter.
    """
    edges, degrees, newest = [], dict.fromkeys(rows, 0), rows[0]
    best = {row: (inf, inf, row, newest) for row in rows[1:]}
    while best:
        for row in best:
            distance = space.distance(newest, row)
            best[row] = min(best[row], (max(cores[newest], cores[row], distance), distance, row, newest))
        reach, _, newest, parent = best.pop(min(best.values())[2])
        edges.append((reach, newest, parent))
        degrees[newest], degrees[parent] = degrees[newest] + 1, degrees[parent] + 1
    inner = [reach for reach, a, b in edges if degrees[a] > 1 and degrees[b] > 1]
    return [row for row in rows if degrees[row] > 1] or list(rows), max(inner or [edge[0] for edge in edges])


def validity(sparseness: float, separation: float) -> float:
    """(separation − sparseness) / the larger of the two."""
    if sparseness == separation:
        return 0.0
    return 1 - sparseness / separation if sparseness < separation else separation / sparseness - 1
