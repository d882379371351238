"""DBSCAN. Quality: the rows that are clustered, which is the same for every exact version.

eps is a multiple of the median distance at which a row becomes a core row. 1 leaves much noise and many small
clusters; 1.5 is near the usual knee in few columns. A race leaves out the peers that are far behind the
fastest one in it.
"""

from functools import partial
from importlib import import_module

import numpy as np

from benchmarks.data import Dataset, digits, embeddings, groups, housing
from benchmarks.race import OURS, Answer, Arrays, Call, Contender, Race

MIN_SAMPLES = 5


def points_and_eps(dataset: Dataset, multiple: float) -> Arrays:
    points = dataset.load()
    squares = (np.square(points - row).sum(axis=1) for row in points[:: len(points) // 21])
    typical = np.median([np.partition(each, MIN_SAMPLES - 1)[MIN_SAMPLES - 1] for each in squares])
    return {"points": points, "eps": np.array(multiple * np.sqrt(float(typical)))}


def estimator(module: str, points: np.ndarray, eps: np.ndarray) -> Call:
    kind = import_module(module).DBSCAN
    return lambda: Answer(kind(float(eps), min_samples=MIN_SAMPLES, n_jobs=-1).fit(points).labels_)


def grid(points: np.ndarray, eps: np.ndarray) -> Call:
    from dbscan import DBSCAN

    return lambda: Answer(DBSCAN(points, eps=float(eps), min_samples=MIN_SAMPLES)[0])


def clustered(labels: np.ndarray, **_: np.ndarray) -> float:
    return float(np.count_nonzero(labels >= 0))


CONTENDERS: dict[str, Contender] = {
    OURS: partial(estimator, "twinclust"),
    "scikit-learn": partial(estimator, "sklearn.cluster"),
    "intelex": partial(estimator, "sklearnex.cluster"),
    "dbscan": grid,
}


def race(dataset: Dataset, multiple: float, *peers: str) -> Race:
    contenders = {name: CONTENDERS[name] for name in (OURS, *peers)}
    data = partial(points_and_eps, dataset, multiple)
    return Race(f"dbscan/{dataset}-x{multiple}", data, contenders, clustered)


RACES = [
    race(Dataset(groups, 300, 2), 1.5, "dbscan"),
    race(Dataset(groups, 1_000_000, 2), 1.5, "dbscan"),
    race(Dataset(groups, 50_000, 5), 1.5, "dbscan"),
    race(Dataset(housing, 20_000, 8), 1.5, "scikit-learn", "intelex", "dbscan"),
    race(Dataset(groups, 20_000, 14), 1.1, "intelex"),
    race(Dataset(groups, 20_000, 32), 1, "scikit-learn", "intelex"),
    race(Dataset(digits, 1_797, 64), 1.1, "intelex"),
    race(Dataset(embeddings, 6_000, 384, bits=32), 1, "scikit-learn", "intelex"),
]
