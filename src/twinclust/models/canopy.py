"""The canopy estimator, and k-means restricted by its canopies."""

from typing import Any, Self

import numpy as np

from twinclust.contract import inputs
from twinclust.contract.kmeans import check_stopping
from twinclust.models.base import as_rng, fitting_rows, in_column_order, new_rows, running, twin
from twinclust.models.centres import CentreModel
from twinclust.models.input.blockwise import blockwise
from twinclust.models.input.fit_data import pose
from twinclust.models.kmeans import warn_if_short
from twinclust.models.starts.canopy_radii import cover, largest_means, members
from twinclust.models.starts.kmeans import STARTS, as_start


class Canopy(CentreModel):
    """Cover the rows with overlapping canopies, in one pass and in the rows' order.

    Parameters
    ----------
    t1 : float or None
        The loose radius: a row this close to a centre belongs to its canopy. By default, 1.25 × `t2`.
    t2 : float or None
        The tight radius: a row this close to a centre cannot become one. By default, `t1` ÷ 1.25, or else
        a radius found from the data.
    metric, backend, n_jobs
        As in `KMeans`.

    Attributes
    ----------
    n_clusters_ : int, the number of canopies, which is a rough estimate of k
    canopies_ : list of arrays, the rows of each canopy; every row is in one at least
    center_indices_ : array of shape (n_clusters_,), the rows that centre the canopies
    cluster_centers_ : array of shape (n_clusters_, n_features), those rows
    labels_ : array of shape (n_samples,), each row's nearest centre
    t1_, t2_ : float, the radii used
    """

    def __init__(
        self,
        t1: float | None = None,
        t2: float | None = None,
        *,
        metric: str = "euclidean",
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.t1 = t1
        self.t2 = t2
        self.metric = metric
        self.backend = backend
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cover the rows of X. `y` is ignored."""
        X = fitting_rows(self, X)
        with running(self.backend, self.n_jobs):
            problem = pose(self.backend, X, None, self.metric)
            covering = cover(problem, self.t1, self.t2)
            self.canopies_ = members(problem, covering)
            self.cluster_centers_ = problem.rows(covering.centres).astype(float)
            labels = problem.twin.nearest_centres(problem.points, self.cluster_centers_, self.metric)
        self.center_indices_, self.t1_, self.t2_ = covering
        self.labels_, self.n_clusters_ = np.asarray(labels, np.int32), len(self.canopies_)
        return self


class CanopyKMeans(CentreModel):
    """k-means that compares a row only with centres that share a canopy with it, or with all if none does.

    Parameters
    ----------
    n_clusters : int or None
        The number of centres. None means one for each canopy.
    t1, t2 : float or None
        As in `Canopy`. With neither, they are set so that there are at least `n_clusters` canopies.
    init, max_iter, tol, random_state, metric, backend, n_jobs
        As in `KMeans`. There is one run, and no refinement.

    Attributes
    ----------
    cluster_centers_, labels_, inertia_, n_iter_ : as in `KMeans`
    canopy_centers_ : array of shape (canopies, n_features)
    t1_, t2_ : float, the radii used
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        t1: float | None = None,
        t2: float | None = None,
        init: Any = "canopy",
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: Any = None,
        metric: str = "euclidean",
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.t1 = t1
        self.t2 = t2
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.metric = metric
        self.backend = backend
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cover the rows of X with canopies, then cluster them. `y` is ignored."""
        init, X = in_column_order(self.init, X), fitting_rows(self, X)
        if self.n_clusters is not None:
            inputs.check_cluster_count(self.n_clusters, len(X))
        check_stopping(self.max_iter, self.tol)
        start, rng = as_start(init, X), as_rng(self.random_state)
        with running(self.backend, self.n_jobs):
            problem = pose(self.backend, X, sample_weight, self.metric)
            counted = problem.without_weightless()
            covering = cover(counted, self.t1, self.t2, self.n_clusters)
            k = self.n_clusters or len(covering.centres)
            is_ours = start is STARTS["canopy"]
            centres = largest_means(counted, covering, k) if is_ours else start.choose(problem, k, rng)
            canopies = counted.rows(covering.centres).astype(float)
            options = problem.weights, self.metric, self.max_iter, self.tol
            found = problem.twin.canopy_lloyd(problem.points, centres, canopies, covering.loose, *options)
        self.canopy_centers_, self.t1_, self.t2_ = canopies, covering.loose, covering.tight
        self.cluster_centers_, self.labels_ = np.asarray(found.centres), np.asarray(found.labels, np.int32)
        self.inertia_, self.n_iter_ = found.inertia, found.iterations
        warn_if_short(found, problem)
        return self

    @blockwise
    def predict(self, X: Any) -> np.ndarray:
        """The number of each row's nearest centre, among those that share a canopy with it."""
        X = new_rows(self, X, "cluster_centers_")
        with running(self.backend, self.n_jobs):
            labels = twin(self.backend).nearest_in_canopies(
                X, self.cluster_centers_, self.canopy_centers_, self.t1_, self.metric
            )
        return np.asarray(labels, np.int32)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of these rows about the centres that `predict` gives them."""
        X = new_rows(self, X, "cluster_centers_")
        with running(self.backend, self.n_jobs):
            problem = pose(self.backend, X, sample_weight, self.metric)
            fitted = self.cluster_centers_, self.canopy_centers_, self.t1_
            return -problem.twin.canopy_lloyd(
                problem.points, *fitted, problem.weights, self.metric, 0
            ).inertia
