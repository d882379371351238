"""HDBSCAN and Genie, each against its fastest peer: the whole fit, exact on our side.

Quality: for HDBSCAN the rows that are clustered, and for Genie the largest cluster. Ties move both a little.
The embeddings have length 1, and race as Euclidean because the peer's cosine is far slower than that.
"""

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.data import Dataset, digits, embeddings, groups, housing
from benchmarks.race import OURS, Answer, Arrays, Call, Race


def fit(module: str, name: str, points: np.ndarray, **options: Any) -> Call:
    kind = getattr(import_module(module), name)
    return lambda: Answer(kind(**options).fit_predict(points))


def table(dataset: Dataset) -> Arrays:
    return {"points": dataset.load()}


def clustered(labels: np.ndarray, points: np.ndarray) -> float:
    return float(np.count_nonzero(labels >= 0))


def largest(labels: np.ndarray, points: np.ndarray) -> float:
    return float(np.bincount(labels).max())


def hdbscan(dataset: Dataset, size: int) -> Race:
    modules = {OURS: "twinclust", "hdbscan-rs": "hdbscan_rs"}
    contenders = {who: partial(fit, module, "HDBSCAN") for who, module in modules.items()}
    options = {"min_cluster_size": size}
    return Race(f"hdbscan/{dataset}-m{size}", partial(table, dataset), contenders, clustered, options)


def genie(dataset: Dataset, k: int) -> Race:
    contenders = {OURS: partial(fit, "twinclust", "Genie"), "genieclust": partial(fit, "genieclust", "Genie")}
    return Race(f"genie/{dataset}-k{k}", partial(table, dataset), contenders, largest, {"n_clusters": k})


RACES = [
    hdbscan(Dataset(groups, 1_000, 2), 5),
    hdbscan(Dataset(groups, 1_000_000, 2), 10),
    hdbscan(Dataset(groups, 100_000, 5), 10),
    hdbscan(Dataset(housing, 20_000, 8), 25),
    hdbscan(Dataset(groups, 20_000, 16), 10),
    hdbscan(Dataset(digits, 1_797, 64), 15),
    hdbscan(Dataset(groups, 1_000, 768), 15),
    hdbscan(Dataset(embeddings, 4_000, 384), 10),
    genie(Dataset(groups, 1_000, 2), 10),
    genie(Dataset(groups, 500_000, 2), 40),
    genie(Dataset(housing, 20_000, 8), 10),
    genie(Dataset(embeddings, 3_000, 384), 20),
]
