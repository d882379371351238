"""OPTICS and DBCV. Quality: the rows in a cluster, and the score, which ties in its trees can move."""

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.data import Dataset, digits, groups
from benchmarks.race import OURS, Answer, Arrays, Call, Race
from benchmarks.races.dbscan import clustered
from benchmarks.races.mean_shift import MODULES, table


def fit(module: str, points: np.ndarray, **options: Any) -> Call:
    kind = import_module(module).OPTICS
    return lambda: Answer(kind(**options).fit(points).labels_)


def race(dataset: Dataset, **options: Any) -> Race:
    contenders = {name: partial(fit, module) for name, module in MODULES.items()}
    name = f"optics/{dataset}" + "-max_eps" * bool(options)
    return Race(name, partial(table, dataset), contenders, clustered, options, goal=10)


def sliced(dataset: Dataset) -> Arrays:
    points = dataset.load()
    return {"points": points, "labels": points[:, 0].argsort().argsort() * 5 // len(points)}


def score(module: str, name: str, points: np.ndarray, labels: np.ndarray) -> Call:
    function = getattr(import_module(module), name)
    return lambda: Answer(function(points, labels))


def dbcv(dataset: Dataset) -> Race:
    contenders = {
        OURS: partial(score, "twinclust", "dbcv_score"),
        "hdbscan": partial(score, "hdbscan.validity", "validity_index"),
    }
    return Race(f"dbcv/{dataset}", partial(sliced, dataset), contenders, lambda value, **arrays: value)


RACES = [
    race(Dataset(groups, 300, 2)),
    race(Dataset(groups, 15_000, 3)),
    race(Dataset(groups, 10_000, 2), max_eps=0.2),
    race(Dataset(digits, 1_797, 64)),
    dbcv(Dataset(groups, 10_000, 4)),
]
