"""The DBSCAN estimator."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin

from twinclust.contract import inputs
from twinclust.contract.neighbours import NOISE
from twinclust.models.base import Estimator, fitting_rows, new_rows, running, twin
from twinclust.models.eps import choose_eps
from twinclust.models.input.fit_data import as_sample_weights
from twinclust.models.remembered import Remembered, as_metric, tag_metric


class DBSCAN(ClusterMixin, Estimator):
    """Clusters of any shape where rows are dense, and noise (−1) where they are not.

    Parameters
    ----------
    eps : float or "auto"
        Rows at most this far apart are neighbours. "auto" takes it from `suggest_eps`.
    min_samples : int
        A core row has this many neighbours, or this much weight in them, counting itself.
    metric : "euclidean", "cosine", "nan_euclidean" or "precomputed"
        With "precomputed", X holds each row's distances to the rows that are fitted.
    p : None or 2
        Only so that `metric="minkowski", p=2` works.
    backend : "fast" or "reference"
        Which twin does the work.
    n_jobs : int or None
        The most threads to use. None means every core that the process is allowed.

    Attributes
    ----------
    labels_ : array of shape (n_samples,), each row's cluster or −1
    core_sample_indices_ : array, the numbers of the core rows
    components_ : array, a copy of the core rows; it has no columns if the distances are precomputed
    eps_ : float, the `eps` that was used
    """

    def __init__(
        self,
        eps: float | str = 0.5,
        *,
        min_samples: int = 5,
        metric: str = "euclidean",
        p: float | None = None,
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.eps = eps
        self.min_samples = min_samples
        self.metric = metric
        self.p = p
        self.backend = backend
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        return tag_metric(super().__sklearn_tags__(), self.metric)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X. `y` is ignored."""
        metric, X = as_metric(self.metric, self.p), fitting_rows(self, X)
        known, eps = Remembered(X, metric), self.eps
        with running(self.backend, self.n_jobs):
            sample_weight = as_sample_weights(self.backend, sample_weight, len(X))
            if isinstance(eps, str):
                inputs.check_choice("eps, unless a number,", eps, ["auto"])
                eps = choose_eps(self.backend, known, self.min_samples, sample_weight, "steady")
            found = twin(self.backend).dbscan(
                known.points(self.backend), eps, self.min_samples, sample_weight, metric
            )
        del known  # and its tree, before the core rows are copied
        self.labels_, self.eps_ = np.asarray(found.labels, np.int32), float(eps)
        self.core_sample_indices_ = cores = np.asarray(found.is_core).nonzero()[0]
        self.components_ = np.empty((len(cores), 0)) if metric == "precomputed" else take_rows(X, cores)
        self._cores = Remembered(self.components_, metric)
        return self

    @cached_property
    def _cores(self) -> Remembered:
        """`fit` sets this. A model whose attributes were set by hand makes it on first use."""
        return Remembered(np.asarray(self.components_), as_metric(self.metric, self.p))

    def predict(self, X: Any) -> np.ndarray:
        """For each new row, the lowest cluster with a core row within `eps_`, or −1.

        New rows never become core rows or join clusters together. The fitted rows get `labels_`.
        """
        X = new_rows(self, X, "labels_")
        cores, metric = self.core_sample_indices_, self._cores.metric
        with running(self.backend, self.n_jobs):
            if not len(cores):
                twin(self.backend).nearest_neighbors(np.ones((1, X.shape[1])), 1, X, metric)  # checks X
                return np.full(len(X), NOISE, np.int32)
            X = X[:, cores] if metric == "precomputed" else X
            labels = twin(self.backend).dbscan_predict(
                self._cores.points(self.backend), np.take(self.labels_, cores), X, self.eps_, metric
            )
        return np.asarray(labels, np.int32)


def take_rows(X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`X[rows]`, which for narrow rows takes several times as long."""
    return X.take(rows, axis=0) if X.flags.c_contiguous else X.T.take(rows, axis=1).T
