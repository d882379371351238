"""Judge each border between two segments: do the rows thin out there, or was one cloud cut in two?"""

from collections.abc import Collection
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from twinclust.models.base import twin
from twinclust.tables.algorithms import Method
from twinclust.tables.rules import Centres

# Rows are counted along the line from one centre to the other, in windows a third as long as it.
_BINS, _WINDOW = 12, 4
# The share of the lower peak that a valley must lose, and the standard errors by which it must lose it.
# Between two equal Gaussians, a gap opens at about 3.6 deviations and a dip at 3.
_GAP, _GAP_ERRORS = 0.5, 2.5
_DIP, _DIP_ERRORS = 0.28, 3.5
# Categories, and numbers of so few values that rows sit on a lattice, are blurred by this much of a step.
# One category alone then makes no gap, and two that agree do.
_BLUR, _FEW_VALUES = 0.45, 10
_NEIGHBOURS, _LINKED_ROWS = 10, 2_000


class Border(NamedTuple):
    """`depth` is 1 where no row lies between the two segments, and 0 where rows are as dense as in them."""

    first: int
    second: int
    kind: Literal["gap", "dip", "none"]
    depth: float


def find_borders(method: Method, rows: np.ndarray, labels: np.ndarray, stepped: bool) -> list[Border]:
    """Every pair of clusters. Noise is labelled −1.

    Categories and numbers of few values count only if `stepped` is set.
    """
    points = _smoothed(method, rows, stepped)
    if (noise := labels < 0).any():
        # Leaving the noise out would dig a valley around every cluster.
        nearest = Centres(rows[~noise], method.numbers, method.gamma).clusters(rows[noise], method.backend)
        labels = labels.copy()
        labels[noise] = labels[~noise][nearest]
    members = {int(label): points[labels == label] for label in np.unique(labels)}
    # A cluster that has no centre may wrap around another, with no straight line across their border.
    unlinked = (
        set() if method.algorithm.saved or not points.size else _unlinked(points, labels, method.backend)
    )
    return [
        Border(a, b, "gap", 1.0) if (a, b) in unlinked else Border(a, b, *_valley(members[a], members[b]))
        for a, b in combinations(members, 2)
    ]


def join_groups(borders: list[Border], parting: Collection[str]) -> list[list[int]]:
    """The groups that are left once clusters are joined across every border but those of `parting` kinds."""
    groups = DisjointSet(label for border in borders for label in border[:2])
    for first, second, kind, _ in borders:
        if kind not in parting:
            groups.merge(first, second)
    return sorted(map(sorted, groups.subsets()))


def _smoothed(method: Method, rows: np.ndarray, stepped: bool) -> np.ndarray:
    """The rows as points, without the empty steps between whole numbers or between categories."""
    rng = np.random.RandomState(method.seed)
    points, smooth = method.points(rows).copy(), []
    for j, column in enumerate(points.T[: method.numbers]):
        values, places = np.unique(column, return_inverse=True)
        if len(values) > 2:
            # A step much longer than those beside it is a real gap, and stays.
            steps = np.pad(np.diff(values), 2, "reflect")
            steps = np.minimum(steps[1:-1], 2 * np.maximum(steps[:-2], steps[2:]))
            column += rng.uniform(-steps[places], steps[places + 1]) / 2
        if len(values) > _FEW_VALUES:
            smooth.append(j)
        elif len(values) > 1:
            column += rng.normal(0, _BLUR * np.median(np.diff(values)), len(column))
    if not stepped:
        return points[:, smooth]
    axes = points[:, method.numbers :]
    axes += rng.normal(0, _BLUR * np.sqrt(method.gamma / 2), axes.shape)
    return points


def _valley(first: np.ndarray, second: np.ndarray) -> tuple[Literal["gap", "dip", "none"], float]:
    """The deepest valley in the counts of rows between two clusters' centres."""
    start, end = first.mean(axis=0), second.mean(axis=0)
    if min(len(first), len(second)) < 2 or np.allclose(start, end, rtol=0, atol=0):
        return "none", 0.0
    places = np.concatenate([_along(first, start, end), 1 - _along(second, end, start)])
    margin = _WINDOW / _BINS
    bins = np.histogram(places, _BINS + 2 * _WINDOW, (-margin, 1 + margin))[0]
    counts = np.convolve(bins, np.ones(_WINDOW), "valid")
    peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    depths = (peaks - counts) / np.maximum(peaks, 1)
    errors = (peaks - counts) / np.sqrt(np.maximum(peaks + counts, 1))
    gap, dip = (depths >= _GAP) & (errors >= _GAP_ERRORS), (depths >= _DIP) & (errors >= _DIP_ERRORS)
    return "gap" if gap.any() else "dip" if dip.any() else "none", float(depths.max())


def _along(points: np.ndarray, own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """How far each point lies from its own centre (0) towards the other (1).

    Each is left out of its own centre: in many columns, its pull on it would open a gap in pure noise.
    """
    centres = own + (own - points) / (len(points) - 1)
    lines = other - centres
    lengths = np.maximum(np.square(lines).sum(axis=1), np.finfo(float).tiny)
    with np.errstate(over="ignore"):
        return ((points - centres) * lines).sum(axis=1) / lengths


def _unlinked(points: np.ndarray, labels: np.ndarray, backend: str) -> set[tuple[int, int]]:
    """The pairs of clusters in which no row has a row of the other among its nearest neighbours."""
    points, labels = points[:_LINKED_ROWS], labels[:_LINKED_ROWS]
    distances = np.asarray(twin(backend).pairwise_distances(points))
    neighbours = labels[np.argsort(distances, axis=1, kind="stable")[:, : _NEIGHBOURS + 1]]
    linked = set(
        zip(np.repeat(labels, neighbours.shape[1]).tolist(), neighbours.ravel().tolist(), strict=True)
    )
    return {
        pair for pair in combinations(np.unique(labels).tolist(), 2) if linked.isdisjoint({pair, pair[::-1]})
    }
