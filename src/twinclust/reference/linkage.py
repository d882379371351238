"""Agglomerative clustering: merge the two closest clusters until one is left.

A cluster goes by the number of its lowest row. Ward, centroid and median linkage work on squared distances.
"""

from itertools import combinations
from math import inf, sqrt
from typing import Any

from twinclust.contract import inputs
from twinclust.contract import linkage as rules
from twinclust.contract.inputs import Row, Rows
from twinclust.contract.linkage import Edge
from twinclust.contract.metrics import MetricLike
from twinclust.reference.dendrogram import linkage_matrix
from twinclust.reference.metrics import Space
from twinclust.reference.spanning_tree import spanning_tree


def linkage(points: Any, method: str = "single", metric: MetricLike | None = None) -> Rows:
    """SciPy's linkage matrix: a row for each merge, with its two clusters, its height and its size.

    >>> linkage([[0], [1], [5]], "average")
    [[0.0, 1.0, 1.0, 2.0], [2.0, 3.0, 4.5, 3.0]]
    """
    space = space_of(points, metric, method)
    merges = spanning_tree(space) if method == "single" else agglomerate(space, method)
    return linkage_matrix(merges, rising=method not in rules.INVERTING_METHODS)


def agglomerate(space: Space, method: str) -> list[Edge]:
    rules.check_matrix_fits(method, space.n, rules.BYTES_IN_DICT)
    is_squared = method in rules.CENTRE_METHODS
    sizes = dict.fromkeys(range(space.n), 1)
    centroids = Centroids(space.points, sizes, method) if rules.has_centroids(method, space.metric) else None
    between = {  # the pairs stay in this order, so a tie goes to the lowest rows
        (a, b): centroids.dissimilarity(a, b) if centroids else first_dissimilarity(space, a, b, is_squared)
        for a, b in combinations(sizes, 2)
    }
    merges = []
    while between:
        a, b = min(between, key=between.__getitem__)
        ab, na, nb = between.pop((a, b)), sizes[a], sizes[b]
        if ab == inf:
            check_reachable(space)
        merges.append((sqrt(ab) if is_squared else ab, a, b))
        if centroids:
            centroids.merge(a, b)
        sizes[a] += sizes.pop(b)
        for c in sizes.keys() - {a}:
            ac, bc = between[pair(a, c)], between.pop(pair(b, c))
            if centroids:
                between[pair(a, c)] = centroids.dissimilarity(a, c)
            else:
                between[pair(a, c)] = lance_williams(method, ab, ac, bc, na, nb, sizes[c])
    return merges


def lance_williams(method: str, ab: float, ac: float, bc: float, na: int, nb: int, nc: int) -> float:
    """The dissimilarity of cluster c to the union of a and b, from the three old ones and the sizes."""
    if method == "complete" or inf in (ac, bc):
        return max(ac, bc)
    if method == "ward":
        return ((na + nc) * ac + (nb + nc) * bc - nc * ab) / (na + nb + nc)
    f = fraction_of_b(method, na, nb)
    mean = ac + (bc - ac) * f
    return mean - ab * f * (1 - f) if method in ("centroid", "median") else mean


def fraction_of_b(method: str, na: int, nb: int) -> float:
    """How much b counts in the union of a and b."""
    return 0.5 if method in ("weighted", "median") else nb / (na + nb)


class Centroids:
    """Each is an offset from its cluster's lowest row, so data far from the origin keeps its digits."""

    def __init__(self, points: Rows, sizes: dict[int, int], method: str) -> None:
        self.points, self.sizes, self.method = points, sizes, method
        self.offsets = [[0.0] * len(row) for row in points]

    def difference(self, a: int, b: int) -> Row:
        """The centroid of b less the centroid of a."""
        columns = zip(self.points[a], self.points[b], self.offsets[a], self.offsets[b], strict=True)
        return [(row_b - row_a) + (offset_b - offset_a) for row_a, row_b, offset_a, offset_b in columns]

    def dissimilarity(self, a: int, b: int) -> float:
        """‖b − a‖². Ward's is 2·na·nb / (na + nb) times that: twice the rise in the sum of squares."""
        square = 0.0
        for x in self.difference(a, b):
            square += x * x
        na, nb = self.sizes[a], self.sizes[b]
        return 2 * na * nb / (na + nb) * square if self.method == "ward" else square

    def merge(self, a: int, b: int) -> None:
        """Move the centroid of a to that of the union."""
        f = fraction_of_b(self.method, self.sizes[a], self.sizes[b])
        self.offsets[a] = [x + dx * f for x, dx in zip(self.offsets[a], self.difference(a, b), strict=True)]


def first_dissimilarity(space: Space, a: int, b: int, is_squared: bool) -> float:
    distance = space.distance(a, b)
    if is_squared:
        inputs.check_spread(distance)
    return distance * distance if is_squared else distance


def pair(a: int, b: int) -> tuple[int, int]:
    return (a, b) if a < b else (b, a)


def space_of(points: Any, metric: MetricLike | None, method: str = "single") -> Space:
    """Check the input of a hierarchy."""
    space = Space(points, rules.as_metric(points, metric, method))
    if metric is None and not space.metric.is_precomputed:
        rules.check_not_distances(space.points)
    return space


def check_reachable(space: Space) -> None:
    for a, b in combinations(range(space.n), 2):
        if space.distance(a, b) == inf:
            raise rules.too_far_apart(a, b)
