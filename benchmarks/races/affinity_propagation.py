"""Affinity propagation from the rows. Quality: the squared distances, plus a price for each exemplar."""

from functools import partial
from typing import Any

import numpy as np

from benchmarks.data import Dataset, digits, groups
from benchmarks.race import OURS, Answer, Arrays, Call, Contender, Race


def rows(dataset: Dataset) -> Arrays:
    return {"points": dataset.load()}


def fitting(model: Any, points: np.ndarray) -> Call:
    return lambda: Answer(model.fit(points).cluster_centers_indices_, model.n_iter_)


def ours(points: np.ndarray) -> Call:
    from twinclust import AffinityPropagation

    return fitting(AffinityPropagation(), points)


def scikit_learn(points: np.ndarray) -> Call:
    from sklearn.cluster import AffinityPropagation

    return fitting(AffinityPropagation(random_state=0), points)


def net_cost(exemplars: np.ndarray, points: np.ndarray) -> float:
    from scipy.spatial.distance import cdist

    squares = cdist(points, points, "sqeuclidean")
    return float(squares[:, exemplars].min(axis=1).sum() + len(exemplars) * np.median(squares))


CONTENDERS: dict[str, Contender] = {OURS: ours, "scikit-learn": scikit_learn}

RACES = [
    Race(f"affinity-propagation/{dataset}", partial(rows, dataset), CONTENDERS, net_cost)
    for dataset in (Dataset(groups, 200, 4), Dataset(digits, 1_797, 64), Dataset(groups, 2_500, 8))
]
