"""k-medoids by each library's default call, from the rows. Quality: every row's distance to its medoid."""

from functools import partial

import numpy as np

from benchmarks.data import Dataset, digits, groups, housing
from benchmarks.race import OURS, Answer, Arrays, Call, Contender, Race


def rows(dataset: Dataset) -> Arrays:
    return {"points": dataset.load()}


def ours(points: np.ndarray, k: int) -> Call:
    from twinclust import KMedoids

    model = KMedoids(k, random_state=0)
    return lambda: Answer(model.fit(points).medoid_indices_)


def faster_pam(points: np.ndarray, k: int) -> Call:
    from kmedoids import KMedoids

    model = KMedoids(k, metric="euclidean", random_state=0)
    return lambda: Answer(model.fit(points).medoid_indices_)


def one_batch_pam(points: np.ndarray, k: int) -> Call:
    from onebatch import OneBatchPAM

    model = OneBatchPAM(k, random_state=0)
    return lambda: Answer(model.fit(points).medoid_indices_)


def total_distance(medoids: np.ndarray, points: np.ndarray) -> float:
    from scipy.spatial.distance import cdist

    return float(cdist(points, points[medoids]).min(axis=1).sum())


def race(dataset: Dataset, k: int, peer: str) -> Race:
    peers: dict[str, Contender] = {"kmedoids": faster_pam, "onebatch": one_batch_pam}
    contenders: dict[str, Contender] = {OURS: ours, peer: peers[peer]}
    return Race(f"kmedoids/{dataset}-k{k}", partial(rows, dataset), contenders, total_distance, {"k": k})


RACES = [
    race(Dataset(groups, 500, 4), 5, "kmedoids"),
    race(Dataset(digits, 1_797, 64), 10, "kmedoids"),
    race(Dataset(housing, 5_000, 8), 30, "kmedoids"),
    race(Dataset(groups, 10_000, 16), 20, "kmedoids"),
    race(Dataset(groups, 200_000, 16), 20, "onebatch"),
]
