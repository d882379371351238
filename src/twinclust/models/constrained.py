"""The estimator for k-means with limits on the clusters' sizes."""

from functools import partial
from operator import attrgetter
from typing import Any, Self

import numpy as np
from scipy.sparse.csgraph import csgraph_from_dense, floyd_warshall

from twinclust.contract import inputs
from twinclust.contract.constrained import PricedPartition, as_limits
from twinclust.models.base import (
    as_rng,
    check_flag,
    fitting_rows,
    in_column_order,
    new_rows,
    numpy_rng,
    progress_bar,
    running,
    twin,
)
from twinclust.models.centres import CentreModel
from twinclust.models.input.fit_data import Problem, pose
from twinclust.models.starts.kmeans import as_start

RERUNS = 10  # of each kind; they start near an answer, so are quicker than new starts and find more
NUDGE = 0.3  # of the way from a centre to one of its rows; less falls back into the same clusters
BLOCK = 4096  # rows whose distances to every centre `predict` holds at a time
by_inertia = attrgetter("inertia")


class KMeansConstrained(CentreModel):
    """k-means in which every cluster has from `size_min` to `size_max` rows.

    Parameters
    ----------
    n_clusters : int
        The number of clusters.
    size_min, size_max : int or None
        The fewest and the most rows in a cluster. None is no limit, but no cluster is ever empty.
    n_init : int
        How many random starts to try. Twenty more runs then start from small changes to the best.
    init, max_iter, tol, verbose, random_state, copy_x, backend, n_jobs
        As in `KMeans`. A start that is not random, such as an array, gives one run.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features), float64
    labels_ : array of shape (n_samples,), the cheapest assignment to those centres within the limits
    inertia_ : float, the sum of squared distances from rows to their own centres
    prices_ : array of shape (n_clusters,), the discount on squared distance that gives each cluster its size
    n_iter_ : int, how often the centres were moved in the best run
    """

    metric = "euclidean"

    def __init__(
        self,
        n_clusters: int = 8,
        size_min: int | None = None,
        size_max: int | None = None,
        *,
        init: Any = "k-means++",
        n_init: int = 10,
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: bool | int = False,
        random_state: Any = None,
        copy_x: bool = True,
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.size_min = size_min
        self.size_max = size_max
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.backend = backend
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of X. `y` is ignored."""
        rows = fitting_rows(self, X)
        limits = as_limits(self.size_min, self.size_max, len(rows), self.n_clusters)
        inputs.check_count("n_init", self.n_init)
        check_flag("copy_x", self.copy_x)
        start, rng = as_start(in_column_order(self.init, X), rows), as_rng(self.random_state)
        with running(self.backend, self.n_jobs), progress_bar(self.verbose, "k-means", "runs") as bar:
            problem = pose(self.backend, rows, None, self.metric)
            run = partial(self._run, problem, bar)
            runs = self.n_init if start.is_random else 1
            best = min(
                (run(start.choose(problem, self.n_clusters, rng)) for _ in range(runs)), key=by_inertia
            )
            if start.is_random and self.max_iter:
                # Random swap (Fränti 2018) mends where the centres lie; nudges then try the borders.
                generator = numpy_rng(rng)
                for change in [swapped] * RERUNS + [nudged] * RERUNS:
                    best = min(best, run(change(generator, problem, best)), key=by_inertia)
            self.prices_ = central_prices(problem, best, *limits)
        self.cluster_centers_, self.labels_ = np.asarray(best.centres), np.asarray(best.labels, np.int32)
        self.inertia_, self.n_iter_ = best.inertia, best.iterations
        return self

    def _run(self, problem: Problem, bar: Any, centres: np.ndarray) -> PricedPartition:
        if bar is not None:
            bar.update()
        return problem.twin.constrained_kmeans(
            problem.points, centres, self.size_min, self.size_max, self.max_iter, self.tol
        )

    def predict(self, X: Any, size_min: int | None = None, size_max: int | None = None) -> np.ndarray:
        """The cluster in whose territory each row lies: that of least squared distance − price.

        Given a limit, it is instead the cheapest assignment of these rows within the limit.
        """
        X = new_rows(self, X, "cluster_centers_")
        backend, centres = twin(self.backend), self.cluster_centers_
        with running(self.backend, self.n_jobs):
            points = backend.prepare(X, self.metric, "X")
            if size_min is not None or size_max is not None:
                fit = backend.constrained_kmeans(points, centres, size_min, size_max, max_iter=0)
                return np.asarray(fit.labels, np.int32)
            prices = getattr(self, "prices_", 0.0)  # centres that were set by hand have none
            blocks = (backend.centre_distances(X[i : i + BLOCK], centres) for i in range(0, len(X), BLOCK))
            labels = [(np.square(block) - prices).argmin(axis=1) for block in blocks]
        return np.concatenate(labels).astype(np.int32)


def swapped(rng: np.random.RandomState, problem: Problem, fit: PricedPartition) -> np.ndarray:
    """The centres, with one of them moved to a random row."""
    centres = np.array(fit.centres)
    centres[rng.randint(len(centres))] = problem.rows([rng.randint(len(fit.labels))])[0]
    return centres


def nudged(rng: np.random.RandomState, problem: Problem, fit: PricedPartition) -> np.ndarray:
    """The centres, each moved towards a random row of its own."""
    centres, sizes = np.array(fit.centres), np.bincount(fit.labels)
    members = np.argsort(fit.labels, kind="stable")[sizes.cumsum() - sizes + rng.randint(sizes)]
    return centres + NUDGE * (problem.rows(members) - centres)


def central_prices(problem: Problem, fit: PricedPartition, size_min: int, size_max: int) -> np.ndarray:
    """The flow's prices leave some rows exactly on a border. These put the borders between the rows.

    The lengths of the shortest paths from any node of the flow's graph are prices that give the same labels.
    Their mean over all nodes is too, and it ties only where every choice of prices does.
    """
    labels, k = np.asarray(fit.labels), len(fit.centres)
    edges = np.zeros((k + 1, k + 1))  # the last node is the pool
    for cluster in range(k):
        rows = np.flatnonzero(labels == cluster)
        costs = np.square(problem.part(rows).distances(fit.centres)) - fit.prices
        edges[cluster, :k] = (costs - costs[:, [cluster]]).min(axis=0)
        edges[cluster, k] = fit.prices[cluster] if len(rows) < size_max else np.inf
        edges[k, cluster] = -fit.prices[cluster] if len(rows) > size_min else np.inf
    # The cap keeps the prices finite where the pool is cut off, and small where a cluster is far away.
    graph = csgraph_from_dense(edges.clip(0, fit.inertia / len(labels)), null_value=np.inf)
    shifts = floyd_warshall(graph).mean(axis=0)
    return fit.prices + (shifts[:k] - shifts[k])
