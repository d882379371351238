"""Choosing the radii of canopies, and the start that k-means takes from them."""

from sys import float_info
from typing import Any, NamedTuple

import numpy as np

from twinclust.contract import inputs
from twinclust.contract.mixture import sample_numbers
from twinclust.models.input.fit_data import Problem, repeated

LOOSE_PER_TIGHT = 1.25
MOST_TRIED = 64  # centres that `natural_radius` looks at: it cannot see more clusters than this
COVERED = 0.99  # of the sample; the rest may be outliers
SHRINK = 0.97  # in many columns all distances are alike, and a large step would give each row its own canopy


class Covering(NamedTuple):
    """The rows that centre the canopies, and the two radii."""

    centres: np.ndarray
    loose: float
    tight: float


def cover(problem: Problem, t1: Any = None, t2: Any = None, k: int | None = None) -> Covering:
    """Canopies with the radii given. With neither, the data sets them, so as to give at least k if it can."""
    for name, radius in (("t1", t1), ("t2", t2)):
        if radius is not None:
            inputs.check_not_negative(name, radius)
    if t1 is not None and t2 is not None and t1 < t2:
        raise ValueError(f"the loose radius, t1={t1}, must be at least the tight one, t2={t2}")
    least = 1
    if t2 is not None:
        tight = float(t2)
    elif t1 is not None:
        tight = float(t1) / LOOSE_PER_TIGHT
    elif k is None:
        tight = natural_radius(problem)
    else:
        tight, least = radius_for(problem, k), k
    # `radius_for` found over k rows that far apart, and a small enough canopy cannot strike off two of them.
    while len(centres := problem.twin.canopy_centres(problem.points, tight, problem.metric)) < least:
        if tight < float_info.min:
            break
        tight *= SHRINK
    loose = tight * LOOSE_PER_TIGHT if t1 is None else float(t1)
    return Covering(np.asarray(centres, np.intp), loose, tight)


def natural_radius(problem: Problem) -> float:
    """A radius between the width of a cluster and the space between two.

    Add centres farthest first. The radius that covers the rows drops most when the last cluster gets one.
    """
    sample = problem.part(sample_numbers(len(problem.points)))
    count = min(MOST_TRIED, len(sample.points) // 4 + 2, len(sample.points))
    # Were the first centre an outlier, the second would bring the largest drop.
    offsets = abs(np.asarray(sample.points, float) - np.median(sample.points, axis=0))
    first = int(offsets.max(axis=1).argmin())
    chosen = problem.twin.farthest_first(sample.points, count, first, metric=problem.metric)
    gaps = np.minimum.accumulate(sample.distances(sample.rows(chosen)), axis=1)
    radii = np.quantile(gaps, COVERED, axis=0, method="higher")
    if not radii[-1]:  # there are few distinct rows, and each is a cluster
        return float(radii[radii > 0].min() / 2) if radii[0] else 0.0
    step = (radii[1:] / radii[:-1]).argmin()
    return float(np.sqrt(radii[step]) * np.sqrt(radii[step + 1]))


def radius_for(problem: Problem, k: int) -> float:
    """The radius within which k centres, chosen farthest first, cover the rows."""
    chosen = problem.twin.farthest_first(
        problem.points, min(k + 1, len(problem.points)), metric=problem.metric
    )
    gaps = problem.part(chosen[-1:]).distances(problem.rows(chosen[:k]))
    return float(gaps.min())


def members(problem: Problem, covering: Covering) -> list[np.ndarray]:
    """The rows of each canopy."""
    centres = problem.rows(covering.centres)
    found = problem.twin.canopy_members(problem.points, centres, covering.loose, problem.metric)
    return [np.asarray(rows, np.int32) for rows in found]


def largest_means(problem: Problem, covering: Covering, k: int) -> np.ndarray:
    """The means of the k canopies of most weight; the earlier, where two tie."""
    canopies = members(problem, covering)
    weights = None if problem.weights is None else np.asarray(problem.weights)
    sizes = np.array([len(rows) if weights is None else weights[rows].sum() for rows in canopies])
    return repeated([problem.mean_of(canopies[c]) for c in np.argsort(-sizes, kind="stable")[:k]], k)
