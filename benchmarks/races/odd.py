"""Whole plain fits on inputs unlike those the kernels were tuned on. Quality: inertia."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.data import embeddings, groups, housing
from benchmarks.race import OURS, Answer, Arrays, Call, Race
from benchmarks.races._kmeans import ESTIMATORS, for_each_estimator, inertia

ITERATIONS = 15


def fit(
    module: str, points: Any, k: int, weights: Any = None, frame: bool = False, cosine: bool = False
) -> Call:
    """The peers have no cosine k-means, so their users normalise the rows first."""
    from sklearn.preprocessing import normalize

    is_ours, estimator = module == ESTIMATORS[OURS], import_module(module).KMeans
    options = {"refine": False, "metric": "cosine" if cosine else "euclidean"} if is_ours else {}
    if frame:
        points = import_module("pandas").DataFrame(points).add_prefix("column ")

    def call() -> Answer:
        model = estimator(k, n_init=1, max_iter=ITERATIONS, tol=0.0, random_state=0, **options)
        model.fit(normalize(points) if cosine and not is_ours else points, sample_weight=weights)
        return Answer(model.cluster_centers_, model.n_iter_)

    return call


def race(name: str, make: Callable[[], np.ndarray], k: int, weighted: bool = False, **options: bool) -> Race:
    def data() -> Arrays:
        points = make()
        return {"points": points, **({"weights": rng().lognormal(size=len(points))} if weighted else {})}

    quality = cosine_inertia if options.get("cosine") else inertia
    return Race(f"odd-fit/{name}-k{k}", data, for_each_estimator(fit), quality, {"k": k, **options})


def cosine_inertia(found: Any, points: np.ndarray, **_: np.ndarray) -> float:
    centres, rows = (table / np.linalg.norm(table, axis=1, keepdims=True) for table in (found, points))
    return inertia(centres, rows) / 2


def rng() -> np.random.Generator:
    return np.random.default_rng(7)


def in_order(points: np.ndarray) -> np.ndarray:
    return points[points[:, 0].argsort()]


RACES = [
    race("one-column-300kx1", lambda: groups(300_000, 1), k=7),
    race("two-centres-300kx37", lambda: groups(300_000, 37), k=2),
    race("many-centres-20kx11-f32", lambda: groups(20_000, 11).astype(np.float32), k=4096),
    race("fortran-100kx23", lambda: np.asfortranarray(groups(100_000, 23)), k=12),
    race("dataframe-housing", lambda: housing(20_433, 9), k=6, frame=True),
    race("dataframe-300x5", lambda: groups(300, 5), k=3, frame=True),
    race("weights-100kx13", lambda: groups(100_000, 13), k=20, weighted=True),
    race("cosine-20kx301-f32", lambda: 3 * embeddings(20_000, 301).astype(np.float32), k=30, cosine=True),
    race("duplicates-200kx7", lambda: rng().poisson(0.7, (200_000, 7)), k=25),
    race("sorted-200kx5", lambda: in_order(groups(200_000, 5)), k=33),
    race("heavy-tails-100kx19", lambda: rng().standard_t(1.5, (100_000, 19)), k=16),
]
