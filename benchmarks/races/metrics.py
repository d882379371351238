"""Other metrics than Euclidean. Quality: the rows clustered, or the total distance to the neighbours."""

from functools import partial
from importlib import import_module

import numpy as np

from benchmarks.data import Dataset, groups
from benchmarks.race import OURS, Answer, Arrays, Call, Race
from benchmarks.races.dbscan import clustered
from benchmarks.races.neighbours import CLASSIFIERS, points_and_queries

EARTH_RADIUS_KM = 6371.0


def places(rows: int, columns: int) -> np.ndarray:
    """Latitudes and longitudes in radians: overlapping towns in a region about 1,000 km across."""
    return np.radians(groups(rows, columns) / 2 + (48, 8))


def answers(rows: int, columns: int) -> np.ndarray:
    """Yes or no, with about one yes in five."""
    return groups(rows, columns) > 1.7


def points_of(dataset: Dataset) -> Arrays:
    return {"points": dataset.load()}


def hot_spots(module: str, points: np.ndarray, km: float) -> Call:
    model = import_module(module).DBSCAN(km / EARTH_RADIUS_KM, metric="haversine", n_jobs=-1)
    return lambda: Answer(model.fit(points).labels_)


def search(module: str, points: np.ndarray, queries: np.ndarray, metric: str, p: float, **_: Arrays) -> Call:
    model = import_module(module).NearestNeighbors(metric=metric, p=p, n_jobs=-1)
    if metric == "jaccard":
        points, queries = points != 0, queries != 0
    return lambda: Answer(model.fit(points).kneighbors(queries)[0])


def total(distances: np.ndarray, **_: np.ndarray) -> float:
    return float(distances.sum())


def dbscan_race(dataset: Dataset, km: float) -> Race:
    contenders = {
        OURS: partial(hot_spots, "twinclust"),
        "scikit-learn": partial(hot_spots, "sklearn.cluster"),
    }
    return Race(
        f"metrics/dbscan-{dataset}-haversine", partial(points_of, dataset), contenders, clustered, {"km": km}
    )


def search_race(dataset: Dataset, queries: int, metric: str, *peers: str, p: float = 2) -> Race:
    contenders = {name: partial(search, CLASSIFIERS[name]) for name in (OURS, *peers)}
    data, options = partial(points_and_queries, dataset, queries), {"metric": metric, "p": p}
    return Race(f"metrics/neighbours-{dataset}-q{queries}-{metric}", data, contenders, total, options)


RACES = [
    dbscan_race(Dataset(places, 2_000, 2), km=20),
    dbscan_race(Dataset(places, 300_000, 2), km=1),
    search_race(Dataset(groups, 55_000, 32), 5_000, "manhattan", "intelex", "scikit-learn"),
    search_race(Dataset(groups, 22_000, 16), 2_000, "chebyshev", "scikit-learn"),
    search_race(Dataset(groups, 11_000, 8), 1_000, "minkowski", "intelex", "scikit-learn", p=3),
    search_race(Dataset(groups, 11_000, 64), 1_000, "correlation", "scikit-learn"),
    search_race(Dataset(answers, 11_000, 64), 1_000, "hamming", "scikit-learn"),
    search_race(Dataset(answers, 11_000, 64), 1_000, "jaccard", "scikit-learn"),
]
