"""k-medoids for a table too long to measure every pair. Any row may still become a medoid.

A sample finds the clusters, but seldom holds their most central rows. So each cluster makes a shortlist
from all its rows, and FasterPAM swaps among those alone, as judged by a far larger sample.
"""

from math import fsum
from typing import Any, NamedTuple

import numpy as np

from twinclust.contract.inputs import SMALLEST_WEIGHT, Chance
from twinclust.contract.kmedoids import Medoids
from twinclust.contract.metrics import MetricLike
from twinclust.contract.sparse import is_sparse
from twinclust.models.base import numpy_rng, twin
from twinclust.models.remembered import Remembered

ROUNDS = 3  # of shortlisting and swapping; the clusters move a little in each
JUDGES = 6  # the larger sample is so many times the first
HEATS = ((48, 256), (768, 6))  # a cluster's rows are ranked against so many of its sample, and so many kept
BLOCK = 4096  # rows ranked at a time


def draw_sample(count: int, weights: Any, size: int, rng: Chance) -> tuple[np.ndarray, np.ndarray]:
    """Priority sampling (Duffield, Lund and Thorup 2007): shuffled rows, and the weight each stands for."""
    weights = np.ones(count) if weights is None else weights / weights.max()
    generator = numpy_rng(rng)
    priorities = weights / (1 - generator.random_sample(count))
    ranked = least(-priorities, size + 1)
    rows, threshold = generator.permutation(ranked[:size]), priorities[ranked[size]] if size < count else 0
    return rows, np.maximum(weights[rows], max(threshold, SMALLEST_WEIGHT))


def distances_to(backend: str, known: Remembered, rows: np.ndarray) -> np.ndarray:
    """From each of the rows to each known row."""
    if known.metric == "precomputed":
        return np.asarray(known.queries(rows), float)
    return np.asarray(twin(backend).pairwise_distances(rows, known.points(backend), known.metric))


def total(distances: np.ndarray, weights: Any) -> float:
    if weights is not None:
        distances = np.where(weights, distances, 0) * weights
    return fsum(distances.tolist())


class MedoidSearch(NamedTuple):
    backend: str
    known: Remembered
    weights: Any
    max_iter: int

    def improve(self, medoids: np.ndarray, sample_size: int, rng: Chance) -> Medoids:
        """Better medoids than these, if there are any, and a label for every row."""
        known, k, iterations = self.known, len(medoids), 0
        metric: MetricLike
        judges, shares = draw_sample(len(known), self.weights, JUDGES * sample_size, rng)
        judge_rows = known.subset(judges).rows
        nearest = known.subset(medoids).nearest(self.backend, 1, known.rows)
        for _ in range(ROUNDS if self.max_iter else 0):
            labels = nearest.indices.ravel()
            clusters = zip(members(labels, k), members(labels[judges], k), strict=True)
            shortlists = [self.shortlist(rows, judges[own], shares[own]) for rows, own in clusters]
            candidates = np.concatenate([medoids, np.setdiff1d(np.concatenate(shortlists), medoids)])
            chosen = known.subset(candidates)
            if known.foreign or is_sparse(known.rows):  # the twins' k-medoids takes these only as distances
                points, metric, queries = None, "precomputed", distances_to(self.backend, chosen, judge_rows)
            else:
                points, metric, queries = chosen.points(self.backend), known.metric, judge_rows
            fit = twin(self.backend).kmedoids(points, range(k), shares, metric, self.max_iter, queries)
            iterations += fit.iterations
            if list(fit.medoids) == list(range(k)):
                break
            medoids = candidates[fit.medoids]
            nearest = known.subset(medoids).nearest(self.backend, 1, known.rows)
        inertia = total(nearest.distances.ravel(), self.weights)
        return Medoids(medoids, nearest.indices.ravel(), inertia, iterations)

    def shortlist(self, rows: np.ndarray, judges: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """The rows of a cluster that are nearest, in all, to its judges."""
        if not len(judges):
            return rows[:0]
        for asked, kept in HEATS:
            panel, costs = self.known.subset(judges[:asked]), []
            for start in range(0, len(rows), BLOCK):
                block = self.known.subset(rows[start : start + BLOCK]).rows
                costs.append(np.einsum("ij,j->i", distances_to(self.backend, panel, block), shares[:asked]))
            rows = rows[least(np.concatenate(costs), kept)]
        return rows


def least(values: np.ndarray, count: int) -> np.ndarray:
    """The places of the `count` least values; on a tie, the first."""
    limit = np.partition(values, count)[count] if count < len(values) else np.inf
    places = np.flatnonzero(values <= limit)
    return places[np.argsort(values[places], kind="stable")[:count]]


def members(labels: np.ndarray, k: int) -> list[np.ndarray]:
    """The places of each label, rising."""
    order = np.argsort(labels.astype(np.min_scalar_type(k)), kind="stable")  # a radix sort, for small types
    return np.split(order, np.bincount(labels, minlength=k).cumsum()[:-1])
