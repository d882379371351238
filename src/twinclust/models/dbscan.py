"""The DBSCAN estimator."""

import warnings
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from twinclust.contract import inputs
from twinclust.contract.neighbours import NOISE
from twinclust.contract.sparse import is_sparse
from twinclust.models.base import Estimator, TakesGraph, running, twin
from twinclust.models.eps import choose_eps, cluster, is_one_cluster
from twinclust.models.input.fit_data import as_sample_weights
from twinclust.models.remembered import Remembered, check_search_hints, remember, remember_some


class DBSCAN(TakesGraph, ClusterMixin, Estimator):
    """Clusters of any shape where rows are dense, and noise (−1) where they are not.

    Parameters
    ----------
    eps : float or "auto"
        Rows at most this far apart are neighbours. "auto" takes it from `suggest_eps`, and warns if that
        leaves nearly all clustered rows in one cluster.
    min_samples : int
        A core row has this many neighbours, or this much weight in them, counting itself.
    metric : str or callable
        Any of docs/metrics.md. With "precomputed", X holds each row's distances to the rows that are fitted;
        if it is sparse, a pair that it does not store is out of reach.
    metric_params : dict or None
        The metric's parameters.
    algorithm, leaf_size : as in scikit-learn
        They are checked, but cannot change the answer.
    p : float or None
        The power for `metric="minkowski"`. None is 2.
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
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float | None = None,
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.eps = eps
        self.min_samples = min_samples
        self.metric = metric
        self.metric_params = metric_params
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.backend = backend
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X. `y` is ignored."""
        check_search_hints(self.algorithm, self.leaf_size)
        known, eps = remember(X, self.metric, self.p, self.metric_params, self), self.eps
        with running(self.backend, self.n_jobs):
            sample_weight = as_sample_weights(self.backend, sample_weight, len(known))
            if isinstance(eps, str):
                inputs.check_choice("eps, unless a number,", eps, ["auto"])
                eps = choose_eps(self.backend, known, self.min_samples, sample_weight, "steady")
            found = cluster(self.backend, known, eps, self.min_samples, sample_weight)
        known.prepared.clear()  # free the tree before the core rows are copied
        self.labels_, self.eps_ = np.asarray(found.labels, np.int32), float(eps)
        if self.eps == "auto" and is_one_cluster(self.labels_):
            warnings.warn(
                'eps="auto" found no gap in density that splits the rows, so nearly all are one cluster or '
                "noise. If you expect groups, scale the columns, or try HDBSCAN or GaussianMixture.",
                UserWarning,
                stacklevel=2,
            )
        self.core_sample_indices_ = cores = np.asarray(found.is_core).nonzero()[0]
        has_rows = not known.is_precomputed
        self._cores = known.subset(cores) if has_rows else known.with_rows(np.empty((len(cores), 0)))
        self.components_ = self._cores.rows
        return self

    @cached_property
    def _cores(self) -> Remembered:
        """`fit` sets this. A model whose attributes were set by hand makes it on first use."""
        rows = self.components_ if is_sparse(self.components_) else np.asarray(self.components_)
        if 0 in rows.shape:
            return Remembered(rows, "precomputed" if self.metric == "precomputed" else "nan_euclidean")
        return remember_some(rows, self.metric, self.p, self.metric_params)

    def predict(self, X: Any) -> np.ndarray:
        """For each new row, the lowest cluster with a core row within `eps_`, or −1.

        New rows never become core rows or join clusters together. The fitted rows get `labels_`.
        """
        if not hasattr(self, "labels_"):
            check_is_fitted(self, "labels_")
        known, cores, chosen = self._cores, self.core_sample_indices_, twin(self.backend)
        rows, labels = known.encode(X, self), np.take(self.labels_, cores)
        with running(self.backend, self.n_jobs):
            if not len(cores):
                known.with_rows(np.ones((1, rows.shape[1]))).nearest(self.backend, 1, rows)  # checks X
                return np.full(rows.shape[0], NOISE, np.int32)
            points = known.points(self.backend) if known.foreign is None else None
            blocks = [rows[:, cores]] if known.is_precomputed else (block for _, block in known.blocks(rows))
            found = [chosen.dbscan_predict(points, labels, each, self.eps_, known.metric) for each in blocks]
        return np.concatenate(found, dtype=np.int32)
