"""Judge clusters by a neighbour graph: a real one is harder to cut in two than to cut off from the next.

A cluster's border is the weight of its links to the cluster that it touches most. Its waist is the weight of
the links that a cut across its middle severs. The depth of its bottleneck is 1 − border / waist. This is the
idea of low outer and high inner conductance (Kannan, Vempala and Vetta 2004).
"""

from math import log
from types import ModuleType

import numpy as np

NEIGHBOURS = 20  # these bridge chance gaps along a thin curve; the nearer half tell close curves apart
ON_A_LINE = 100  # along a line no link can go round a chance gap, so it takes more to bridge one
THIN, STRAIGHT = 1.4, 0.95  # a line's intrinsic dimension, and the share of the variance along it
# A light border is partly luck. So a weight of b rows' links counts as b + DOUBT × √b, and in the narrow
# graph, which a chance gap can break, as BROKEN more.
DOUBT, BROKEN = 0.5, 0.5
PRICE = 0.2  # a cluster whose bottleneck is shallower than this lowers the score
CHANCE = 0.7  # one cloud in d dimensions seldom has a separation over CHANCE / d
MOST_DIMENSIONS = 8  # beyond these, what chance scores falls no further
TINY = 1e-12


class Links:
    """Each row's links to its nearest rows, weighted in two ways: for NEIGHBOURS, and for half as many."""

    def __init__(self, twin: ModuleType, rows: np.ndarray, axes: np.ndarray) -> None:
        """`axes` holds the same rows in few enough columns to find each cluster's longest axis quickly."""
        count = min(NEIGHBOURS, max(len(rows) // 2, 1))
        distances, self.neighbours = nearest(twin, rows, count)
        dimension = intrinsic_dimension(distances)
        if dimension < THIN and is_straight(axes):
            count = max(count, min(ON_A_LINE, len(rows) // 5))
            distances, self.neighbours = nearest(twin, rows, count)
        self.weights = [link_weights(distances, self.neighbours, m) for m in ((count + 1) // 2, count)]
        # Columns that repeat each other add nothing. The estimate is doubled since it runs low on few rows.
        self.axes, self.dimension = axes, min(rows.shape[1], 2 * dimension)

    @property
    def chance(self) -> float:
        """The separation that rows with no clusters seldom reach."""
        return CHANCE / min(max(self.dimension, 2), MOST_DIMENSIONS)

    def score(self, labels: np.ndarray) -> tuple[float, float]:
        """The separation less a price for dividing the rows, and the separation itself.

        That is the sum of the clusters' depths, each weighted by the pairs of rows that it tells apart.
        """
        pairs = pairs_parted(labels)
        separation = float((pairs * self.depths(labels)).sum())
        return separation - PRICE * float(pairs.sum()), separation

    def depths(self, labels: np.ndarray) -> np.ndarray:
        """Each cluster's bottleneck, from −1 to 1, in the graph that shows it best."""
        k, halves, ratios = labels.max() + 1, 2 * labels + self.sides(labels), []
        for weights, allowance in zip(self.weights, (BROKEN, 0), strict=True):
            between = self.between(halves, 2 * k, weights)
            touching = between.reshape(k, 2, k, 2).sum(axis=(1, 3))
            one_row = touching.sum(axis=1) / np.bincount(labels)  # the unit: the usual row's links
            np.fill_diagonal(touching, 0)
            borders, waists = touching.max(axis=1) / one_row, between[::2, 1::2].diagonal() / one_row
            ratios.append((borders + DOUBT * np.sqrt(borders) + allowance + TINY) / (waists + TINY))
        return np.maximum(1 - np.min(ratios, axis=0), -1)

    def normalised_cut(self, labels: np.ndarray) -> float:
        """The sum, over clusters, of the share of their links that leave them (Shi and Malik 2000)."""
        touching = self.between(labels, labels.max() + 1, self.weights[0])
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
    """exp(−d² / (sᵢ·sⱼ)) / max(sᵢ, sⱼ)², where s is a row's mean distance to its `count` nearest.

    The divisor makes links light where rows are sparse, so that a valley is a bottleneck too.
    """
    scales = distances[:, :count].mean(axis=1)
    own, other = scales[:, None], scales[neighbours[:, :count]]
    sparseness = np.maximum(np.maximum(own, other), np.quantile(scales, 0.05))  # or a clump outweighs all
    return np.exp(-np.minimum(distances[:, :count] ** 2 / (own * other), 20)) / sparseness**2


def intrinsic_dimension(distances: np.ndarray) -> float:
    """In d dimensions, twice as many neighbours lie within 2^(1/d) times the distance."""
    growth = np.median(distances[:, -1] / distances[:, (distances.shape[1] - 1) // 2])
    return log(2) / log(growth) if growth > 1 else np.inf
