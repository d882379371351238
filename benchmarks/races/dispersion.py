"""The Calinski–Harabasz and Davies–Bouldin scores of labels made beforehand. Quality: that score."""

from functools import partial
from importlib import import_module

import numpy as np

from benchmarks.data import Dataset, embeddings, groups
from benchmarks.race import OURS, Answer, Call, Race
from benchmarks.races.silhouette import best_score, labelled


def calling(module: str, points: np.ndarray, labellings: np.ndarray, score: str) -> Call:
    function = getattr(import_module(module), f"{score}_score")
    return lambda: Answer([function(points, labels) for labels in labellings])


CONTENDERS = {OURS: partial(calling, "twinclust"), "scikit-learn": partial(calling, "sklearn.metrics")}

RACES = [
    Race(
        f"dispersion/{score}-{dataset}",
        partial(labelled, dataset, range(10, 11), "euclidean"),
        CONTENDERS,
        best_score,
        {"score": score},
    )
    for score in ("calinski_harabasz", "davies_bouldin")
    for dataset in (Dataset(groups, 200, 4), Dataset(groups, 200_000, 8), Dataset(embeddings, 20_000, 128))
]
