"""Hierarchies: SciPy's two functions, and the estimators that build a whole tree and then cut it."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy.cluster.hierarchy import optimal_leaf_ordering
from scipy.spatial.distance import squareform
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted, check_memory

from twinclust.contract import inputs
from twinclust.contract.linkage import CENTRE_METHODS, as_metric
from twinclust.contract.metrics import ROUNDING, condensed_rows
from twinclust.models.base import Estimator, check_flag, running, twin
from twinclust.models.input.connectivity import as_graph, connected_edges
from twinclust.models.remembered import Remembered, remember


def linkage(
    y: Any,
    method: str = "single",
    metric: Any = None,
    optimal_ordering: bool = False,
    *,
    p: float | None = None,
    metric_params: dict[str, Any] | None = None,
    backend: str = "fast",
    n_jobs: int | None = None,
) -> np.ndarray:
    """Merge the closest clusters until one is left, and return SciPy's linkage matrix.

    Parameters
    ----------
    y : array
        Rows, or the distances between them: condensed (1-D), or square with `metric="precomputed"`.
    method : "single", "complete", "average", "weighted", "ward", "centroid" or "median"
        The dissimilarity of two clusters. The last three need Euclidean distances.
    metric : str, callable or None
        Any of docs/metrics.md. None is Euclidean, but refuses rows that look like a matrix of distances.
    optimal_ordering : bool
        Swap each merge's two clusters where that puts similar leaves side by side. It can take O(n³) time.
    p, metric_params : Minkowski's power, and a dict of the metric's other parameters

    Returns
    -------
    An array with a row for each merge: its two clusters, its height and its size. Of n rows, each is the
    cluster of its own number, and merge i makes cluster n + i.
    """
    check_flag("optimal_ordering", optimal_ordering)
    with running(backend, n_jobs):
        if as_metric(y, None) == "precomputed":  # 1-D
            points, measure = y, "precomputed"
        else:
            known = remember(y, metric or "euclidean", p, metric_params)
            points, measure = for_twins(known, metric, method, backend)
        Z = as_array(twin(backend).linkage(points, method, measure))
        if not optimal_ordering or len(Z) < 2:
            return Z
        if measure != "precomputed":
            points = twin(backend).pairwise_distances(points, None, measure or "euclidean")
    distances = np.asarray(points, float)
    return optimal_leaf_ordering(Z, squareform(distances, checks=False) if distances.ndim == 2 else distances)


def for_twins(known: Remembered, metric: Any, method: Any, backend: str) -> tuple[Any, Any]:
    """The twins' `points` and `metric`. If the user named no metric, they are told so."""
    if known.foreign is None:
        return known.rows, metric and known.metric
    if method in CENTRE_METHODS:
        raise ValueError(f"{method} linkage needs Euclidean distances: with metric={metric!r}, use 'average'")
    return known.points(backend), known.metric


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
    metric: Any
    p: float | None
    metric_params: dict[str, Any] | None
    backend: str
    n_jobs: int | None

    def _build(self, X: Any, known: Remembered) -> Any:
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None) -> Self:
        """Build the whole tree over the rows of X, and cut it. `y` is ignored."""
        if self.metric == "precomputed" and np.ndim(X) == 1:
            n = self.n_features_in_ = condensed_rows(len(X))
            self.__dict__.pop("feature_names_in_", None)
            known = Remembered(np.asarray(X), "precomputed")
        else:
            known = remember(X, self.metric or "euclidean", self.p, self.metric_params, self)
            rows, n = known.rows, len(known)
            if known.is_precomputed and rows.diagonal().min() < 0 and -rows.min() <= ROUNDING * rows.max():
                known = known.with_rows(rows.clip(0))  # as in 1 − cosine_similarity(rows)
        as_cut(self.n_clusters, self.distance_threshold, n)
        self.n_connected_components_ = 1
        with running(self.backend, self.n_jobs):
            self.linkage_matrix_ = as_array(self._build(X, known))
        self.children_ = self.linkage_matrix_[:, :2].astype(np.intp)
        self.distances_ = self.linkage_matrix_[:, 2].copy()
        self.n_leaves_ = n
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


class AgglomerativeClustering(Hierarchy):
    """Merge the two closest clusters, again and again, with scikit-learn's interface.

    Parameters
    ----------
    n_clusters : int, float or None
        How many clusters to leave. A fraction is a share of the rows: 0.1 merges until a tenth remain.
    metric : str, callable or None
        Any of docs/metrics.md. None is Euclidean, but refuses rows that look like a matrix of distances.
    p, metric_params : Minkowski's power, and a dict of the metric's other parameters
    connectivity : matrix of shape (n_samples, n_samples), a function that makes one from X, or None
        Which rows are neighbours. Only neighbouring clusters merge, so each cluster is a contiguous region.
    memory : path, `joblib.Memory` or None
        Where to cache the tree, for fits that differ only in where they cut it.
    linkage : "ward", "single", "complete", "average", "weighted", "centroid" or "median"
        The dissimilarity of two clusters.
    distance_threshold : float or None
        With `n_clusters=None`, stop at the first merge of this height or more.
    compute_full_tree, compute_distances : bool
        They have no effect: the whole tree is always built, and `distances_` set.
    backend : "fast" or "reference"
        Which twin does the work.
    n_jobs : int or None
        The most threads to use. None means every core that the process is allowed.

    Attributes
    ----------
    labels_ : array of shape (n_samples,), numbered in the order of each cluster's first row
    n_clusters_, n_leaves_, n_connected_components_ : int
    linkage_matrix_ : array of shape (n_samples − 1, 4), the whole tree in SciPy's form
    children_, distances_ : the two clusters and the height of each merge
    coefficient_ : float, from 0 to 1
    """

    def __init__(
        self,
        n_clusters: int | float | None = 2,
        *,
        metric: Any = None,
        p: float | None = None,
        metric_params: dict[str, Any] | None = None,
        connectivity: Any = None,
        memory: Any = None,
        compute_full_tree: bool | str = "auto",
        linkage: str = "ward",
        distance_threshold: float | None = None,
        compute_distances: bool = True,
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.connectivity = connectivity
        self.memory = memory
        self.compute_full_tree = compute_full_tree
        self.linkage = linkage
        self.distance_threshold = distance_threshold
        self.compute_distances = compute_distances
        self.backend = backend
        self.n_jobs = n_jobs

    def _build(self, X: Any, known: Remembered) -> Any:
        check_flag("compute_distances", self.compute_distances)
        if self.compute_full_tree != "auto":
            check_flag("compute_full_tree, unless 'auto',", self.compute_full_tree)
        points, metric = for_twins(known, self.metric, self.linkage, self.backend)
        edges = None
        if self.connectivity is not None:
            if known.rows.ndim == 1:
                known = known.with_rows(squareform(known.rows))
            graph = as_graph(self.connectivity, X, len(known))
            edges, self.n_connected_components_ = connected_edges(graph, known, self.backend)
        build = agglomerate if self.memory is None else check_memory(self.memory).cache(agglomerate)
        return build(self.backend, points, edges, self.linkage, metric)


def agglomerate(backend: str, points: Any, edges: np.ndarray | None, method: str, metric: Any) -> Any:
    """A function of its arguments alone, so that joblib can cache it."""
    if edges is None:
        return twin(backend).linkage(points, method, metric)
    return twin(backend).connected_linkage(points, edges, method, metric)


class DivisiveClustering(Hierarchy):
    """DIANA: split the widest cluster, again and again.

    The parameters and attributes are those of `AgglomerativeClustering` that are not about merging. A
    split's height is the diameter of what it splits, so every cluster is narrower than `distance_threshold`.
    """

    def __init__(
        self,
        n_clusters: int | float | None = 2,
        *,
        metric: Any = None,
        p: float | None = None,
        metric_params: dict[str, Any] | None = None,
        distance_threshold: float | None = None,
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.distance_threshold = distance_threshold
        self.backend = backend
        self.n_jobs = n_jobs

    def _build(self, X: Any, known: Remembered) -> Any:
        return twin(self.backend).diana(*for_twins(known, self.metric, None, self.backend))
