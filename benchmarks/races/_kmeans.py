"""What the k-means races share. A peer that needs float32 converts inside its call, as its user must."""

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.data import Dataset
from benchmarks.race import OURS, Answer, Arrays, Call, Contender

# Where each library keeps a KMeans with scikit-learn's interface.
ESTIMATORS = {OURS: "twinclust", "scikit-learn": "sklearn.cluster", "intelex": "sklearnex.cluster"}
BLOCK = 4096


def points_only(dataset: Dataset) -> Arrays:
    return {"points": dataset.load()}


def points_and_centres(dataset: Dataset, k: int) -> Arrays:
    """The data and k distinct rows of it, so that no cluster starts empty."""
    points = dataset.load()
    drawn = np.random.default_rng(1).choice(points, size=min(4 * k, len(points)), replace=False)
    _, firsts = np.unique(drawn, axis=0, return_index=True)
    return {"points": points, "centres": drawn[np.sort(firsts)[:k]]}


def inertia(found: Any, points: np.ndarray, **_: np.ndarray) -> float:
    """The sum of squared distances to the nearest of the centres found, in float64. Lower is better."""
    centres = np.asarray(found, dtype=np.float64)
    squares = np.square(centres).sum(axis=1)
    total = 0.0
    for start in range(0, len(points), BLOCK):
        block = points[start : start + BLOCK].astype(np.float64)
        nearest = (block @ (-2 * centres.T) + squares).argmin(axis=1)
        total += np.square(block - centres[nearest]).sum()
    return total


def for_each_estimator(contender: Contender, **keywords: Any) -> dict[str, Contender]:
    return {name: partial(contender, module, **keywords) for name, module in ESTIMATORS.items()}


def fit_estimator(
    module: str, points: np.ndarray, k: int, centres: np.ndarray | None = None, iterations: int | None = None
) -> Call:
    """Start from the centres, or else k-means++; stop after the iterations, or else by the default rule."""
    estimator = import_module(module).KMeans
    init = "k-means++" if centres is None else centres
    stopping = {} if iterations is None else {"max_iter": iterations, "tol": 0.0}
    plain = {"refine": False} if module == ESTIMATORS[OURS] else {}

    def call() -> Answer:
        model = estimator(k, init=init, n_init=1, random_state=0, **stopping, **plain).fit(points)
        return Answer(model.cluster_centers_, model.n_iter_)

    return call


def fit_faiss(points: np.ndarray, k: int, iterations: int, centres: np.ndarray | None = None) -> Call:
    """faiss does less than the rest: it labels no rows at the end, and its k-means++ draws one candidate."""
    import faiss

    start = None if centres is None else centres.astype(np.float32)
    seeding = {"init_method": faiss.ClusteringInitMethod_KMEANS_PLUS_PLUS} if centres is None else {}
    every_row = {"max_points_per_centroid": len(points), "min_points_per_centroid": 1}

    def call() -> Answer:
        model: Any = faiss.Kmeans(points.shape[1], k, niter=iterations, **every_row, **seeding)
        model.train(points, init_centroids=start)
        return Answer(model.centroids, len(model.obj))

    return call


def fit_fastkmeanspp(points: np.ndarray, k: int, iterations: int, centres: np.ndarray | None = None) -> Call:
    """fastkmeanspp has no stopping rule. Nor has it an `init`, so given centres replace its seeding step."""
    from fastkmeanspp import KMeans

    def call() -> Answer:
        model: Any = KMeans(k, n_iter=iterations, random_state=0, n_jobs=-1)
        if centres is not None:
            model._init_centroids = lambda _: centres.astype(np.float32)
        return Answer(model.fit(points).cluster_centers_, iterations)

    return call


FITTERS = {**for_each_estimator(fit_estimator), "faiss": fit_faiss, "fastkmeanspp": fit_fastkmeanspp}
