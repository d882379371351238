"""How far apart two clusters are, and what becomes of that gap when one of them merges.

A cluster goes by the number of its lowest row. The centre methods work on squared gaps throughout.
"""

from math import inf, sqrt
from typing import Any

from twinclust.contract import inputs
from twinclust.contract import linkage as rules
from twinclust.contract.inputs import Row
from twinclust.reference.metrics import Space


def space_of(points: Any, metric: str | None, method: str = "single") -> Space:
    """Check the input of a hierarchy."""
    space = Space(points, rules.as_metric(points, metric, method))
    if metric is None and space.metric.name == "euclidean":
        rules.check_not_distances(space.points)
    return space


def share_of_b(method: str, size_a: int, size_b: int) -> float:
    """How much b counts in the union of a and b."""
    return 0.5 if method in ("weighted", "median") else size_b / (size_a + size_b)


class Clusters:
    """Clusters known only by the gaps between them, which each merge updates (Lance and Williams, 1967)."""

    def __init__(self, space: Space, method: str) -> None:
        self.space, self.method = space, method
        self.sizes = dict.fromkeys(range(space.n), 1)
        # The pairs stay in this order, so the first of several equal gaps has the lowest rows.
        self.gaps = {(a, b): self.first_gap(a, b) for a in self.sizes for b in range(a + 1, space.n)}

    def first_gap(self, a: int, b: int) -> float:
        distance = self.space.distance(a, b)
        if self.method not in rules.CENTRE_METHODS:
            return distance
        inputs.check_spread(distance)
        return distance * distance

    def height(self, a: int, b: int) -> float:
        return sqrt(self.gaps[a, b]) if self.method in rules.CENTRE_METHODS else self.gaps[a, b]

    def merge(self, a: int, b: int) -> None:
        """Add cluster b to cluster a."""
        for c in self.sizes:
            if c not in (a, b):
                self.gaps[pair(a, c)] = self.gap_to_union(a, b, c)
                del self.gaps[pair(b, c)]
        del self.gaps[a, b]
        self.sizes[a] += self.sizes.pop(b)

    def gap_to_union(self, a: int, b: int, c: int) -> float:
        ab, ac, bc = self.gaps[a, b], self.gaps[pair(a, c)], self.gaps[pair(b, c)]
        na, nb, nc = self.sizes[a], self.sizes[b], self.sizes[c]
        if self.method == "complete" or inf in (ac, bc):
            return max(ac, bc)
        if self.method == "ward":
            return ((na + nc) * ac + (nb + nc) * bc - nc * ab) / (na + nb + nc)
        share = share_of_b(self.method, na, nb)
        mean = ac + (bc - ac) * share
        return mean - ab * share * (1 - share) if self.method in ("centroid", "median") else mean


class Centroids(Clusters):
    """Clusters whose gaps come from their centres.

    A centre is held as an offset from the cluster's lowest row, so data far from the origin keeps its digits.
    """

    def __init__(self, space: Space, method: str) -> None:
        self.offsets = [[0.0] * len(row) for row in space.points]
        super().__init__(space, method)

    def step(self, a: int, b: int) -> Row:
        """From the centre of a to the centre of b."""
        rows, offsets = self.space.points, self.offsets
        columns = zip(rows[a], rows[b], offsets[a], offsets[b], strict=True)
        return [(row_b - row_a) + (offset_b - offset_a) for row_a, row_b, offset_a, offset_b in columns]

    def first_gap(self, a: int, b: int) -> float:
        return self.gap(a, b)

    def gap(self, a: int, b: int) -> float:
        """The squared distance between centres. Ward's is twice what merging adds to the sum of squares."""
        square = 0.0
        for difference in self.step(a, b):
            square += difference * difference
        na, nb = self.sizes[a], self.sizes[b]
        return square * (2 * na * nb / (na + nb)) if self.method == "ward" else square

    def merge(self, a: int, b: int) -> None:
        share = share_of_b(self.method, self.sizes[a], self.sizes[b])
        self.offsets[a] = [x + dx * share for x, dx in zip(self.offsets[a], self.step(a, b), strict=True)]
        self.sizes[a] += self.sizes.pop(b)
        del self.gaps[a, b]
        for c in self.sizes:
            if c != a:
                self.gaps[pair(a, c)] = self.gap(a, c)
                del self.gaps[pair(b, c)]


def pair(a: int, b: int) -> tuple[int, int]:
    return (a, b) if a < b else (b, a)
