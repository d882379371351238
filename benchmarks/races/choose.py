"""Choosing k among 2 to 15, against the loop that users of scikit-learn write. Quality: the k chosen."""

from functools import partial

import numpy as np

from benchmarks.data import Dataset, groups
from benchmarks.race import OURS, Answer, Arrays, Call, Race

KS = range(2, 16)


def eight(rows: int, columns: int) -> np.ndarray:
    return groups(rows, columns, count=8)


def table(dataset: Dataset) -> Arrays:
    return {"points": dataset.load()}


def ours(points: np.ndarray, method: str) -> Call:
    from twinclust import choose_k

    return lambda: Answer(choose_k(points, KS, method, random_state=0, verbose=False).k)


def silhouette_loop(points: np.ndarray, method: str) -> Call:
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    def score(k: int) -> float:
        return silhouette_score(points, KMeans(k, random_state=0).fit_predict(points))

    return lambda: Answer(max(KS, key=score))


def fits_alone(points: np.ndarray, method: str) -> Call:
    """The same loop without its silhouettes, which are out of reach at this size. k is the costs' knee."""
    from sklearn.cluster import KMeans

    from twinclust.models.knee import knee

    return lambda: Answer(KS[knee([KMeans(k, random_state=0).fit(points).inertia_ for k in KS])])


def chosen(k: int, **arrays: np.ndarray) -> float:
    return k


ASIDE = "choose_k samples, and does other work than the loop"


def race(dataset: Dataset, method: str, goal: float) -> Race:
    peer = {"scikit-learn": silhouette_loop} if dataset.rows < 10**5 else {"scikit-learn's fits": fits_alone}
    name = f"choose/{dataset}-{method}"
    return Race(name, partial(table, dataset), {OURS: ours, **peer}, chosen, {"method": method}, goal, ASIDE)


RACES = [
    race(Dataset(eight, 500, 4), "silhouette", goal=2),
    race(Dataset(eight, 3_000, 64), "auto", goal=2),
    race(Dataset(eight, 20_000, 10), "silhouette", goal=5),
    race(Dataset(eight, 1_000_000, 10), "auto", goal=1),
]
