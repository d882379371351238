"""k-means of one column, with size limits, and by mini-batches. Quality: the inertia, so lower is better."""

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.data import Dataset, digits, groups, housing
from benchmarks.race import OURS, Answer, Call, Contender, Race
from benchmarks.races import sparse
from benchmarks.races._kmeans import inertia, points_only


def fit(module: str, name: str, result: str, points: np.ndarray, k: int, **options: Any) -> Call:
    kind = getattr(import_module(module), name)
    return lambda: Answer(getattr(kind(k, random_state=0, **options).fit(points), result))


def ckmeans_clusters(points: np.ndarray, k: int) -> Call:
    """It returns each cluster's values, and does not label the rows."""
    from ckmeans import ckmeans

    column = points.ravel()
    return lambda: Answer(ckmeans(column, k))


def column_inertia(found: Any, points: np.ndarray) -> float:
    """From the clusters' values, or from their centres alone."""
    return inertia([[np.mean(cluster)] for cluster in found], points)


def labelled_inertia(labels: np.ndarray, points: np.ndarray) -> float:
    clusters = (points[labels == label] for label in np.unique(labels))
    return sum(np.square(rows - rows.mean(axis=0)).sum() for rows in clusters)


def amounts(rows: int, columns: int) -> np.ndarray:
    """Heavy-tailed, as sums of money are."""
    return np.random.default_rng(0).lognormal(4, 1.5, (rows, columns))


def one_column(dataset: Dataset, k: int) -> Race:
    contenders: dict[str, Contender] = {
        OURS: partial(fit, "twinclust", "KMeans", "cluster_centers_"),
        "ckmeans": ckmeans_clusters,
    }
    return Race(
        f"one-column/{dataset}-k{k}", partial(points_only, dataset), contenders, column_inertia, {"k": k}
    )


def size_limits(dataset: Dataset, k: int, **options: Any) -> Race:
    """Sizes within 10% of equal."""
    contenders: dict[str, Contender] = {
        OURS: partial(fit, "twinclust", "KMeansConstrained", "labels_"),
        "k-means-constrained": partial(fit, "k_means_constrained", "KMeansConstrained", "labels_"),
    }
    options |= {"k": k, "size_min": 9 * dataset.rows // (10 * k), "size_max": 11 * dataset.rows // (10 * k)}
    return Race(
        f"size-limits/{dataset}-k{k}", partial(points_only, dataset), contenders, labelled_inertia, options
    )


def mini_batch(dataset: Dataset, k: int, against_kmeans: bool = False) -> Race:
    contenders: dict[str, Contender] = {
        OURS: partial(fit, "twinclust", "MiniBatchKMeans", "cluster_centers_")
    }
    if against_kmeans:
        contenders["our KMeans"] = partial(fit, "twinclust", "KMeans", "cluster_centers_")
    else:
        contenders["scikit-learn"] = partial(fit, "sklearn.cluster", "MiniBatchKMeans", "cluster_centers_")
    name = f"mini-batch{'-or-full' * against_kmeans}/{dataset}-k{k}"
    aside = "KMeans visits every row in every iteration" if against_kmeans else ""
    return Race(name, partial(points_only, dataset), contenders, inertia, {"k": k}, aside=aside)


def mini_batch_text(module: str, k: int, **arrays: Any) -> Call:
    return fit(module, "MiniBatchKMeans", "cluster_centers_", sparse.matrix(**arrays), k)


RACES = [
    one_column(Dataset(groups, 1_000, 1), 5),
    one_column(Dataset(amounts, 50_000, 1), 30),
    one_column(Dataset(groups, 1_000_000, 1), 10),
    size_limits(Dataset(groups, 300, 2), 5),
    size_limits(Dataset(digits, 1_797, 64), 10),
    size_limits(Dataset(groups, 20_000, 16), 20, n_init=1),
    mini_batch(Dataset(groups, 1_000, 4), 8),
    mini_batch(Dataset(housing, 20_000, 9), 8),
    mini_batch(Dataset(groups, 1_000_000, 32), 100),
    mini_batch(Dataset(groups, 200_000, 32), 100, against_kmeans=True),
    Race(
        "mini-batch/documents-20kx30k-k20",
        partial(sparse.documents, 20_000, 30_000, 100),
        {
            OURS: partial(mini_batch_text, "twinclust"),
            "scikit-learn": partial(mini_batch_text, "sklearn.cluster"),
        },
        sparse.inertia,
        {"k": 20},
    ),
]
