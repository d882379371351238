"""Mean shift and BIRCH, against scikit-learn. Quality: the peaks or subclusters found, which should match."""

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.data import Dataset, groups, housing
from benchmarks.race import OURS, Answer, Arrays, Call, Race

MODULES = {OURS: "twinclust", "scikit-learn": "sklearn.cluster"}
CENTRES = {"MeanShift": "cluster_centers_", "Birch": "subcluster_centers_"}


def fit(module: str, name: str, points: np.ndarray, **options: Any) -> Call:
    kind = getattr(import_module(module), name)
    return lambda: Answer(getattr(kind(**options).fit(points), CENTRES[name]))


def table(dataset: Dataset) -> Arrays:
    return {"points": dataset.load()}


def count(centres: np.ndarray, points: np.ndarray) -> float:
    return len(centres)


def race(work: str, name: str, dataset: Dataset, **options: Any) -> Race:
    contenders = {who: partial(fit, module, name) for who, module in MODULES.items()}
    return Race(f"{work}/{dataset}", partial(table, dataset), contenders, count, options)


mean_shift, birch = partial(race, "mean-shift", "MeanShift"), partial(race, "birch", "Birch")

RACES = [
    mean_shift(Dataset(groups, 300, 2)),
    mean_shift(Dataset(groups, 20_000, 3), bandwidth=4, bin_seeding=True),
    mean_shift(Dataset(housing, 5_000, 9), bandwidth=3, bin_seeding=True),
    birch(Dataset(groups, 300, 2)),
    birch(Dataset(groups, 100_000, 8), threshold=4),
    birch(Dataset(groups, 5_000, 100), threshold=14),
]
