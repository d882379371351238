"""Hierarchies: SciPy's two functions, and the estimators that build a whole tree and then cut it."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from twinclust.contract import inputs
from twinclust.contract.metrics import ROUNDING, condensed_rows
from twinclust.models.base import Estimator, fitting_rows, running, twin
from twinclust.models.remembered import as_metric, tag_metric


def linkage(
    y: Any,
    method: str = "single",
    metric: str | None = None,
    *,
    backend: str = "fast",
    n_jobs: int | None = None,
) -> np.ndarray:
    """Merge the closest clusters until one is left, and return SciPy's linkage matrix.

    Parameters
    ----------
    y : array
        Rows, or the distances between them: condensed (1-D), or square with `metric="precomputed"`.
    method : "single", "complete", "average", "weighted", "ward", "centroid" or "median"
        The gap between two clusters. The last three need Euclidean distances.
    metric : "euclidean", "cosine", "nan_euclidean", "precomputed" or None
        None is Euclidean, but refuses rows that look like a square matrix of distances.

    Returns
    -------
    An array with a row for each merge: its two clusters, its height and its size. Of n rows, each is the
    cluster of its own number, and merge i makes cluster n + i.
    """
    with running(backend, n_jobs):
        return as_array(twin(backend).linkage(y, method, metric))


def as_array(matrix: Any) -> np.ndarray:
    """Either twin's linkage matrix. The reference's is a list, which for one row is empty."""
    return np.array(matrix).reshape(-1, 4) if isinstance(matrix, list) else matrix


def cut_tree(Z: Any, n_clusters: Any = None, height: Any = None, *, backend: str = "fast") -> np.ndarray:
    """Each row's cluster, in a column for each cut of a linkage matrix.

    Give one count or several, or one height or several: merges of that height or more are left undone. With
    neither, there is a column for every count from n down to 1. Clusters are numbered by their first rows.
    """
    return np.asarray(twin(backend).cut_tree(Z, n_clusters, height), np.int64)


def as_cut(n_clusters: Any, distance_threshold: Any, n: int) -> dict[str, Any]:
    """An estimator's rule for stopping, as arguments for `cut_tree`."""
    if distance_threshold is not None:
        if n_clusters is not None:
            raise ValueError("give n_clusters or distance_threshold, not both: set n_clusters=None")
        if not isinstance(distance_threshold, Real) or not float(distance_threshold) >= 0:
            raise ValueError(f"distance_threshold must be a number, at least 0, not {distance_threshold!r}")
        return {"height": distance_threshold}
    if n_clusters is None:
        raise ValueError("give n_clusters or distance_threshold")
    if isinstance(n_clusters, Real) and not isinstance(n_clusters, Integral):
        if not 0 < float(n_clusters) < 1:
            raise ValueError(f"n_clusters must be a whole number, or a fraction below 1, not {n_clusters!r}")
        n_clusters = max(1, round(float(n_clusters) * n))
    inputs.check_cluster_count(n_clusters, n)
    return {"n_clusters": n_clusters}


class Hierarchy(ClusterMixin, Estimator):
    """What both estimators do with their tree."""

    n_clusters: Any
    distance_threshold: float | None
    metric: str | None
    backend: str
    n_jobs: int | None

    def _build(self, X: np.ndarray) -> Any:
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None) -> Self:
        """Build the whole tree over the rows of X, and cut it. `y` is ignored."""
        if self.metric == "precomputed" and np.ndim(X) == 1:
            n = self.n_features_in_ = condensed_rows(len(X))
            self.__dict__.pop("feature_names_in_", None)
        else:
            X = fitting_rows(self, X)
            n = len(X)
            if self.metric == "precomputed" and X.diagonal().min() < 0 and -X.min() <= ROUNDING * X.max():
                X = X.clip(0)  # as in 1 − cosine_similarity(rows)
        as_cut(self.n_clusters, self.distance_threshold, n)
        with running(self.backend, self.n_jobs):
            self.linkage_matrix_ = as_array(self._build(X))
        self.children_ = self.linkage_matrix_[:, :2].astype(np.intp)
        self.distances_ = self.linkage_matrix_[:, 2].copy()
        self.n_leaves_, self.n_connected_components_ = n, 1
        self.labels_ = self.cut(self.n_clusters, self.distance_threshold)
        self.n_clusters_ = int(self.labels_.max()) + 1
        return self

    def cut(self, n_clusters: Any = None, distance_threshold: float | None = None) -> np.ndarray:
        """The labels from another cut of the fitted tree. The estimator does not change."""
        check_is_fitted(self, "linkage_matrix_")
        rule = as_cut(n_clusters, distance_threshold, len(self.linkage_matrix_) + 1)
        return cut_tree(self.linkage_matrix_, **rule, backend=self.backend)[:, 0]

    @property
    def coefficient_(self) -> float:
        """Kaufman and Rousseeuw's agglomerative or divisive coefficient: near 1 where clusters stand out."""
        check_is_fitted(self, "linkage_matrix_")
        if not self.distances_.any():
            return 0.0
        rows_joined = (self.children_ < self.n_leaves_).sum(axis=1)
        return float(1 - np.average(self.distances_, weights=rows_joined) / self.distances_.max())

    def __sklearn_tags__(self) -> Any:
        return tag_metric(super().__sklearn_tags__(), self.metric)


class AgglomerativeClustering(Hierarchy):
    """Merge the two closest clusters, again and again, with scikit-learn's interface.

    Parameters
    ----------
    n_clusters : int, float or None
        How many clusters to leave. A fraction is a share of the rows: 0.1 merges until a tenth remain.
    metric : "euclidean", "cosine", "nan_euclidean", "precomputed" or None
        None is Euclidean, but refuses rows that look like a square matrix of distances.
    linkage : "ward", "single", "complete", "average", "weighted", "centroid" or "median"
        The gap between two clusters.
    distance_threshold : float or None
        With `n_clusters=None`, stop at the first merge of this height or more.
    compute_distances : bool
        Has no effect: `distances_` is always set.
    backend : "fast" or "reference"
        Which twin does the work.
    n_jobs : int or None
        The most threads to use. None means every core that the process is allowed.

    Attributes
    ----------
    labels_ : array of shape (n_samples,), numbered in the order of each cluster's first row
    n_clusters_, n_leaves_ : int
    linkage_matrix_ : array of shape (n_samples − 1, 4), the whole tree in SciPy's form
    children_, distances_ : the two clusters and the height of each merge
    coefficient_ : float, from 0 to 1
    """

    def __init__(
        self,
        n_clusters: int | float | None = 2,
        *,
        metric: str | None = None,
        linkage: str = "ward",
        distance_threshold: float | None = None,
        compute_distances: bool = True,
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.linkage = linkage
        self.distance_threshold = distance_threshold
        self.compute_distances = compute_distances
        self.backend = backend
        self.n_jobs = n_jobs

    def _build(self, X: np.ndarray) -> Any:
        return twin(self.backend).linkage(X, self.linkage, self.metric and as_metric(self.metric))


class DivisiveClustering(Hierarchy):
    """DIANA: split the widest cluster, again and again.

    The parameters and attributes are those of `AgglomerativeClustering`, without `linkage`. A split's height
    is the diameter of what it splits, so every cluster is narrower than `distance_threshold`.
    """

    def __init__(
        self,
        n_clusters: int | float | None = 2,
        *,
        metric: str | None = None,
        distance_threshold: float | None = None,
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.distance_threshold = distance_threshold
        self.backend = backend
        self.n_jobs = n_jobs

    def _build(self, X: np.ndarray) -> Any:
        return twin(self.backend).diana(X, self.metric and as_metric(self.metric))
