"""Judge clusters by a neighbour graph: a real one is harder to cut in two than to cut off from the next.

A cluster's border is the weight of its links to the cluster that it touches most. Its waist is the weight of
the links that a cut across its middle severs. The depth of its bottleneck is 1 − border / waist. This is the
idea of low outer and high inner conductance (Kannan, Vempala and Vetta 2004).
"""

from math import isqrt, log
from types import ModuleType

import numpy as np

NEIGHBOURS = 20  # more would link close curves, and fewer would break a thin one at its chance gaps
ON_A_LINE = 100  # along a line no link can go round a chance gap, so it takes more to bridge one
THIN, STRAIGHT = 1.4, 0.99  # a line's intrinsic dimension, and the share of the variance along it
PRICE = 0.2  # a cluster whose bottleneck is shallower than this lowers the score
# A light border is partly luck, so b rows' links count as b + doubt × √b: in a depth, and as evidence.
DOUBT, GRAVE_DOUBT = 0.25, 0.5
UNCONFIRMED = 0.35  # the worth of evidence that only the narrow graph shows, as between close curves
UNEVEN = 0.7  # how far evidence is made up for the few pairs that a small cluster parts; 1 would be in full
CHANCE = 0.36  # a cloud of n rows in d dimensions seldom gives evidence over CHANCE × (1 + 10 / n) / d
TINY = 1e-12


class Links:
    """Each row's links to its nearest rows: NEIGHBOURS as usual, half as many if narrow, twice if wide."""

    def __init__(self, twin: ModuleType, rows: np.ndarray, axes: np.ndarray) -> None:
        """`axes` holds the same rows in few enough columns to find each cluster's longest axis quickly."""
        n, columns = rows.shape
        count = min(NEIGHBOURS, max(n // 2, 1))
        dimension = intrinsic_dimension(nearest(twin, rows, count)[0])
        if dimension < THIN and is_straight(axes):
            usual, wide = (max(count, min(m, n // 4)) for m in (ON_A_LINE, 2 * ON_A_LINE))
        else:  # few rows make small clusters, which many links would overreach
            usual, wide = min(count, isqrt(2 * n)), max(count, min(2 * count, n // 5))
        distances, self.neighbours = nearest(twin, rows, wide)
        counts = (usual + 1) // 2, usual, wide
        self.narrow, self.usual, self.wide = (link_weights(distances, self.neighbours, m) for m in counts)
        # A thin shape's borders can be light by chance, so a root is taken: the fourth, for a curve.
        self.axes, self.power = axes, float(np.clip(dimension / 2, 0.5, 1)) ** 2
        # Columns that repeat each other add nothing. The estimate is doubled since it runs low on few rows.
        self.chance = CHANCE * (1 + 10 / n) / max(min(columns, 2 * dimension), 2)

    def score(self, labels: np.ndarray) -> float:
        """The sum of the clusters' depths less a price, each weighted by the pairs of rows that it parts."""
        return float(pairs_parted(labels) @ (self.depths(labels) - PRICE))

    def depths(self, labels: np.ndarray) -> np.ndarray:
        """Each cluster's bottleneck, from −1 to 1."""
        return np.maximum(1 - self.ratios(labels, self.usual, DOUBT) ** self.power, -1)

    def evidence(self, labels: np.ndarray) -> float:
        """That the clusters are real, as a multiple of chance. The wide graph bridges gaps made by chance."""
        pairs = pairs_parted(labels)
        narrow, wide = (
            pairs @ np.maximum(1 - self.ratios(labels, weights, GRAVE_DOUBT), -1)
            for weights in (self.narrow, self.wide)
        )
        evenness = min(2 * pairs.sum(), 1)  # 1 for two equal clusters
        return float(max(wide, UNCONFIRMED * narrow) / evenness**UNEVEN / self.chance)

    def ratios(self, labels: np.ndarray, weights: np.ndarray, doubt: float) -> np.ndarray:
        """Each cluster's border over its waist."""
        k = labels.max() + 1
        between = self.between(2 * labels + self.sides(labels), 2 * k, weights)
        touching = between.reshape(k, 2, k, 2).sum(axis=(1, 3))
        one_row = touching.sum(axis=1) / np.bincount(labels)  # the weight of the usual row's links
        np.fill_diagonal(touching, 0)
        borders, waists = touching.max(axis=1), between[::2, 1::2].diagonal()
        borders += doubt * np.sqrt(borders * one_row)
        return np.divide(borders, waists, np.full(k, np.inf), where=waists > 0)

    def normalised_cut(self, labels: np.ndarray) -> float:
        """The sum, over clusters, of the share of their links that leave them (Shi and Malik 2000)."""
        touching = self.between(labels, labels.max() + 1, self.narrow)
        return float((1 - touching.diagonal() / touching.sum(axis=1)).sum())

    def between(self, groups: np.ndarray, count: int, weights: np.ndarray) -> np.ndarray:
        """The weight of the links between each two groups of rows."""
        pairs = groups[:, None] * count + groups[self.neighbours[:, : weights.shape[1]]]
        totals = np.bincount(pairs.ravel(), weights.ravel(), count**2).reshape(count, count)
        return (totals + totals.T) / 2

    def sides(self, labels: np.ndarray) -> np.ndarray:
        """0 or 1: the half of its cluster that each row lies in, along that cluster's longest axis."""
        sides = np.zeros_like(labels)
        for cluster in range(labels.max() + 1):
            members = np.flatnonzero(labels == cluster)
            centred = self.axes[members] - self.axes[members].mean(axis=0)
            along = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
            sides[members[np.argsort(along, kind="stable")[len(members) // 2 :]]] = 1
        return sides


def nearest(twin: ModuleType, rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's neighbours, at distances from just over 0 to 1, so that copies and units do no harm."""
    distances, neighbours = map(np.asarray, twin.nearest_neighbors(rows, count))
    return np.maximum(distances / (distances.max() or 1), TINY), neighbours


def is_straight(rows: np.ndarray) -> bool:
    variances = np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False) ** 2
    return bool(variances[0] > STRAIGHT * variances.sum())


def pairs_parted(labels: np.ndarray) -> np.ndarray:
    """p(1 − p) for each cluster with a share p of the rows: the share of pairs that start in it and leave."""
    shares = np.bincount(labels) / len(labels)
    return shares * (1 - shares)


def link_weights(distances: np.ndarray, neighbours: np.ndarray, count: int) -> np.ndarray:
    """exp(−d² / (sᵢ·sⱼ)) / max(sᵢ, sⱼ)², where s is a row's median distance to its `count` nearest.

    The divisor makes links light where rows are sparse, so that a valley is a bottleneck too.
    """
    scales = np.median(distances[:, :count], axis=1)
    own, other = scales[:, None], scales[neighbours[:, :count]]
    sparseness = np.maximum(np.maximum(own, other), np.quantile(scales, 0.05))  # or a clump outweighs all
    return np.exp(-np.minimum(distances[:, :count] ** 2 / (own * other), 20)) / sparseness**2


def intrinsic_dimension(distances: np.ndarray) -> float:
    """In d dimensions, twice as many neighbours lie within 2^(1/d) times the distance."""
    growth = np.median(distances[:, -1] / distances[:, (distances.shape[1] - 1) // 2])
    return log(2) / log(growth) if growth > 1 else np.inf
