"""Spectral clustering of the same graph. Quality: the normalised cut of that graph.

The dense race is bound by LAPACK on both sides: a Cholesky factorisation for us, and LU for the peer.
"""

from functools import partial
from typing import Any

import numpy as np

from benchmarks.data import Dataset, digits, groups
from benchmarks.race import OURS, Answer, Arrays, Call, Contender, Race


def rows(dataset: Dataset) -> Arrays:
    return {"points": dataset.load()}


def fitting(model: Any, points: np.ndarray) -> Call:
    return lambda: Answer((model.fit(points).labels_, model.affinity_matrix_))


def ours(points: np.ndarray, **options: Any) -> Call:
    from twinclust import SpectralClustering

    return fitting(SpectralClustering(random_state=0, **options), points)


def scikit_learn(points: np.ndarray, **options: Any) -> Call:
    from sklearn.cluster import SpectralClustering

    return fitting(SpectralClustering(random_state=0, n_jobs=-1, **options), points)


def normalised_cut(value: tuple[np.ndarray, Any], **arrays: np.ndarray) -> float:
    labels, graph = value
    members = (labels[:, None] == np.unique(labels)).astype(float)
    between = members.T @ (graph @ members - graph.diagonal()[:, None] * members)
    return float((1 - between.diagonal() / between.sum(axis=1)).sum())


def race(dataset: Dataset, k: int, solver: str, affinity: str = "nearest_neighbors", **options: Any) -> Race:
    peer = partial(scikit_learn, eigen_solver=solver)
    contenders: dict[str, Contender] = {OURS: ours, f"scikit-learn ({solver})": peer}
    options |= {"n_clusters": k, "affinity": affinity}
    return Race(
        f"spectral/{dataset}-k{k}-{affinity}", partial(rows, dataset), contenders, normalised_cut, options
    )


RACES = [
    race(Dataset(groups, 500, 4), 5, "arpack"),
    race(Dataset(digits, 1_797, 64), 10, "lobpcg"),
    race(Dataset(groups, 20_000, 2), 10, "arpack"),
    race(Dataset(groups, 20_000, 8), 10, "lobpcg"),
    race(Dataset(groups, 2_000, 8), 10, "arpack", "rbf", gamma=0.1),
]
