"""The algorithms that can make segments, and what each needs."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

import twinclust
from twinclust.tables.preparing import Preparation
from twinclust.tables.rules import Centres, Mixture, Rule

_MOST_AXES = 128


class Algorithm(NamedTuple):
    title: str
    estimator: str  # its name in `twinclust`
    options: dict[str, Any]
    most_rows: int  # a longer table is sampled, since choosing k takes about a hundred fits
    saved: bool = True  # whether centres or a mixture can stand in for the rows
    takes_k: bool = True
    numbers: bool = True
    categories: bool | None = False  # None: only where the user names them, or numbers are few


ALGORITHMS = {
    "kmeans": Algorithm("k-means", "KMeans", {"n_init": 4}, 10_000),
    "kmodes": Algorithm("k-modes", "KModes", {}, 10_000, numbers=False, categories=True),
    "kprototypes": Algorithm("k-prototypes", "KPrototypes", {}, 10_000, categories=True),
    # Without a wide floor, a component would shrink onto rows that share a count or a cap.
    "gmm": Algorithm("a Gaussian mixture", "GaussianMixture", {"reg_covar": 0.02, "tol": 1e-4}, 5_000),
    "bisecting": Algorithm("bisecting k-means", "BisectingKMeans", {"n_init": 4}, 10_000),
    # A canopy's own centre is somebody's row, so k-means moves it to a mean.
    "canopy": Algorithm("k-means within canopies", "CanopyKMeans", {}, 10_000),
    "kernel": Algorithm("kernel k-means", "KernelKMeans", {}, 2_000, saved=False),
    "agglomerative": Algorithm(
        "Ward's agglomerative method", "AgglomerativeClustering", {}, 3_000, saved=False
    ),
    "divisive": Algorithm("divisive analysis", "DivisiveClustering", {}, 2_000, saved=False),
    # A medoid is somebody's row, so no model is saved and no card shows it.
    "kmedoids": Algorithm("k-medoids", "KMedoids", {}, 3_000, saved=False, categories=None),
    "dbscan": Algorithm("DBSCAN", "DBSCAN", {}, 10_000, saved=False, takes_k=False),
    "hdbscan": Algorithm("HDBSCAN", "HDBSCAN", {}, 10_000, saved=False, takes_k=False),
}
AUTO = ALGORITHMS["kmeans"]._replace(categories=None)


def suited(name: str, preparation: Preparation) -> str:
    """The algorithm for "auto", and k-prototypes' plainer relative if the table has one kind of column."""
    if name not in ("auto", "kprototypes"):
        return name
    return "kmeans" if not preparation.categories else "kprototypes" if preparation.numbers else "kmodes"


@dataclass(frozen=True)
class Method:
    """An algorithm, set up for one table's prepared rows: `numbers` columns, then codes."""

    name: str
    numbers: int
    gamma: float
    seed: int
    backend: str

    @classmethod
    def for_rows(cls, name: str, rows: np.ndarray, numbers: int, seed: int, backend: str) -> "Method":
        gamma = float(rows[:, :numbers].std(axis=0).mean() / 2) if numbers else 1.0
        return cls(name, numbers, gamma, seed, backend)

    @property
    def algorithm(self) -> Algorithm:
        return ALGORITHMS[self.name]

    def estimator(self, rows: np.ndarray, **options: Any) -> Any:
        """An unfitted estimator. Of the usual options, it gets those that it has."""
        estimator = getattr(twinclust, self.algorithm.estimator)(**self.algorithm.options)
        usual = {
            "backend": self.backend,
            "random_state": self.seed,
            "categorical": list(range(self.numbers, rows.shape[1])),
            "n_components": options.get("n_clusters"),
        }
        if self.name == "kprototypes":
            usual["gamma"] = self.gamma
        if self.name == "kmedoids" and usual["categorical"]:
            usual |= {"metric": "gower", "metric_params": {"categorical": usual["categorical"]}}
        known = estimator.get_params()
        return estimator.set_params(
            **{key: value for key, value in (usual | options).items() if key in known}
        )

    def rule(self, fitted: Any, rows: np.ndarray) -> Rule:
        """The rule that a fitted estimator leaves. k-means first settles on all the rows."""
        if self.name == "gmm":
            return Mixture(fitted.weights_, fitted.means_, fitted.covariances_)
        centres = np.asarray(fitted.cluster_centers_, float)
        if self.name == "kmeans" and len(rows) > len(fitted.labels_):
            centres = self.estimator(rows, n_clusters=len(centres), init=centres).fit(rows).cluster_centers_
        return Centres(np.nan_to_num(centres), self.numbers, self.gamma)

    def points(self, rows: np.ndarray) -> np.ndarray:
        """The rows as points whose squared distances are those of k-prototypes: each level gets an axis.

        Where levels are many, each gets a random direction in fewer axes, which nearly keeps the distances.
        """
        codes = rows[:, self.numbers :]
        if not codes.size:
            return rows
        row, column = np.nonzero(~np.isnan(codes))
        levels, level = np.unique(codes[row, column] * codes.shape[1] + column, return_inverse=True)
        axes = np.eye(min(len(levels), _MOST_AXES))
        if len(levels) > _MOST_AXES:
            axes = np.random.RandomState(0).choice([-1, 1], (len(levels), _MOST_AXES)) / np.sqrt(_MOST_AXES)
        has = sparse.csr_array((np.ones(len(row)), (row, level)), (len(rows), len(levels)))
        return np.hstack([rows[:, : self.numbers], has @ axes * np.sqrt(self.gamma / 2)])
