"""System evolution, after Wang et al. (2009): split until the two closest clusters would rather be one.

The two energies are a reconstruction of the paper's idea, not its formulas.
"""

from itertools import combinations
from math import inf, isqrt, nan, sqrt
from statistics import fmean
from types import ModuleType

import numpy as np

from twinclust.selection.sweep import Curve, Sweep


def by_evolution(sweep: Sweep) -> Curve:
    """The largest k whose two closest clusters are still apart, or else 1."""
    ratios = {k: energy_ratio(sweep.twin, *closest(sweep, k)) for k in sweep.each("evolution", sweep.ks[1:])}
    threshold = 2 ** (1 / sweep.rows.shape[1])  # how much farther apart rows lie at half the density
    k = max((k for k, ratio in ratios.items() if ratio > threshold), default=1)
    return Curve(k, "energy ratio (last above the line)", ratios, threshold=threshold)


def closest(sweep: Sweep, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the two clusters whose centres are nearest, for their radii."""
    labels, centres = sweep.labels(k), sweep.model(k).cluster_centers_
    gaps = sweep.twin.centre_distances(centres, centres)
    clusters = np.unique(labels).tolist()
    radii = {
        cluster: sqrt(part.inertia / len(part.labels))
        for cluster, part in zip(clusters, sweep.centred(labels), strict=True)
    }
    a, b = max(combinations(clusters, 2), key=lambda p: (radii[p[0]] + radii[p[1]]) / gaps[p[0]][p[1]])
    return sweep.rows[labels == a], sweep.rows[labels == b]


def energy_ratio(twin: ModuleType, a: np.ndarray, b: np.ndarray) -> float:
    """Partition energy, the gap between two borders, over merging energy, the gap behind a border."""
    if min(len(a), len(b)) < 2:
        return nan
    (border_a, behind_a), (border_b, behind_b) = layers(twin, a, b), layers(twin, b, a)
    partition = mean_gap(twin, border_a, border_b)
    merging = max(mean_gap(twin, border_a, behind_a), mean_gap(twin, border_b, behind_b))
    return partition / merging if merging else inf


def layers(twin: ModuleType, cluster: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A cluster's rows nearest to another cluster, and as many again that come next."""
    order, m = np.argsort(gaps_to(twin, cluster, other), kind="stable"), border_size(len(cluster))
    return cluster[order[:m]], cluster[order[m : 2 * m]]


def border_size(n: int) -> int:
    """How many of a cluster's n rows make its border."""
    if n < 21:
        return n // 2
    m = n // (3 if n < 50 else isqrt(36 * n // 100)) + 1
    return m - m // 10 if m > 11 else m


def mean_gap(twin: ModuleType, a: np.ndarray, b: np.ndarray) -> float:
    """The mean distance from a row of either set to the nearest row of the other."""
    return fmean(gaps_to(twin, a, b) + gaps_to(twin, b, a))


def gaps_to(twin: ModuleType, rows: np.ndarray, others: np.ndarray) -> list[float]:
    return np.ravel(twin.nearest_neighbors(others, 1, rows).distances).tolist()
