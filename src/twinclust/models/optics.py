"""The OPTICS estimator."""

import warnings
from math import inf
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted, check_memory

from twinclust.contract import inputs
from twinclust.contract.optics import Reachability, as_max_eps
from twinclust.models.base import Estimator, TakesGraph, running, twin
from twinclust.models.reachability import ReachabilityPlot, labels_at, leaf_labels
from twinclust.models.remembered import check_search_hints, remember


class OPTICS(TakesGraph, ClusterMixin, Estimator):
    """An order of the rows in which dense clusters, at every density, are valleys of a plot.

    Parameters
    ----------
    min_samples : int, or a fraction of the rows
        A core row has this many neighbours, counting itself.
    max_eps : float
        Rows farther apart are never neighbours. A narrow one is far quicker.
    metric, p, metric_params
        As in `NearestNeighbors`. The default is Euclidean distance.
    cluster_method : "xi" or "dbscan"
        Find valleys by the steepness of their walls, or below the one height `eps`.
    eps : float or None
        For "dbscan". None means `max_eps`.
    xi : float from 0 to 1
        For "xi": a wall falls or rises by at least this fraction in a step.
    predecessor_correction : bool
        For "xi": leave out of a valley the last rows that were reached from outside it.
    min_cluster_size : int, a fraction of the rows, or None
        For "xi". None means `min_samples`.
    algorithm, leaf_size, memory
        Accepted for scikit-learn's scripts. They change nothing.
    backend, n_jobs
        As in `KMeans`.

    Attributes
    ----------
    labels_ : array of shape (n_samples,), each row's cluster or −1
    ordering_ : array of shape (n_samples,), the rows in the order of the walk
    reachability_, core_distances_, predecessor_ : arrays of shape (n_samples,), by row
    cluster_hierarchy_ : array of shape (n_valleys, 2), for "xi": first and last places in `ordering_`
    """

    ordering_: np.ndarray
    reachability_: np.ndarray
    core_distances_: np.ndarray
    predecessor_: np.ndarray

    def __init__(
        self,
        *,
        min_samples: float = 5,
        max_eps: float = inf,
        metric: Any = "minkowski",
        p: float | None = None,
        metric_params: dict[str, Any] | None = None,
        cluster_method: str = "xi",
        eps: float | None = None,
        xi: float = 0.05,
        predecessor_correction: bool = True,
        min_cluster_size: float | None = None,
        algorithm: str = "auto",
        leaf_size: int = 30,
        memory: Any = None,
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.min_samples = min_samples
        self.max_eps = max_eps
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.cluster_method = cluster_method
        self.eps = eps
        self.xi = xi
        self.predecessor_correction = predecessor_correction
        self.min_cluster_size = min_cluster_size
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.memory = memory
        self.backend = backend
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Order the rows of X, and find their clusters. `y` is ignored."""
        inputs.check_choice("cluster_method", self.cluster_method, ("xi", "dbscan"))
        if not (isinstance(self.xi, Real) and 0 <= float(self.xi) <= 1):
            raise ValueError(f"xi must be from 0 to 1, not {self.xi!r}")
        check_search_hints(self.algorithm, self.leaf_size)
        check_memory(self.memory)
        known = remember(X, self.metric, self.p, self.metric_params, estimator=self)
        min_samples = as_size("min_samples", self.min_samples, len(known))
        size = self.min_samples if self.min_cluster_size is None else self.min_cluster_size
        min_cluster_size = as_size("min_cluster_size", size, len(known))
        max_eps = as_max_eps(self.max_eps, min_samples, len(known))
        with running(self.backend, self.n_jobs):
            known = known.dense(self.backend, min_samples)
            found = twin(self.backend).optics(known.points(self.backend), min_samples, max_eps, known.metric)
        self.ordering_, self.reachability_, self.core_distances_, self.predecessor_ = map(np.asarray, found)
        if np.isinf(self.reachability_).all():
            warnings.warn("no row is within reach of another, so all are noise: raise max_eps", stacklevel=2)
        if self.cluster_method == "dbscan":
            self.__dict__.pop("cluster_hierarchy_", None)
            self.labels_ = self.dbscan_clustering(max_eps if self.eps is None else self.eps)
        else:
            plot = ReachabilityPlot(self._walk(), float(self.xi), min_samples)
            self.cluster_hierarchy_ = plot.valleys(min_cluster_size, self.predecessor_correction)
            self.labels_ = leaf_labels(self.ordering_, self.cluster_hierarchy_)
        return self

    def dbscan_clustering(self, eps: float) -> np.ndarray:
        """DBSCAN's labels for any `eps` up to `max_eps`, without another fit."""
        check_is_fitted(self, "ordering_")
        if not (isinstance(eps, Real) and 0 <= float(eps) <= self.max_eps):
            raise ValueError(f"eps must be from 0 to max_eps={self.max_eps:g}, not {eps!r}")
        return labels_at(self._walk(), min(float(eps), np.finfo(float).max))  # infinity is never in reach

    def _walk(self) -> Reachability:
        fitted = self.ordering_, self.reachability_, self.core_distances_, self.predecessor_
        return Reachability(*map(np.asarray, fitted))


def as_size(name: str, size: Any, rows: int) -> int:
    """A number of rows, given as one or as a fraction of them all."""
    if isinstance(size, Real) and not isinstance(size, Integral) and 0 < float(size) <= 1:
        size = max(2, int(float(size) * rows))
    inputs.check_count(f"{name}, unless a fraction,", size, least=2)
    if size > rows:
        raise ValueError(f"n_samples={rows} is too few rows for {name}={size}")
    return int(size)
