"""Merging along a graph of each row's 8 nearest in its first two columns. Quality: the sum of the heights."""

from functools import partial
from importlib import import_module

import numpy as np

from benchmarks.data import Dataset, groups, uniform
from benchmarks.race import OURS, Answer, Arrays, Call, Race
from benchmarks.races.linkage import total_height

NEIGHBOURS = 8


def calling(module: str, points: np.ndarray, method: str) -> Call:
    from sklearn.neighbors import kneighbors_graph

    graph = kneighbors_graph(points[:, :2], NEIGHBOURS)
    model = import_module(module).AgglomerativeClustering(
        8, connectivity=graph, linkage=method, compute_distances=True
    )
    return lambda: Answer(model.fit(points).distances_)


def load(dataset: Dataset) -> Arrays:
    return {"points": dataset.load()}


CONTENDERS = {OURS: partial(calling, "twinclust"), "scikit-learn": partial(calling, "sklearn.cluster")}

RACES = [
    Race(
        f"connected/{method}-{dataset}", partial(load, dataset), CONTENDERS, total_height, {"method": method}
    )
    for method, dataset in [
        ("ward", Dataset(uniform, 200, 4)),
        ("ward", Dataset(groups, 20_000, 8)),
        ("average", Dataset(uniform, 10_000, 8)),
        ("single", Dataset(uniform, 50_000, 2)),
    ]
]
