"""Starts and canopies, which no peer has: each is timed alone. Quality: the inertia of its centres."""

from functools import partial
from typing import Any

import numpy as np

from benchmarks.data import Dataset, groups
from benchmarks.race import OURS, Answer, Call, Race
from benchmarks.races._kmeans import inertia, points_only

DATASET, K = Dataset(groups, 200_000, 16), 40


def fit(points: np.ndarray, estimator: str, **options: Any) -> Call:
    import twinclust

    model = getattr(twinclust, estimator)(**options)
    return lambda: Answer(model.fit(points).cluster_centers_, getattr(model, "n_iter_", None))


def race(name: str, estimator: str, **options: Any) -> Race:
    return Race(
        name, partial(points_only, DATASET), {OURS: fit}, inertia, {"estimator": estimator, **options}
    )


START_ONLY = {"n_clusters": K, "n_init": 1, "max_iter": 0, "refine": False, "random_state": 0}

RACES = [
    *(
        race(f"start/{DATASET}-k{K}-{init}", "KMeans", init=init, **START_ONLY)
        for init in ("k-means++", "farthest", "farthest-sample", "far-random", "hierarchical", "canopy")
    ),
    race(f"canopy/{DATASET}", "Canopy"),
    race(f"canopy-kmeans/{DATASET}-k{K}", "CanopyKMeans", n_clusters=K),
]
