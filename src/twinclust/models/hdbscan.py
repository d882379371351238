"""The HDBSCAN estimator."""

from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.base import ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from twinclust.contract import hdbscan as rules
from twinclust.contract import inputs
from twinclust.contract.hdbscan import ROOT, CondensedTree, Hierarchy
from twinclust.contract.labels import NOISE
from twinclust.contract.metrics import find_metric
from twinclust.contract.sparse import is_sparse
from twinclust.models.base import Estimator, TakesGraph, running, twin
from twinclust.models.input.metric import rows_with
from twinclust.models.remembered import BLOCK_VALUES, Remembered, check_search_hints, remember

INFINITE, MISSING = -2, -3  # scikit-learn's labels for rows that hold such a value
CUT_PARAMETERS = (
    "min_cluster_size",
    "cluster_selection_epsilon",
    "max_cluster_size",
    "cluster_selection_method",
    "allow_single_cluster",
    "store_centers",
)


class HDBSCAN(TakesGraph, ClusterMixin, Estimator):
    """Clusters of any shape and density, and noise (−1). They are the same in any row order.

    Parameters
    ----------
    min_cluster_size : int
        Fewer rows than this are not a cluster.
    min_samples : int or None
        A row's core distance reaches this many rows, counting itself. None means `min_cluster_size`.
    cluster_selection_epsilon : float
        Clusters that are closer than this are not parted.
    max_cluster_size : int or None
        Excess of mass selects no larger cluster.
    metric : str or callable
        Any of docs/metrics.md. With "precomputed", X holds each row's distances to the rows that are fitted.
    metric_params : dict or None
        The metric's parameters.
    alpha : float
        Distances, but not core distances, are divided by this.
    algorithm, leaf_size, copy : as in scikit-learn
        They cannot change the answer, and X is never written to.
    n_jobs : int or None
        The most threads to use. None means every core that the process is allowed.
    cluster_selection_method : "eom" or "leaf"
        The most stable clusters (excess of mass), or the smallest.
    allow_single_cluster : bool
        Whether the root of the tree may be selected.
    store_centers : None, "centroid", "medoid" or "both"
        Which of `centroids_` and `medoids_` to compute.
    backend : "fast" or "reference"
        Which twin does the work.

    Attributes
    ----------
    labels_ : array of shape (n_samples,), each row's cluster or −1; −2 if it holds infinity, and −3 if NaN
    probabilities_ : array of shape (n_samples,), how firmly each row is in its cluster, from 0 to 1
    outlier_scores_ : array of shape (n_samples,), GLOSH: 0 where a cluster is densest, and near 1 far outside
    condensed_tree_ : a named tuple of arrays, for `twinclust.plots.condensed_tree`
    selected_clusters_ : array, each label's cluster in that tree
    min_samples_ : int, the `min_samples` that was used
    X_fit_ : array, a copy of the rows not labelled −2 or −3; it has no columns if they were distances
    centroids_, medoids_ : arrays of shape (n_clusters, n_features), weighted by `probabilities_`
    """

    def __init__(
        self,
        min_cluster_size: int = 5,
        min_samples: int | None = None,
        cluster_selection_epsilon: float = 0.0,
        max_cluster_size: int | None = None,
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        alpha: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 40,
        n_jobs: int | None = None,
        cluster_selection_method: str = "eom",
        allow_single_cluster: bool = False,
        store_centers: str | None = None,
        copy: bool = True,
        *,
        backend: str = "fast",
    ) -> None:
        self.min_cluster_size = min_cluster_size
        self.min_samples = min_samples
        self.cluster_selection_epsilon = cluster_selection_epsilon
        self.max_cluster_size = max_cluster_size
        self.metric = metric
        self.metric_params = metric_params
        self.alpha = alpha
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.n_jobs = n_jobs
        self.cluster_selection_method = cluster_selection_method
        self.allow_single_cluster = allow_single_cluster
        self.store_centers = store_centers
        self.copy = copy
        self.backend = backend

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.metric != "precomputed"
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of X. `y` is ignored."""
        check_search_hints(self.algorithm, self.leaf_size)
        self._check_cut()
        known = remember(X, self.metric, None, self.metric_params, self)
        self._flaws = flaws(known, known.rows)
        usable = np.flatnonzero(self._flaws == 0)
        self.min_samples_ = self.min_cluster_size if self.min_samples is None else self.min_samples
        with running(self.backend, self.n_jobs):
            if not len(usable):
                known.check(self.backend)  # raises, naming the first flaw
            rules.check_smoothing(self.min_samples_, self.alpha, len(usable))
            if len(usable) < len(known):  # checked in their own places, so that an error names the right row
                known.with_rows(mended(known.rows, self._flaws)).check(self.backend)
            if not known.is_precomputed:
                known = known.subset(usable)  # a copy, since X may change
            dense = known.dense(self.backend, self.min_samples_)
            hierarchy = twin(self.backend).density_hierarchy(
                dense.points(self.backend), self.min_samples_, dense.metric, self.alpha
            )
        self._hierarchy = Hierarchy(*map(np.asarray, hierarchy))
        self._known = known.with_rows(np.empty((len(known), 0))) if known.is_precomputed else known
        self.X_fit_ = self._known.rows
        return self._cut()

    @cached_property
    def _known(self) -> Remembered:
        """`fit` sets this. A model whose attributes were set by hand makes it on first use."""
        if self.metric == "precomputed":
            return Remembered(np.empty((len(self.X_fit_), 0)), "precomputed")
        return remember(self.X_fit_, self.metric, None, self.metric_params)

    def recut(self, **parameters: Any) -> Self:
        """A fitted copy with other clusters from the same hierarchy, which takes no distances.

        It takes `min_cluster_size`, `max_cluster_size`, `cluster_selection_method`,
        `cluster_selection_epsilon`, `allow_single_cluster` and `store_centers`. `min_samples` stays.
        """
        check_is_fitted(self, "labels_")
        for name in parameters:
            inputs.check_choice("without another fit, a parameter to change", name, CUT_PARAMETERS)
        model = copy(self).set_params(min_samples=self.min_samples_, **parameters)
        model._check_cut()
        return model._cut()

    def dbscan_clustering(self, cut_distance: float, min_cluster_size: int = 5) -> np.ndarray:
        """DBSCAN's clusters, without their border rows, for an eps just under `cut_distance`."""
        check_is_fitted(self, "labels_")
        inputs.check_not_negative("cut_distance", cut_distance)
        inputs.check_count("min_cluster_size", min_cluster_size)
        heights, *ends = self._hierarchy
        count, n = np.searchsorted(heights, cut_distance), len(self._known)
        graph = coo_array((np.ones(count), [rows[:count] for rows in ends]), shape=(n, n))
        components = connected_components(graph, directed=False)[1]
        is_large = np.bincount(components) >= min_cluster_size
        return with_flaws(np.where(is_large, is_large.cumsum() - 1, NOISE)[components], self._flaws)

    def predict(self, X: Any) -> np.ndarray:
        """Each new row's cluster, or −1. New rows change no cluster, and the fitted rows get `labels_`."""
        return self.approximate_predict(X)[0]

    def approximate_predict(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """`predict`, and the strength of each row, as in `probabilities_`.

        A row joins its nearest fitted row's cluster, if it would still be attached at that cluster's birth.
        """
        check_is_fitted(self, "labels_")
        rows, tree = self._known.encode(X, self), CondensedTree(*map(np.asarray, self.condensed_tree_))
        flawed = flaws(self._known, rows)
        with running(self.backend, self.n_jobs):
            distances, indices = self._known.nearest(self.backend, self.min_samples_, mended(rows, flawed))
        nearest, core_distances = indices[:, 0], distances[:, -1]
        heights = np.maximum.reduce([core_distances, distances[:, 0] / self.alpha, tree.heights[nearest]])
        labels = np.extract(np.asarray(self.labels_) >= NOISE, self.labels_)[nearest]
        clusters = np.array([*self.selected_clusters_, ROOT])[labels]
        root_limit, deaths = self.cluster_selection_epsilon or tree.deaths[ROOT], tree.deaths[clusters]
        labels[np.where(clusters == ROOT, heights > root_limit, heights >= tree.births[clusters])] = NOISE
        strengths = np.divide(deaths, heights, out=np.ones(len(labels)), where=heights > deaths)
        labels = np.where(flawed, flawed, labels)
        return labels, np.select([labels >= 0, labels == MISSING], [strengths, np.nan])

    def _selection(self) -> tuple[Any, ...]:
        method, epsilon = self.cluster_selection_method, self.cluster_selection_epsilon
        return method, epsilon, self.max_cluster_size, self.allow_single_cluster

    def _check_cut(self) -> None:
        rules.check_min_cluster_size(self.min_cluster_size)
        rules.check_selection(*self._selection())
        if self.store_centers is not None:
            inputs.check_choice("store_centers", self.store_centers, ("centroid", "medoid", "both"))
            if self.metric == "precomputed":
                raise ValueError("store_centers needs the rows, and precomputed distances do not hold them")

    def _cut(self) -> Self:
        tree = twin(self.backend).condense(self._hierarchy, self.min_cluster_size)
        found = twin(self.backend).stable_clusters(tree, *self._selection())
        labels, strengths = np.asarray(found.labels, np.int32), np.asarray(found.probabilities)
        self.condensed_tree_ = CondensedTree(*map(np.asarray, tree))
        self.selected_clusters_ = np.asarray(found.selected, np.int32)
        self.labels_ = with_flaws(labels, self._flaws)
        self.probabilities_ = with_flaws(strengths, self._flaws, 0, np.nan)
        self.outlier_scores_ = with_flaws(np.asarray(found.outlier_scores), self._flaws, 1, np.nan)
        for kind, find in ("centroid", centroid), ("medoid", medoid):
            self.__dict__.pop(f"{kind}s_", None)
            if self.store_centers in (kind, "both"):
                members = np.split(labels.argsort(kind="stable"), np.bincount(labels + 1).cumsum())[1:-1]
                with running(self.backend, self.n_jobs):
                    centres = [
                        find(self._known.subset(rows), strengths[rows], self.backend) for rows in members
                    ]
                setattr(self, f"{kind}s_", np.reshape(centres, (-1, self._known.rows.shape[1])))
        return self


def flaws(known: Remembered, rows: np.ndarray) -> np.ndarray:
    """For each row, the label that says why the metric cannot measure it, or 0."""
    found = np.zeros(rows.shape[0], np.int8)
    if not (known.is_precomputed or np.isfinite(rows.data if is_sparse(rows) else rows).all()):
        found[rows_with(rows, np.isinf)] = INFINITE
        if not find_metric(known.metric).allows_gaps:
            found[rows_with(rows, np.isnan)] = MISSING
    return found


def mended(rows: Any, flawed: np.ndarray) -> Any:
    """The rows, with zeros in place of those that have a flaw."""
    if not flawed.any():
        return rows
    if not is_sparse(rows):
        return np.where(flawed[:, None], 0, rows)
    rows = rows.copy()
    rows.data[np.repeat(flawed != 0, np.diff(rows.indptr))] = 0
    return rows


def with_flaws(
    values: np.ndarray, flawed: np.ndarray, infinite: float = INFINITE, missing: float = MISSING
) -> np.ndarray:
    """A value for every row, from those of the rows that have no flaw."""
    if len(values) == len(flawed):
        return values
    result = np.where(flawed == INFINITE, infinite, missing).astype(values.dtype)
    result[flawed == 0] = values
    return result


def centroid(members: Remembered, strengths: np.ndarray, backend: str) -> np.ndarray:
    if is_sparse(members.rows):
        return strengths @ members.rows / strengths.sum()
    rows = np.ma.masked_invalid(members.rows.astype(float))
    return np.ma.filled(np.ma.average(rows, axis=0, weights=strengths), np.nan)


def medoid(members: Remembered, strengths: np.ndarray, backend: str) -> np.ndarray:
    """The member with the least weighted distance to the others."""
    totals, step = [], 1 + BLOCK_VALUES // len(members)
    for start in range(0, len(members), step):
        block = members.queries(members.rows[start : start + step])
        if members.foreign is None:
            block = twin(backend).pairwise_distances(block, members.points(backend), members.metric)
        totals.append(np.asarray(block) @ strengths)
    row = members.rows[[np.concatenate(totals).argmin()]]
    return coo_array(row).toarray()[0]
