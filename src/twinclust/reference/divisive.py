"""DIANA (Kaufman and Rousseeuw, 1990): split the widest cluster until every row is alone."""

from itertools import combinations
from math import fsum
from typing import Any

from twinclust.contract import linkage as rules
from twinclust.contract.inputs import Rows
from twinclust.contract.metrics import BYTES_IN_LIST, MetricLike
from twinclust.reference.dendrogram import linkage_matrix
from twinclust.reference.linkage import check_reachable, space_of


def diana(points: Any, metric: MetricLike | None = None) -> Rows:
    """The splits as a linkage matrix, the last first. A split's height is the diameter of what it splits.

    >>> diana([[0], [1], [5]])
    [[0.0, 1.0, 1.0, 2.0], [2.0, 3.0, 5.0, 3.0]]
    """
    space = space_of(points, metric)
    rules.check_matrix_fits("divisive", space.n, 2 * BYTES_IN_LIST)
    check_reachable(space)
    rows = tuple(range(space.n))
    distances = [[space.distance(i, j) for j in rows] for i in rows]

    splits = []
    diameters = {rows: diameter(distances, rows)} if space.n > 1 else {}
    while diameters:
        widest = max(sorted(diameters), key=diameters.__getitem__)
        splinter, rest = split(distances, widest)
        splits.append((diameters.pop(widest), splinter[0], rest[0]))
        diameters |= {part: diameter(distances, part) for part in (splinter, rest) if len(part) > 1}
    return linkage_matrix(splits[::-1])


def diameter(distances: Rows, cluster: tuple[int, ...]) -> float:
    return max(distances[i][j] for i, j in combinations(cluster, 2))


def split(distances: Rows, cluster: tuple[int, ...]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The most remote row leaves. Others follow, by highest splinter score, while that is positive."""
    splinter: list[int] = []
    rest = list(cluster)

    def splinter_score(row: int) -> float:
        """Its mean distance to the others that stay, less its mean distance to the splinter group."""
        to_rest = fsum(distances[row][other] for other in rest) / (len(rest) - 1)
        return to_rest - fsum(distances[row][other] for other in splinter) / max(len(splinter), 1)

    while len(rest) > 1:
        leaver = max(rest, key=splinter_score)
        if splinter and splinter_score(leaver) <= 0:
            break
        rest.remove(leaver)
        splinter.append(leaver)
    return tuple(sorted(splinter)), tuple(rest)
