"""Judge clusters by a neighbour graph: a real one is harder to cut in two than to cut off from the next.

A cluster's border is the weight of its links to the cluster that it touches most. Its waist is the weight of
the links that a cut across its middle severs. The depth of its bottleneck is 1 − border / waist. This is the
idea of low outer and high inner conductance (Kannan, Vempala and Vetta 2004).
"""

from math import log
from types import ModuleType

import numpy as np

NEIGHBOURS = 20  # these bridge chance gaps along a thin curve; the nearer half tell close curves apart
SLICES = 8  # of equal size, along a cluster's longest axis
CUTS = np.arange(2, SLICES - 1)  # a waist leaves so many slices on one side: from a quarter to three quarters
DOUBT = 0.25  # a light border is partly luck, so one of weight b counts as b + DOUBT × (1 + √b)
CHANCE = 0.4  # one cloud in d dimensions seldom scores over CHANCE / d
MOST_DIMENSIONS = 8  # beyond these, what chance scores falls no further


class Links:
    """Each row's links to its nearest rows, weighted in two ways: for NEIGHBOURS, and for half as many."""

    def __init__(self, twin: ModuleType, rows: np.ndarray, axes: np.ndarray) -> None:
        """`axes` holds the same rows in few enough columns to find each cluster's longest axis quickly."""
        count = min(NEIGHBOURS, max(len(rows) // 2, 1))
        distances, self.neighbours = map(np.asarray, twin.nearest_neighbors(rows, count))
        distances = np.maximum(distances / (distances.max() or 1), 1e-12)  # copies are near, but not at 0
        self.weights = [link_weights(distances, self.neighbours, m) for m in ((count + 1) // 2, count)]
        self.axes, self.dimension = axes, min(intrinsic_dimension(distances), rows.shape[1])

    @property
    def chance(self) -> float:
        """The separation that rows with no clusters seldom reach."""
        return CHANCE / np.clip(self.dimension, 2, MOST_DIMENSIONS)

    def separation(self, labels: np.ndarray) -> tuple[float, float]:
        """Σ p(1 − p) × depth, over clusters with a share p of the rows: all of them, and the real ones.

        p(1 − p) is the share of the pairs of rows that a cluster tells apart from the others.
        """
        shares, depths = np.bincount(labels) / len(labels), self.depths(labels)
        terms = shares * (1 - shares) * depths
        return float(terms.sum()), float(terms[depths > 0].sum())

    def depths(self, labels: np.ndarray) -> np.ndarray:
        """Each cluster's bottleneck, from −1 to 1, in the graph that shows it best."""
        k, slices = labels.max() + 1, labels * SLICES + self.slices(labels)
        ratios = []
        for weights in self.weights:
            between = self.between(slices, k * SLICES, weights).reshape(k, SLICES, k, SLICES)
            touching, inside = between.sum(axis=(1, 3)), np.einsum("aiaj->aij", between)
            one_row = touching.sum(axis=1) / np.bincount(labels)  # the unit: the usual row's links
            np.fill_diagonal(touching, 0)
            borders, waist = touching.max(axis=1) / one_row, waists(inside) / one_row
            ratios.append((borders + DOUBT * (1 + np.sqrt(borders))) / np.maximum(waist, 1e-12))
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

    def slices(self, labels: np.ndarray) -> np.ndarray:
        """Each row's slice of its cluster, along that cluster's first principal axis."""
        slices = np.empty_like(labels)
        for cluster in range(labels.max() + 1):
            members = np.flatnonzero(labels == cluster)
            centred = self.axes[members] - self.axes[members].mean(axis=0)
            along = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
            slices[members[np.argsort(along, kind="stable")]] = np.arange(len(along)) * SLICES // len(along)
        return slices


def link_weights(distances: np.ndarray, neighbours: np.ndarray, count: int) -> np.ndarray:
    """exp(−d² / (sᵢ·sⱼ)) / max(sᵢ, sⱼ)², where s is a row's mean distance to its `count` nearest.

    The divisor makes links light where rows are sparse, so that a valley is a bottleneck too.
    """
    scales = distances[:, :count].mean(axis=1)
    own, other = scales[:, None], scales[neighbours[:, :count]]
    sparseness = np.maximum(np.maximum(own, other), np.quantile(scales, 0.05))  # or a clump outweighs all
    return np.exp(-np.minimum(distances[:, :count] ** 2 / (own * other), 20)) / sparseness**2


def waists(inside: np.ndarray) -> np.ndarray:
    """Each cluster's lightest cut between slices. One that is off the middle is scaled up to match."""
    severed = np.array([inside[:, :cut, cut:].sum(axis=(1, 2)) for cut in CUTS])
    balance = 4 * (CUTS / SLICES) * (1 - CUTS / SLICES)
    return (severed / balance[:, None]).min(axis=0)


def intrinsic_dimension(distances: np.ndarray) -> float:
    """In d dimensions, twice as many neighbours lie within 2^(1/d) times the distance."""
    growth = np.median(distances[:, -1] / distances[:, (distances.shape[1] - 1) // 2])
    return log(2) / log(growth) if growth > 1 else np.inf
