"""Count the peaks of the density that a valley cuts off from every higher peak.

A mixture may spend several Gaussians on one cluster, or cover an even cloud with many. Here it only draws
the landscape: components that no valley parts count as one. Heights are logs of densities throughout.
"""

from itertools import combinations
from math import exp, log, sqrt
from types import ModuleType

import numpy as np

from twinclust.contract.mixture import Mixture
from twinclust.selection.landscape import Landscape, is_like_a_box, landscape
from twinclust.selection.sweep import Curve, Sweep

DEEP = 0.5  # a valley counts if the density falls by this share of the lower peak
STEPS = 24  # points along a ridge
SPAN, WINDOW = 16, 4  # bins from one mean to the other, and bins counted together
DOUBT = 0.7  # standard errors added to a valley's count, since the emptiest window is partly luck
GRAVE_DOUBT = 5  # the same, where the rows look evenly spread: there, chance gaps are the rule


def by_valleys(sweep: Sweep) -> Curve:
    """The number of peaks behind a deep valley. The score of k is the depth behind the k-th peak."""
    found = dict(enumerate(depths(sweep.twin, landscape(sweep)), start=2))
    count = 1 + sum(depth >= DEEP for depth in found.values())
    scores = {k: found.get(k, 0.0) for k in sweep.ks[1:]}
    k = sweep.nearest_k(count)
    notes = () if k == count else (f"Valleys part the rows into {count} groups, and k_range lacks that k.",)
    return Curve(k, "depth of valley (last above the line)", scores, threshold=DEEP, notes=notes)


def depths(twin: ModuleType, land: Landscape) -> list[float]:
    """From the deepest down, the valley behind each peak but the highest, as mixture and rows show it."""
    peaks = np.asarray(twin.log_densities(land.mixture.means, land.mixture)).tolist()
    pairs = list(combinations(range(len(peaks)), 2))
    if not pairs:
        return []
    ridges = twin.log_densities(np.vstack([ridge(land.mixture, a, b) for a, b in pairs]), land.mixture)
    groups = [land.points[land.labels == component] for component in range(len(peaks))]
    passes, doubt = {}, GRAVE_DOUBT if is_like_a_box(land) else DOUBT
    for (a, b), heights in zip(pairs, np.reshape(ridges, (len(pairs), -1)), strict=True):
        share = counted_share(twin, np.vstack([groups[a], groups[b]]), land.mixture, a, b, doubt)
        passes[a, b] = max(float(heights.min()), min(peaks[a], peaks[b]) + log(share))
    return sorted(flood(peaks, passes), reverse=True)


def ridge(mixture: Mixture, a: int, b: int) -> np.ndarray:
    """Points from one mean to another, on the curve that holds any pass between them (Ray and Lindsay 2005).

    In axes where the first Gaussian has variances 1 and the second v, it is gap × t / (t + v), for t > 0.
    """
    start, end = np.asarray(mixture.means[a]), np.asarray(mixture.means[b])
    whitener, covariance = np.asarray(mixture.precisions_cholesky[a]), np.asarray(mixture.covariances[b])
    if whitener.ndim == 1:  # round Gaussians: a straight line
        return np.linspace(start, end, STEPS + 2)
    variances, axes = np.linalg.eigh(whitener @ covariance @ whitener.T)
    variances = np.maximum(variances, variances[-1] * 1e-12)  # rounding can leave one at 0 or below
    t = np.geomspace(variances[0] / 10, variances[-1] * 10, STEPS)[:, None]
    steps = axes.T @ whitener @ (end - start) * t / (t + variances)
    return np.vstack([start, start + np.linalg.solve(whitener, axes @ steps.T).T, end])


def counted_share(
    twin: ModuleType, rows: np.ndarray, mixture: Mixture, a: int, b: int, doubt: float
) -> float:
    """The rows' own word, along the direction that best parts two components: valley ÷ lower peak."""
    start, gap = np.asarray(mixture.means[a]), np.subtract(mixture.means[b], mixture.means[a])
    covariance = np.add(mixture.covariances[a], mixture.covariances[b])
    direction = np.linalg.solve(covariance, gap) if covariance.ndim == 2 else gap / covariance
    if not len(rows) or gap @ direction < 1e-6:  # the means coincide
        return 1.0
    origin = start - gap * (WINDOW / 2 / SPAN)
    bins = twin.count_along(rows, origin, direction * (SPAN / (gap @ direction)), SPAN + WINDOW)
    counts = np.convolve(bins, np.ones(WINDOW), "valid")
    valley = WINDOW + int(counts[WINDOW:-WINDOW].argmin())
    peak = min(counts[: valley + 1].max(), counts[valley:].max())
    return min((counts[valley] + doubt * sqrt(counts[valley] + 1)) / peak, 1.0) if peak else 1.0


def flood(peaks: list[float], passes: dict[tuple[int, int], float]) -> list[float]:
    """Let the water fall. When a pass joins two islands, note the share of the lower peak lost at it."""
    summits, found = list(range(len(peaks))), []
    for a, b in sorted(passes, key=passes.__getitem__, reverse=True):
        if summits[a] != summits[b]:
            lower, higher = sorted((summits[a], summits[b]), key=peaks.__getitem__)
            found.append(1 - exp(min(passes[a, b] - peaks[lower], 0)))
            summits = [higher if summit == lower else summit for summit in summits]
    return found
