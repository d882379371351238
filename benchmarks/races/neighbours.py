"""Index some rows, then find the nearest to others. Quality: the sum of the distances to the rows found.

The knn races time a classifier's `fit` and `predict` instead, and their quality is the share that is right.
A race leaves out the peers that are far behind the fastest one in it.
"""

from functools import partial
from importlib import import_module

import numpy as np

from benchmarks.data import Dataset, digits, embeddings, groups, housing, uniform
from benchmarks.race import OURS, Answer, Arrays, Call, Contender, Race

CLASSIFIERS = {OURS: "twinclust", "scikit-learn": "sklearn.neighbors", "intelex": "sklearnex.neighbors"}


def points_and_queries(dataset: Dataset, queries: int) -> Arrays:
    """The table, shuffled and split, with five classes along the sum of its columns."""
    rows = np.random.default_rng(1).permutation(dataset.load())
    classes = np.argsort(np.argsort(rows.sum(axis=1))) * 5 // len(rows)
    parts = {"points": rows[queries:], "queries": rows[:queries]}
    return parts | {"classes": classes[queries:], "truth": classes[:queries]}


def ours(points: np.ndarray, queries: np.ndarray, k: int, **_: np.ndarray) -> Call:
    from twinclust.fast import nearest_neighbors

    return lambda: Answer(nearest_neighbors(points, k, queries).indices)


def searcher(module: str, points: np.ndarray, queries: np.ndarray, k: int, **_: np.ndarray) -> Call:
    kind = import_module(module).NearestNeighbors
    return lambda: Answer(kind(n_neighbors=k, n_jobs=-1).fit(points).kneighbors(queries)[1])


def scipy(points: np.ndarray, queries: np.ndarray, k: int, **_: np.ndarray) -> Call:
    from scipy.spatial import KDTree

    return lambda: Answer(KDTree(points, balanced_tree=False).query(queries, k, workers=-1)[1])


def pykdtree(points: np.ndarray, queries: np.ndarray, k: int, **_: np.ndarray) -> Call:
    from pykdtree.kdtree import KDTree

    return lambda: Answer(KDTree(points).query(queries, k)[1])


def faiss(points: np.ndarray, queries: np.ndarray, k: int, **_: np.ndarray) -> Call:
    from faiss import knn

    return lambda: Answer(knn(queries, points, k)[1])


def classifier(
    module: str, points: np.ndarray, queries: np.ndarray, classes: np.ndarray, k: int, **_: np.ndarray
) -> Call:
    kind = import_module(module).KNeighborsClassifier
    return lambda: Answer(kind(k, n_jobs=-1).fit(points, classes).predict(queries))


def total_distance(indices: np.ndarray, points: np.ndarray, queries: np.ndarray, **_: np.ndarray) -> float:
    columns = indices.reshape(len(queries), -1).T
    return sum(np.linalg.norm(points[each].astype(float) - queries, axis=1).sum() for each in columns)


def accuracy(predicted: np.ndarray, truth: np.ndarray, **_: np.ndarray) -> float:
    return float(np.mean(predicted == truth))


SEARCHERS: dict[str, Contender] = {name: partial(searcher, module) for name, module in CLASSIFIERS.items()}
SEARCHERS |= {OURS: ours, "SciPy": scipy, "pykdtree": pykdtree, "faiss": faiss}


def search_race(dataset: Dataset, queries: int, k: int, peers: list[str]) -> Race:
    contenders = {name: SEARCHERS[name] for name in (OURS, *peers)}
    data = partial(points_and_queries, dataset, queries)
    return Race(f"neighbours/{dataset}-q{queries}-k{k}", data, contenders, total_distance, {"k": k})


def classifier_race(dataset: Dataset, queries: int, k: int) -> Race:
    contenders = {name: partial(classifier, CLASSIFIERS[name]) for name in (OURS, "intelex")}
    data = partial(points_and_queries, dataset, queries)
    return Race(f"knn/{dataset}-q{queries}-k{k}", data, contenders, accuracy, {"k": k})


RACES = [
    search_race(Dataset(groups, 400, 4), queries=100, k=5, peers=["pykdtree", "faiss"]),
    search_race(Dataset(uniform, 100_000, 2, bits=32), queries=50_000, k=1, peers=["pykdtree", "intelex"]),
    search_race(Dataset(groups, 700_000, 3), queries=200_000, k=5, peers=["pykdtree", "intelex"]),
    search_race(Dataset(housing, 20_000, 8), queries=5_000, k=50, peers=["pykdtree", "intelex", "SciPy"]),
    search_race(Dataset(groups, 55_000, 12), queries=5_000, k=10, peers=["pykdtree", "intelex", "faiss"]),
    search_race(Dataset(groups, 53_000, 64), queries=3_000, k=5, peers=["scikit-learn", "intelex", "faiss"]),
    search_race(Dataset(embeddings, 22_000, 384, bits=32), queries=2_000, k=10, peers=["intelex", "faiss"]),
    search_race(Dataset(groups, 1_300, 4_000), queries=300, k=50, peers=["scikit-learn", "intelex", "faiss"]),
    classifier_race(Dataset(digits, 1_797, 64), queries=450, k=5),
    classifier_race(Dataset(groups, 200_000, 4), queries=50_000, k=15),
]
