"""Sparse rows: generated TF-IDF and one-hot tables. A race's data are arrays, so a matrix comes in parts."""

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.race import OURS, Answer, Arrays, Call, Contender, Race
from benchmarks.races._kmeans import ESTIMATORS, fit_estimator

TOPICS, GROUPS = 50, 8
ON_TOPIC = 0.3  # of a document's words; the rest are anybody's


def documents(n: int, words: int, length: int) -> Arrays:
    """Words follow Zipf's law, in a common order or a topic's. Cells are unsorted, as a vectoriser's are."""
    from sklearn.feature_extraction.text import TfidfTransformer

    rng = np.random.default_rng(0)
    topics = rng.integers(TOPICS, size=n)
    ranks = (words ** rng.random((n, length))).astype(np.int32) - 1
    orders = np.array([rng.permutation(words) for _ in range(TOPICS)], np.int32)
    drawn = np.where(rng.random(ranks.shape) < ON_TOPIC, orders[topics[:, None], ranks], ranks)
    rows = np.arange(n, dtype=np.int32).repeat(length)
    counts = sparse.csr_array((np.ones(drawn.size), (rows, drawn.ravel())), (n, words))
    X = TfidfTransformer().fit_transform(counts)
    columns = rng.permutation(words).astype(np.int32)[X.indices]
    return {
        "values": X.data,
        "columns": columns,
        "starts": X.indptr,
        "shape": np.array(X.shape),
        "topics": topics,
    }


def one_hot(n: int, levels: int, fields: int) -> Arrays:
    """The fields have from 3 to `levels` levels. Half of a row's answers are its group's, and half random."""
    rng = np.random.default_rng(0)
    sizes, groups = np.geomspace(3, levels, fields).astype(int), rng.integers(GROUPS, size=n)
    usual, chance = rng.integers(sizes, size=(GROUPS, fields)), rng.integers(sizes, size=(n, fields))
    columns = np.where(rng.random((n, fields)) < 0.5, usual[groups], chance) + sizes.cumsum() - sizes
    return {
        "values": np.ones(columns.size),
        "columns": columns.ravel().astype(np.int32),
        "starts": np.arange(n + 1, dtype=np.int32) * fields,
        "shape": np.array([n, sizes.sum()]),
    }


def matrix(values: Any, columns: Any, starts: Any, shape: Any, **_: Any) -> Any:
    return sparse.csr_array((values, columns, starts), tuple(shape))


def inertia(centres: Any, **arrays: Any) -> float:
    """Lower is better."""
    rest = (np.square(centres).sum(axis=1) - 2 * matrix(**arrays) @ centres.T).min(axis=1)
    return float(np.square(arrays["values"]).sum() + rest.sum())


def mean_value(found: Any, **_: Any) -> float:
    """The same for every contender that is right."""
    return float(np.mean(found))


def lloyd(module: str, k: int, iterations: int, **arrays: Any) -> Call:
    X = matrix(**arrays)
    return fit_estimator(module, X, k, X[:k].toarray(), iterations)


def default(module: str, model: str, k: int, **arrays: Any) -> Call:
    X, estimator = matrix(**arrays), getattr(import_module(module), model)
    return lambda: Answer(estimator(k, random_state=0).fit(X).cluster_centers_)


def seeding(module: str, k: int, **arrays: Any) -> Call:
    X, choose = matrix(**arrays), import_module(module).kmeans_plusplus
    return lambda: Answer(choose(X, k, random_state=0)[0])


def neighbours(module: str, metric: str, **arrays: Any) -> Call:
    X, estimator = matrix(**arrays), import_module(module).NearestNeighbors
    queries = X[: X.shape[0] // 10]
    return lambda: Answer(estimator(n_neighbors=5, metric=metric, n_jobs=-1).fit(X).kneighbors(queries)[0])


def dbscan(module: str, eps: float, **arrays: Any) -> Call:
    X, estimator = matrix(**arrays), import_module(module).DBSCAN
    return lambda: Answer(estimator(eps, metric="cosine", n_jobs=-1).fit(X).labels_)


def silhouette(module: str, metric: str, **arrays: Any) -> Call:
    X, score = matrix(**arrays), import_module(module).silhouette_score
    return lambda: Answer(score(X, arrays["topics"], metric=metric))


def race(
    contender: Contender,
    size: tuple[int, int, int],
    peers: Any,
    quality: Any,
    data: Any = documents,
    **options: Any,
) -> Race:
    """`peers` gives each library's module, or is scikit-learn's alone."""
    modules = {OURS: "twinclust", "scikit-learn": peers} if isinstance(peers, str) else peers
    return Race(
        name="-".join(map(str, [f"sparse/{contender.__name__}-{size[0]}x{size[1]}", *options.values()])),
        data=partial(data, *size),
        contenders={name: partial(contender, module) for name, module in modules.items()},
        quality=quality,
        options=options,
    )


RACES = [
    race(lloyd, (2000, 5000, 40), ESTIMATORS, inertia, k=10, iterations=5),
    race(lloyd, (100_000, 50_000, 125), ESTIMATORS, inertia, k=30, iterations=15),
    race(lloyd, (100_000, 500, 10), ESTIMATORS, inertia, one_hot, k=10, iterations=10),
    *(
        race(default, size, "sklearn.cluster", inertia, data, model=model, k=k)
        for model in ("KMeans", "MiniBatchKMeans", "BisectingKMeans")
        for data, size, k in [(documents, (20_000, 20_000, 80), 20), (one_hot, (50_000, 500, 10), 10)]
    ),
    race(seeding, (50_000, 50_000, 125), "sklearn.cluster", inertia, k=30),
    race(neighbours, (20_000, 50_000, 125), "sklearn.neighbors", mean_value, metric="cosine"),
    race(dbscan, (8000, 50_000, 125), "sklearn.cluster", mean_value, eps=0.72),
    race(silhouette, (6000, 50_000, 125), "sklearn.metrics", mean_value, metric="euclidean"),
    race(silhouette, (6000, 50_000, 125), "sklearn.metrics", mean_value, metric="cosine"),
]
