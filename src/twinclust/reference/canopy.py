"""Canopies: cover the rows with overlapping balls in one pass, then compare only within them."""

from typing import Any

from twinclust.contract import inputs
from twinclust.contract.inputs import Row, Rows
from twinclust.contract.kmeans import check_stopping
from twinclust.contract.results import Partition
from twinclust.contract.starts import check_canopy_count, check_member_count
from twinclust.reference.distance import distance, prepare, prepare_centres, spread
from twinclust.reference.kmeans import Lloyd, nearest


def canopy_centres(points: Any, tight: float, metric: str = "euclidean") -> list[int]:
    """The rows that centre a canopy: take the first candidate, strike off all within `tight`, and repeat.

    >>> canopy_centres([[0], [1], [3], [10]], tight=2)
    [0, 2, 3]
    """
    points = prepare(points, metric)
    inputs.check_not_negative("tight", tight)
    inputs.check_spread(spread(points))
    centres, candidates = [], list(range(len(points)))
    while candidates:
        centre = candidates[0]
        centres.append(centre)
        check_canopy_count(len(centres), len(points))
        candidates = [row for row in candidates if not within(points[row], points[centre], tight, metric)]
    return centres


def canopy_members(points: Any, canopies: Any, loose: float, metric: str = "euclidean") -> list[list[int]]:
    """The rows within `loose` of each canopy's centre.

    >>> canopy_members([[0], [1], [3], [10]], canopies=[[0], [3], [10]], loose=2.5)
    [[0, 1], [1, 2], [3]]
    """
    points = prepare(points, metric)
    cover = Cover(points, canopies, loose, metric)
    check_member_count(sum(map(len, cover.over_points)))
    return [
        [row for row, over in enumerate(cover.over_points) if c in over] for c in range(len(cover.canopies))
    ]


def nearest_in_canopies(
    points: Any, centres: Any, canopies: Any, loose: float, metric: str = "euclidean"
) -> list[int]:
    """Each point's nearest centre among those that share a canopy with it, or among all if none does."""
    points = prepare(points, metric)
    return Cover(points, canopies, loose, metric).nearest(prepare_centres(centres, points, metric))


def canopy_lloyd(
    points: Any,
    centres: Any,
    canopies: Any,
    loose: float,
    weights: Any = None,
    metric: str = "euclidean",
    max_iter: int = 300,
    tol: float = 0.0,
) -> Partition:
    """Lloyd's algorithm, comparing a point only with the centres that share a canopy with it."""
    check_stopping(max_iter, tol)
    points = prepare(points, metric)
    cover = Cover(points, canopies, loose, metric)

    class Restricted(Lloyd):
        def assign(self) -> None:
            labels = cover.nearest(self.centres)
            self.changed = sum(new != old for new, old in zip(labels, self.labels, strict=True))
            self.labels = labels

    fit = Restricted(points, centres, weights, metric)
    while fit.iterations < max_iter and not fit.converged(tol):
        fit.update()
        fit.assign()
    return fit.partition()


def within(a: Row, b: Row, radius: float, metric: str) -> bool:
    return distance(a, b, metric) <= float(radius)


class Cover:
    """Some canopies, and which of them lie over each point."""

    def __init__(self, points: Rows, canopies: Any, loose: float, metric: str) -> None:
        self.points, self.canopies = points, prepare_centres(canopies, points, metric)
        inputs.check_not_negative("loose", loose)
        check_canopy_count(len(self.canopies), len(points))
        self.loose, self.metric = loose, metric
        self.over_points = [self.over(point) for point in points]

    def over(self, row: Row) -> set[int]:
        return {c for c, canopy in enumerate(self.canopies) if within(row, canopy, self.loose, self.metric)}

    def nearest(self, centres: Rows) -> list[int]:
        over_centres = [self.over(centre) for centre in centres]
        labels = []
        for point, over in zip(self.points, self.over_points, strict=True):
            allowed = [j for j, theirs in enumerate(over_centres) if over & theirs] or range(len(centres))
            labels.append(allowed[nearest(point, [centres[j] for j in allowed])])
        return labels
