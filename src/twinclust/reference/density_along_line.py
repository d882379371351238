"""A walk from one cluster to another, counting the rows on the way."""

from typing import Any

from twinclust.contract.selection import as_line
from twinclust.reference.distance import prepare


def count_along(points: Any, origin: Any, direction: Any, bins: int) -> list[int]:
    """A histogram of (point − origin) · direction. Bin i holds the values from i up to, but not, i + 1.

    >>> count_along([[0, 7], [1, 7], [5, 7], [6, 7]], origin=[0, 0], direction=[0.5, 0], bins=3)
    [2, 0, 1]
    """
    points = prepare(points)
    origin, direction = as_line(origin, direction, bins, len(points[0]))
    counts = [0] * bins
    for point in points:
        place = 0.0
        for x, start, step in zip(point, origin, direction, strict=True):
            place += (x - start) * step
        if 0 <= place < bins:
            counts[int(place)] += 1
    return counts
