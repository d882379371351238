"""The default KMeans against one run of scikit-learn's, and its inertia against the best of ten runs.

Each call fits with three seeds, so that luck counts for less. Quality: the median inertia, lower is better.
The goal is to be no slower than the single run, and no worse than the ten.
"""

from functools import partial
from importlib import import_module
from statistics import median
from typing import Any

import numpy as np

from benchmarks.data import Dataset, embeddings, groups, housing, pixels, uniform
from benchmarks.race import OURS, Answer, Call, Contender, Race
from benchmarks.races._kmeans import ESTIMATORS, points_only

SEEDS = range(3)


def fit_seeds(library: str, name: str, points: np.ndarray, k: int, **options: Any) -> Call:
    estimator = getattr(import_module(ESTIMATORS[library]), name)
    return lambda: Answer([estimator(k, random_state=seed, **options).fit(points) for seed in SEEDS])


def median_inertia(models: list[Any], points: np.ndarray) -> float:
    """Worked out afresh in float64, from each model's labels and centres."""
    centres = (model.cluster_centers_.astype(np.float64)[model.labels_] for model in models)
    return median(float(np.square(points - own).sum()) for own in centres)


def race(kind: str, contenders: dict[str, Contender], goal: float, dataset: Dataset, k: int) -> Race:
    data = partial(points_only, dataset)
    return Race(f"{kind}/{dataset}-k{k}", data, contenders, median_inertia, {"k": k}, goal)


def defaults(name: str) -> dict[str, Contender]:
    return {library: partial(fit_seeds, library, name) for library in (OURS, "scikit-learn")}


TEN_RUNS = {"ten runs": partial(fit_seeds, "scikit-learn", "KMeans", n_init=10)}
refine = partial(race, "refine", defaults("KMeans") | TEN_RUNS, 1.0)
bisect = partial(race, "bisect", defaults("BisectingKMeans"), 3.0)

RACES = [
    refine(Dataset(groups, 5_000, 2), 15),
    refine(Dataset(housing, 20_433, 9), 8),
    refine(Dataset(groups, 100_000, 8), 4),
    refine(Dataset(pixels, 50_000, 3), 32),
    refine(Dataset(groups, 20_000, 20), 50),
    refine(Dataset(embeddings, 5_000, 256, bits=32), 24),
    bisect(Dataset(groups, 200, 4), 8),
    bisect(Dataset(housing, 20_433, 9), 12),
    bisect(Dataset(pixels, 273_280, 3), 64),
    bisect(Dataset(uniform, 20_000, 20), 20),
    bisect(Dataset(groups, 100_000, 20), 50),
    bisect(Dataset(embeddings, 10_000, 256, bits=32), 32),
]
