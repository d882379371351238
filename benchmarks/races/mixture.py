"""Gaussian mixtures. Quality: minus the mean log-likelihood of the rows, worked out by SciPy.

In `mixture` both libraries take the same steps of EM from the same start. In `mixture-fit` each finds its own
start by k-means and stops by the same rule. In `mixture-defaults` each keeps its own rule too, and ours is a
thousand times stricter, so read the iterations and the quality. `mixture-proba` times `predict_proba`.
Many of the digits' pixels are constant in a cluster, so there the quality reflects each library's floor.
"""

import warnings
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.data import Dataset, digits, embeddings, groups, housing, uniform
from benchmarks.race import OURS, Answer, Call, Contender, Race
from benchmarks.races._kmeans import points_and_centres

MODULES = {OURS: "twinclust", "scikit-learn": "sklearn.mixture"}
JUDGED_ROWS = 20_000


def given_start(points: np.ndarray, centres: np.ndarray, kind: str) -> dict[str, Any]:
    """Equal round Gaussians at the centres, each as wide as the data."""
    k, d = centres.shape
    ones = {"full": np.tile(np.eye(d), (k, 1, 1)), "tied": np.eye(d), "diag": np.ones((k, d))}
    precisions = ones.get(kind, np.ones(k)) / points.var(axis=0).mean()
    return {"weights_init": np.full(k, 1 / k), "means_init": centres, "precisions_init": precisions}


def fit(module: str, points: np.ndarray, centres: np.ndarray, kind: str, **stopping: Any) -> Call:
    warnings.simplefilter("ignore")
    start = given_start(points, centres, kind) if "max_iter" in stopping else {}
    estimator = import_module(module).GaussianMixture

    def call() -> Answer:
        model = estimator(len(centres), covariance_type=kind, random_state=0, **start, **stopping).fit(points)
        return Answer((kind, model.weights_, model.means_, model.covariances_), model.n_iter_)

    return call


def predict_proba(module: str, points: np.ndarray, centres: np.ndarray, kind: str) -> Call:
    warnings.simplefilter("ignore")
    start = given_start(points, centres, kind)
    model = import_module(module).GaussianMixture(len(centres), covariance_type=kind, max_iter=2, **start)
    model.fit(points[:JUDGED_ROWS])
    return lambda: Answer(model.predict_proba(points))


def on_one_thread(contender: Contender, **arguments: Any) -> Call:
    """scikit-learn's small matrix products are often quicker so."""
    from threadpoolctl import threadpool_limits

    call = contender(MODULES["scikit-learn"], **arguments)
    threadpool_limits(1)
    return call


def surprise(found: Any, points: np.ndarray, **_: np.ndarray) -> float:
    from scipy.special import logsumexp
    from scipy.stats import Covariance, multivariate_normal

    kind, weights, means, covariances = found
    rows, logs = points[:JUDGED_ROWS].astype(float), []
    for component, mean in enumerate(means):
        matrix = covariances if kind == "tied" else covariances[component]
        matrix = matrix if matrix.ndim == 2 else matrix * np.eye(len(mean))
        factor = Covariance.from_cholesky(np.linalg.cholesky(matrix.astype(float)))
        logs.append(np.log(weights[component]) + multivariate_normal.logpdf(rows, mean, factor))
    return -logsumexp(logs, axis=0).mean()


def doubt(found: np.ndarray, **_: np.ndarray) -> float:
    """The mean probability that a row is not of its likeliest component."""
    return 1 - found.max(axis=1).mean()


def race(family: str, dataset: Dataset, k: int, kind: str, **stopping: Any) -> Race:
    contender, quality = (predict_proba, doubt) if family == "mixture-proba" else (fit, surprise)
    return Race(
        name=f"{family}/{dataset}-k{k}-{kind}",
        data=partial(points_and_centres, dataset, k),
        contenders={name: partial(contender, module) for name, module in MODULES.items()}
        | {"sklearn 1 thread": partial(on_one_thread, contender)},
        quality=quality,
        options={"kind": kind, **stopping},
    )


def steps(dataset: Dataset, k: int, kind: str, iterations: int = 20) -> Race:
    return race("mixture", dataset, k, kind, max_iter=iterations, tol=0.0)


RACES = [
    steps(Dataset(groups, 300, 2), 3, "full"),
    steps(Dataset(groups, 100_000, 16), 8, "full"),
    steps(Dataset(groups, 100_000, 64), 32, "diag"),
    steps(Dataset(embeddings, 5_000, 768, bits=32), 20, "diag", 10),
    steps(Dataset(groups, 30_000, 21), 12, "tied"),
    steps(Dataset(groups, 10_000, 100, bits=32), 10, "tied", 10),
    steps(Dataset(uniform, 200_000, 3, bits=32), 10, "spherical", 10),
    steps(Dataset(uniform, 20_000, 50, bits=32), 20, "diag"),
    steps(Dataset(uniform, 5_000, 150, bits=32), 5, "full", 10),
    steps(Dataset(embeddings, 5_000, 384, bits=32), 4, "full", 5),
    race("mixture-fit", Dataset(digits, 1797, 64), 10, "full", tol=1e-3),
    race("mixture-fit", Dataset(housing, 20_433, 9), 6, "full", tol=1e-3),
    race("mixture-defaults", Dataset(groups, 300, 2), 3, "full"),
    race("mixture-defaults", Dataset(groups, 50_000, 10), 10, "full"),
    race("mixture-proba", Dataset(groups, 200_000, 12), 10, "full"),
]
