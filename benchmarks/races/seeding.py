"""Greedy k-means++, with 2 + ⌊ln k⌋ candidates a centre. Quality: the inertia of the seeds.

faiss is not here: it draws one candidate a centre, which is another algorithm.
"""

from functools import partial
from importlib import import_module

import numpy as np

from benchmarks.data import Dataset, digits, embeddings, groups, uniform
from benchmarks.race import OURS, Answer, Call, Contender, Race
from benchmarks.races._kmeans import inertia, points_only


def kmeans_plusplus(module: str, points: np.ndarray, k: int) -> Call:
    seed = import_module(module).kmeans_plusplus
    return lambda: Answer(seed(points, k, random_state=0)[0])


def fastkmeanspp(points: np.ndarray, k: int) -> Call:
    """fastkmeanspp seeds only within a fit, so these are the first two steps of its `fit`."""
    from fastkmeanspp import KMeans
    from sklearn.utils import check_array

    model = KMeans(k, random_state=0, n_jobs=-1)
    return lambda: Answer(model._init_centroids(check_array(points, dtype=np.float32)))


CONTENDERS: dict[str, Contender] = {
    OURS: partial(kmeans_plusplus, "twinclust"),
    "scikit-learn": partial(kmeans_plusplus, "sklearn.cluster"),
    "intelex": partial(kmeans_plusplus, "onedal.cluster.kmeans_init"),
    "fastkmeanspp": fastkmeanspp,
}


def race(dataset: Dataset, k: int) -> Race:
    return Race(f"seeding/{dataset}-k{k}", partial(points_only, dataset), CONTENDERS, inertia, {"k": k})


RACES = [
    race(Dataset(groups, 200, 4), k=5),
    race(Dataset(digits, 1797, 64), k=10),
    race(Dataset(uniform, 1_000_000, 2), k=16),
    race(Dataset(groups, 200_000, 32, bits=32), k=256),
    race(Dataset(embeddings, 10_000, 768, bits=32), k=64),
]
