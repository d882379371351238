"""Kernel k-means from one start to the end, its rbf matrix included. Quality: the inertia.

scikit-learn has no kernel k-means, so the peer is what its users write: its matrix, and NumPy's products.
"""

from functools import partial

import numpy as np

from benchmarks.data import Dataset, digits, embeddings, groups, uniform
from benchmarks.race import OURS, Answer, Arrays, Call, Contender, Race


def rows_and_start(dataset: Dataset, k: int) -> Arrays:
    """The first k rows are the first centres."""
    points = dataset.load()
    start = np.where(np.arange(len(points)) < k, np.arange(len(points)), -1)
    return {"points": points, "start": start, "gamma": np.array([2 / points.var(axis=0).sum()], float)}


def ours(points: np.ndarray, start: np.ndarray, gamma: np.ndarray) -> Call:
    from twinclust import KernelKMeans

    model = KernelKMeans(start.max() + 1, gamma=gamma[0], init=start)
    return lambda: Answer(model.fit(points).inertia_, model.n_iter_)


def numpy_products(points: np.ndarray, start: np.ndarray, gamma: np.ndarray) -> Call:
    from sklearn.metrics.pairwise import rbf_kernel

    def fit() -> Answer:
        gram, members, iterations = rbf_kernel(points, gamma=gamma[0]), start, 0
        while True:
            shares = (members == np.arange(start.max() + 1)[:, None]).astype(gram.dtype)
            shares /= shares.sum(axis=1, keepdims=True)
            means = shares @ gram
            squares = 1 - 2 * means + (means * shares).sum(axis=1, keepdims=True)
            labels = squares.argmin(axis=0)
            if (labels == members).all() or iterations == 300:
                return Answer(squares.min(axis=0).sum(), iterations)
            members, iterations = labels, iterations + 1

    return fit


def inertia(value: float, **arrays: np.ndarray) -> float:
    return value


CONTENDERS: dict[str, Contender] = {OURS: ours, "NumPy": numpy_products}


def race(dataset: Dataset, k: int) -> Race:
    return Race(f"kernel-kmeans/{dataset}-k{k}", partial(rows_and_start, dataset, k), CONTENDERS, inertia)


RACES = [
    race(Dataset(groups, 300, 4), k=5),
    race(Dataset(uniform, 4_000, 2), k=10),
    race(Dataset(digits, 1_797, 64), k=10),
    race(Dataset(embeddings, 4_000, 384), k=20),
]
