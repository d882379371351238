"""Give each row to its nearest centre, with a model made beforehand. Quality: the inertia of the labels."""

from functools import partial
from importlib import import_module

import numpy as np

from benchmarks.data import Dataset, embeddings, groups, pixels, uniform
from benchmarks.race import Answer, Call, Contender, Race
from benchmarks.races._kmeans import for_each_estimator, points_and_centres


def estimator(module: str, points: np.ndarray, centres: np.ndarray) -> Call:
    model = import_module(module).KMeans(len(centres), init=centres, n_init=1, max_iter=1)
    # Two copies of each centre leave it in place; with one, intelex would hand over to scikit-learn.
    model.fit(np.repeat(centres, 2, axis=0))
    return lambda: Answer(model.predict(points))


def faiss(points: np.ndarray, centres: np.ndarray) -> Call:
    from faiss import IndexFlatL2

    index = IndexFlatL2(points.shape[1])
    index.add(centres)
    return lambda: Answer(index.search(points, 1)[1].ravel())


def fastkmeanspp(points: np.ndarray, centres: np.ndarray) -> Call:
    from fastkmeanspp import KMeans

    model = KMeans(len(centres), n_jobs=-1)
    model.cluster_centers_ = centres.astype(np.float32)
    return lambda: Answer(model.predict(points))


def superkmeans(points: np.ndarray, centres: np.ndarray) -> Call:
    from superkmeans import SuperKMeans

    model, rounded = SuperKMeans(*centres.shape), centres.astype(np.float32)
    return lambda: Answer(model.assign(np.asarray(points, dtype=np.float32), rounded))


def inertia(labels: np.ndarray, points: np.ndarray, centres: np.ndarray) -> float:
    return np.square(points - centres.astype(np.float64)[labels]).sum()


CONTENDERS: dict[str, Contender] = {
    **for_each_estimator(estimator),
    "faiss": faiss,
    "fastkmeanspp": fastkmeanspp,
    "SuperKMeans": superkmeans,
}


def race(dataset: Dataset, k: int) -> Race:
    return Race(f"predict/{dataset}-k{k}", partial(points_and_centres, dataset, k), CONTENDERS, inertia)


RACES = [
    race(Dataset(groups, 200, 4), k=5),
    race(Dataset(uniform, 100_000, 2), k=100),
    race(Dataset(pixels, 273_280, 3, bits=32), k=16),
    race(Dataset(groups, 1_000_000, 16), k=64),
    race(Dataset(embeddings, 20_000, 768, bits=32), k=256),
]
