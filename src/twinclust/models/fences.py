"""How far a row is from groups of k-means centres, and how far is too far."""

from collections.abc import Iterator
from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from twinclust.contract.inputs import SMALLEST_SPREAD
from twinclust.models.input.fit_data import Problem

FENCE = 3  # interquartile ranges above the upper quartile: Tukey's "far out"
MASS = 0.15  # of a group's rows: with less a clump of outliers hides itself, and with more shapes blur
BLOCK = 1 << 20  # distances held at a time


class Summary(NamedTuple):
    """The centres, the number of rows at each, and the group that each is in, numbered from 0."""

    centres: np.ndarray
    sizes: np.ndarray
    groups: np.ndarray

    @classmethod
    def ungrouped(cls, centres: np.ndarray) -> "Summary":
        """Each centre is a group by itself, so sizes do not matter."""
        return cls(centres, np.ones(len(centres)), np.arange(len(centres)))


def distance_to_measure(distances: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Each row's mean distance to the nearest part of a group's n rows, taking those to lie at their centres.

    A centre with few rows cannot fill that part, so to be near it is not enough. The part is MASS, but at
    least 3√n rows, since in a small table a few rows are a large share, and at most half.
    """
    if len(sizes) == 1:
        return distances[:, 0]
    n = sizes.sum()
    part = min(max(MASS * n, 3 * sqrt(n)), n / 2)
    order = distances.argsort(axis=1, kind="stable")
    filled = np.minimum(sizes[order].cumsum(axis=1) / part, 1)
    shares = np.diff(filled, axis=1, prepend=0)
    return (shares * np.take_along_axis(distances, order, axis=1)).sum(axis=1)


def group_distances(problem: Problem, summary: Summary) -> Iterator[np.ndarray]:
    """The distance from each row to each group, some rows at a time."""
    centres, sizes, groups = summary
    members = [groups == group for group in range(groups.max() + 1)]
    n, step = len(problem.points), max(1, BLOCK // len(centres))
    for start in range(0, n, step):
        rows = problem.points if n <= step else problem.take(np.arange(start, min(start + step, n)))
        block = np.asarray(problem.twin.centre_distances(rows, centres))
        if len(members) < len(centres):
            block = np.transpose([distance_to_measure(block[:, each], sizes[each]) for each in members])
        yield block


def fences(problem: Problem, summary: Summary, counted: np.ndarray) -> np.ndarray:
    """Each group's radius: the widest of its clusters' fences, on the distances of the counted rows."""
    centres, _, groups = summary
    labels = np.asarray(problem.twin.nearest_centres(problem.points, centres))[counted]
    distances = np.concatenate([block.min(axis=1) for block in group_distances(problem, summary)])[counted]
    by_cluster = np.split(distances[labels.argsort()], np.bincount(labels).cumsum()[:-1])
    lower, upper = np.transpose([np.quantile(each, [0.25, 0.75]) for each in by_cluster])
    # A cluster of identical rows has no width, and any other row is far outside it.
    radii = np.full(groups.max() + 1, SMALLEST_SPREAD)
    np.maximum.at(radii, groups, upper + FENCE * (upper - lower))
    return radii


def touching(problem: Problem, centres: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Each centre's group. Two clusters are in one group if their own fences overlap."""
    radii = fences(problem, Summary.ungrouped(centres), counted)
    apart = np.asarray(problem.twin.centre_distances(centres, centres))
    return np.asarray(connected_components(apart <= radii[:, None] + radii, directed=False)[1])


def remoteness(problem: Problem, summary: Summary, radii: np.ndarray) -> np.ndarray:
    """Each row's least distance ÷ radius. Above 1, it is outside every group."""
    return np.concatenate([(block / radii).min(axis=1) for block in group_distances(problem, summary)])
