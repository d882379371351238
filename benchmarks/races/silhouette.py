"""The mean silhouette of labels made beforehand. Quality: that score."""

from functools import partial

import numpy as np

from benchmarks.data import Dataset, digits, embeddings, groups, pixels, uniform
from benchmarks.race import OURS, Answer, Arrays, Call, Contender, Race


def labelled(dataset: Dataset, counts: range, metric: str) -> Arrays:
    """For each k, every row goes with the nearest of k random rows."""
    from sklearn.metrics import pairwise_distances, pairwise_distances_argmin

    points, rng = dataset.load(), np.random.default_rng(0)
    labellings = [pairwise_distances_argmin(points, rng.choice(points, k, replace=False)) for k in counts]
    if metric == "nan_euclidean":
        points[:, 1:][rng.random(points[:, 1:].shape) < 0.1] = np.nan
    if metric == "precomputed":
        points = pairwise_distances(points)
    return {"points": points, "labellings": np.array(labellings)}


def ours(points: np.ndarray, labellings: np.ndarray, metric: str) -> Call:
    from twinclust import silhouette_scores

    return lambda: Answer(silhouette_scores(points, labellings, metric=metric))


def scikit_learn(points: np.ndarray, labellings: np.ndarray, metric: str, n_jobs: int | None = None) -> Call:
    from sklearn.metrics import pairwise_distances, silhouette_score

    def scores() -> Answer:
        table, kind = points, metric
        if metric == "nan_euclidean":  # its silhouette refuses missing values
            table, kind = pairwise_distances(points, metric=metric, n_jobs=n_jobs), "precomputed"
            np.fill_diagonal(table, 0)  # with n_jobs, rounding leaves a little there, which it refuses too
        return Answer([silhouette_score(table, labels, metric=kind, n_jobs=n_jobs) for labels in labellings])

    return scores


def best_score(scores: list[float], **arrays: np.ndarray) -> float:
    return max(scores)


CONTENDERS: dict[str, Contender] = {
    OURS: ours,
    "scikit-learn": scikit_learn,
    "sklearn n_jobs": partial(scikit_learn, n_jobs=-1),
}


def race(dataset: Dataset, k: int | range, metric: str = "euclidean") -> Race:
    counts = k if isinstance(k, range) else range(k, k + 1)
    name = f"silhouette/{dataset}-k{k if isinstance(k, int) else f'{k[0]}to{k[-1]}'}-{metric}"
    data = partial(labelled, dataset, counts, metric)
    aside = "we count repeated rows once" if dataset.make is pixels else ""
    return Race(name, data, CONTENDERS, best_score, {"metric": metric}, aside=aside)


RACES = [
    race(Dataset(groups, 200, 4), k=5),
    race(Dataset(uniform, 8_000, 2), k=1000),
    race(Dataset(pixels, 8_000, 3, bits=32), k=16),
    race(Dataset(groups, 15_000, 16), k=10),
    race(Dataset(groups, 8_000, 32), k=10),
    race(Dataset(digits, 1_797, 64), k=10),
    race(Dataset(embeddings, 10_000, 384), k=20),
    race(Dataset(embeddings, 2_500, 1536), k=20),
    race(Dataset(embeddings, 5_000, 768, bits=32), k=20, metric="cosine"),
    race(Dataset(groups, 5_000, 12), k=10, metric="nan_euclidean"),
    race(Dataset(groups, 5_000, 8), k=10, metric="precomputed"),
    race(Dataset(groups, 3_000, 12), k=range(2, 16)),
]
