"""Mean shift (Fukunaga and Hostetler 1975): move each window to the mean of its rows, up to a mode.

A window is the ball of radius `bandwidth` round a centre, and a mode is a local maximum of the density.
"""

from math import sqrt
from statistics import mean
from typing import Any

from twinclust.contract.inputs import Row, Rows
from twinclust.contract.mean_shift import TOLERANCE, Modes, as_bandwidth, no_modes
from twinclust.reference.canopy import canopy_centres
from twinclust.reference.distance import prepare, prepare_centres, squared_distance


def mean_shift(points: Any, bandwidth: float, seeds: Any = None, max_iter: int = 300) -> Modes:
    """Climb from each seed, or from every point, and keep the highest mode within each bandwidth.

    >>> mean_shift([[0], [1], [2], [9], [10]], bandwidth=2)
    Modes(centres=[[1.0], [9.5]], sizes=[3, 2], iterations=1)
    """
    bandwidth, points = as_bandwidth(bandwidth, max_iter), prepare(points)
    seeds = points if seeds is None else prepare_centres(seeds, points, "euclidean")
    climbs = [climb(points, seed, bandwidth, max_iter) for seed in seeds]
    modes = sorted(((size, centre) for centre, size, _ in climbs if size), reverse=True)
    if not modes:
        raise no_modes(bandwidth)
    # `canopy_centres` keeps, in order, each row that has no row kept before it within that distance.
    kept = [modes[i] for i in canopy_centres([centre for _, centre in modes], bandwidth)]
    return Modes(
        [centre for _, centre in kept], [size for size, _ in kept], max(steps for *_, steps in climbs)
    )


def climb(points: Rows, centre: Row, bandwidth: float, max_iter: int) -> tuple[Row, int, int]:
    """Where a window comes to rest, the rows in it, and its steps beyond the tolerance."""
    steps = 0
    while window := [point for point in points if sqrt(squared_distance(point, centre)) <= bandwidth]:
        previous, centre = centre, [mean(column) for column in zip(*window, strict=True)]
        if sqrt(squared_distance(centre, previous)) <= TOLERANCE * bandwidth or steps == max_iter:
            break
        steps += 1
    return centre, len(window), steps
