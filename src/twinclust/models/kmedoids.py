"""The k-medoids estimator: FasterPAM from random starts, on every row or on samples."""

import warnings
from functools import cached_property
from math import gcd
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted

from twinclust.contract import inputs
from twinclust.contract.inputs import Chance
from twinclust.contract.kmedoids import Medoids, as_medoids
from twinclust.models.base import Estimator, TakesSparse, as_rng, running, twin
from twinclust.models.input.densify import densified
from twinclust.models.input.fit_data import as_sample_weights
from twinclust.models.remembered import Remembered, remember, remember_some
from twinclust.models.sampled_medoids import MedoidSearch, distances_to, draw_sample, total

MOST_ROWS = 20_000  # up to here, every pair of rows is measured
SAMPLE, SAMPLE_PER_CLUSTER = 8_000, 20
WIDE = 100  # columns, beyond which a second start costs too much for what it gains


class KMedoids(TakesSparse, ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, Estimator):
    """Clusters whose centres are rows of the data, under any distance.

    Parameters
    ----------
    n_clusters : int
    metric : str or callable
        Any of docs/metrics.md. "gower" takes a frame of numbers and categories.
    p : float
        Minkowski's power.
    metric_params : dict or None
    init : "random" or array
        The row numbers of the first medoids.
    n_init : int or "auto"
        How many random starts to try. "auto" is 2, or 1 if X has more than 100 columns.
    max_iter : int
        The most passes over the rows in one run.
    sample_size : int, "auto" or None
        A longer table is searched by way of a sample of this size. None never samples. "auto" samples
        beyond 20,000 rows, and warns that it does. Precomputed distances are never sampled.
    random_state, backend, n_jobs
        As for `KMeans`.

    Attributes
    ----------
    medoid_indices_ : array of shape (n_clusters,), the medoids' row numbers
    cluster_centers_ : those rows of X: a frame for "gower" on a frame, and None for "precomputed"
    labels_ : array of shape (n_samples,), each row's nearest medoid
    inertia_ : float, the weighted sum of every row's distance (not squared) to its medoid
    n_iter_ : int, the passes in the best run
    sample_size_ : int, the rows among which every swap was tried: all, unless they were sampled
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: Any = "euclidean",
        p: float | None = None,
        metric_params: dict[str, Any] | None = None,
        init: Any = "random",
        n_init: int | str = "auto",
        max_iter: int = 300,
        sample_size: int | str | None = "auto",
        random_state: Any = None,
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.sample_size = sample_size
        self.random_state = random_state
        self.backend = backend
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X. `y` is ignored."""
        known = remember(X, self.metric, self.p, self.metric_params, self)
        inputs.check_cluster_count(self.n_clusters, len(known))
        rng, given, size = as_rng(self.random_state), self._given_start(len(known)), self._sample_size(known)
        with running(self.backend, self.n_jobs):
            weights = as_sample_weights(self.backend, sample_weight, len(known))
            weights = None if weights is None else np.asarray(weights)
            if size == len(known):
                best = self._best(known, weights, given, rng)
            else:
                best = self._sampled(known, weights, given, size, rng)
        self.medoid_indices_, self.labels_ = np.asarray(best.medoids), np.asarray(best.labels, np.int32)
        self.inertia_, self.n_iter_, self.sample_size_ = best.inertia, best.iterations, size
        self._medoids = known.subset(self.medoid_indices_)
        self.cluster_centers_ = None if known.is_precomputed else densified(self._medoids.rows)
        if known.coding is not None:
            self.cluster_centers_ = _safe_indexing(X, self.medoid_indices_)
        if (found := np.count_nonzero(np.bincount(self.labels_, weights))) < self.n_clusters:
            message = f"the metric tells only {found} clusters apart, fewer than n_clusters={self.n_clusters}"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def _given_start(self, count: int) -> np.ndarray | None:
        if isinstance(self.init, str):
            inputs.check_choice("init, unless row numbers,", self.init, ["random"])
            return None
        medoids = as_medoids(self.init, count)
        if len(medoids) != self.n_clusters:
            raise ValueError(f"init has {len(medoids)} row numbers, but n_clusters={self.n_clusters}")
        return np.array(medoids)

    def _sample_size(self, known: Remembered) -> int:
        n, size = len(known), self.sample_size
        if size not in (None, "auto"):
            inputs.check_count('sample_size, unless "auto" or None,', size, least=self.n_clusters)
        if size is None or known.is_precomputed or (size == "auto" and n <= MOST_ROWS):
            return n
        if size == "auto" and (size := max(SAMPLE, SAMPLE_PER_CLUSTER * self.n_clusters)) < n:
            message = (
                f"{n:,} rows are too many to try every swap, so the search starts from a sample of {size:,}. "
                "Every row is labelled. Set sample_size to choose for yourself"
            )
            warnings.warn(message, UserWarning, stacklevel=3)
        return min(int(size), n)

    def _best(self, known: Remembered, weights: Any, given: Any, rng: Chance) -> Medoids:
        runs: Any = (1 if known.rows.shape[1] > WIDE else 2) if self.n_init == "auto" else self.n_init
        inputs.check_count('n_init, unless "auto",', runs)
        n, kmedoids = len(known), twin(self.backend).kmedoids
        if given is not None:
            known = known.dense(self.backend)
            return kmedoids(known.points(self.backend), given, weights, known.metric, self.max_iter)
        order = np.arange(n)
        if not known.is_precomputed:
            known.check(self.backend)  # so that an error numbers the rows as the user does
            order = scattered(n)
            known, weights = known.subset(order), None if weights is None else weights[order]
        known = known.dense(self.backend)
        points = known.points(self.backend)
        starts = (random_rows(n, self.n_clusters, rng) for _ in range(runs))
        fits = (kmedoids(points, start, weights, known.metric, self.max_iter) for start in starts)
        best, labels = min(fits, key=lambda fit: fit.inertia), np.empty(n, np.int32)
        labels[order] = best.labels
        return best._replace(medoids=order[best.medoids], labels=labels)

    def _sampled(self, known: Remembered, weights: Any, start: Any, size: int, rng: Chance) -> Medoids:
        inputs.check_count("max_iter", self.max_iter, least=0)
        known.check(self.backend)  # so that an error numbers the rows as the user does
        if start is None:
            rows, shares = draw_sample(len(known), weights, size, rng)
            start = rows[self._best(known.subset(rows), shares, None, rng).medoids]
        return MedoidSearch(self.backend, known, weights, self.max_iter).improve(start, size, rng)

    @cached_property
    def _medoids(self) -> Remembered:
        """`fit` sets this. A model whose attributes were set by hand makes it on first use."""
        if self.metric == "precomputed":
            return remember(np.zeros((len(self.medoid_indices_),) * 2), "precomputed")
        return remember_some(self.cluster_centers_, self.metric, self.p, self.metric_params)

    def transform(self, X: Any) -> np.ndarray:
        """The distance from each row to each medoid."""
        rows = self._new_rows(X)
        with running(self.backend, self.n_jobs):
            return distances_to(self.backend, self._medoids, rows)

    def predict(self, X: Any) -> np.ndarray:
        """The number of each row's nearest medoid."""
        return self._nearest(X).indices.ravel().astype(np.int32)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of these rows about the fitted medoids, so that higher is better."""
        distances = self._nearest(X).distances.ravel()
        return -total(distances, as_sample_weights(self.backend, sample_weight, len(distances)))

    def _nearest(self, X: Any) -> Any:
        rows = self._new_rows(X)
        with running(self.backend, self.n_jobs):
            return self._medoids.nearest(self.backend, 1, rows)

    def _new_rows(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        rows = self._medoids.encode(X, self)
        return rows[:, self.medoid_indices_] if self._medoids.is_precomputed else rows

    @property
    def _n_features_out(self) -> int:
        return len(self._medoids)


def scattered(count: int) -> np.ndarray:
    """Every row number, each far from the last. In sorted rows, a medoid would creep along one swap a row."""
    step = int(0.618 * count)
    while gcd(step, count) != 1:
        step += 1
    return np.arange(count) * step % count


def random_rows(count: int, k: int, rng: Chance) -> list[int]:
    """k different rows, by Floyd's algorithm."""
    chosen: dict[int, None] = {}
    for last in range(count - k, count):
        row = int(rng.random() * (last + 1))
        chosen[last if row in chosen else row] = None
    return list(chosen)
