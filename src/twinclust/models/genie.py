"""The Genie estimator."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from twinclust.contract import inputs
from twinclust.contract.metrics import find_metric
from twinclust.models.base import Estimator, running, twin
from twinclust.models.input.metric import GowerCoding
from twinclust.models.remembered import Remembered, remember


class Genie(ClusterMixin, Estimator):
    """A given number of clusters of any shape, the same in any row order.

    Parameters
    ----------
    n_clusters : int
        How many clusters to cut the hierarchy into. Copies of a row are never parted.
    gini_threshold : float from 0 to 1
        How uneven the sizes may be before a smallest cluster must merge. 1 is single linkage.
    metric : str or callable
        Any of docs/metrics.md. With "precomputed" there are no values to break ties by, so row order does.
    metric_params : dict or None
        The metric's parameters.
    backend : "fast" or "reference"
        Which twin does the work.
    n_jobs : int or None
        The most threads to use. None means every core that the process is allowed.

    Attributes
    ----------
    labels_ : array of shape (n_samples,), each row's cluster, numbered by their lowest rows
    n_clusters_ : int, the number of clusters found
    n_distinct_ : int, the number of different rows, which no cut can exceed
    linkage_matrix_ : array of shape (n_samples − 1, 4), every merge, in SciPy's format
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        gini_threshold: float = 0.3,
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.gini_threshold = gini_threshold
        self.metric = metric
        self.metric_params = metric_params
        self.backend = backend
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of X. `y` is ignored."""
        known, order = remember(X, self.metric, None, self.metric_params, self), None
        inputs.check_cluster_count(self.n_clusters, len(known))
        if known.coding is not None:
            known = with_sorted_categories(known, known.coding)
        if known.foreign is not None:  # the twin will see only distances, so it cannot sort the rows
            order = np.lexsort(known.rows.T[::-1])
            known = known.subset(order)
        with running(self.backend, self.n_jobs):
            Z = twin(self.backend).genie(known.points(self.backend), self.gini_threshold, known.metric)
        self.linkage_matrix_ = Z = np.reshape(Z, (-1, 4))
        if order is not None:
            Z[:, :2] = np.sort(np.append(order, len(order) + np.arange(len(Z)))[Z[:, :2].astype(int)])
        self.n_distinct_ = 1 + int(np.count_nonzero(Z[:, 2]))
        if find_metric(known.metric).allows_gaps:  # rows that differ only in their gaps are at distance 0 too
            self.n_distinct_ = len(np.unique(np.fmin(known.rows, np.inf), axis=0))
        self.labels_ = self._cut(self.n_clusters)
        self.n_clusters_ = int(self.labels_.max()) + 1
        return self

    def cut(self, n_clusters: int) -> np.ndarray:
        """The labels for another number of clusters, without another fit."""
        check_is_fitted(self, "linkage_matrix_")
        return self._cut(n_clusters)

    def _cut(self, n_clusters: int) -> np.ndarray:
        Z = np.reshape(self.linkage_matrix_, (-1, 4))
        inputs.check_cluster_count(n_clusters, len(Z) + 1)
        distinct = self.n_distinct_
        if n_clusters > distinct:
            message = f"only {distinct} rows are distinct, so there are fewer than {n_clusters} clusters"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return np.asarray(twin(self.backend).cut_tree(Z, min(n_clusters, distinct)), np.int32).ravel()


def with_sorted_categories(known: Remembered, coding: GowerCoding) -> Remembered:
    """Categories are numbered as they are met. Those numbers would break ties, so renumber them by name."""
    rows = known.rows.copy()
    for column, categories in zip(coding.categorical, coding.categories, strict=True):
        ranks = np.argsort(np.argsort([repr(category) for category in categories]))
        rows[:, column] = np.append(ranks, np.nan)[np.nan_to_num(rows[:, column], nan=-1).astype(int)]
    return known.with_rows(rows)
