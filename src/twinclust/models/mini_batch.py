"""The mini-batch k-means estimator: k-means on a sample, then running means over small batches."""

from typing import Any, Self

import numpy as np

from twinclust.contract import inputs
from twinclust.contract.inputs import Chance
from twinclust.contract.mini_batch import check_batches
from twinclust.models.base import TakesSparse, as_rng, fitting_rows, in_column_order, new_rows, numpy_rng, progress_bar, running
from twinclust.models.centres import CentreModel
from twinclust.models.input.fit_data import Problem, pose
from twinclust.models.kmeans import KMeans, warn_if_short
from twinclust.models.starts.kmeans import SAMPLE_PER_CENTRE, as_start

SAMPLE_BATCHES = 3  # the default sample for the start, in batches
SAMPLE_ITERATIONS = 5  # of Lloyd's algorithm on the sample; more only fit its accidents
RANDOM_STARTS = 3  # what n_init="auto" means for a start that needs several


class MiniBatchKMeans(TakesSparse, CentreModel):
    """k-means that learns from a small batch of rows at a time, with scikit-learn's interface.

    Parameters
    ----------
    n_clusters, init, verbose, random_state, backend, n_jobs
        As in `KMeans`.
    max_iter : int
        The most passes over the rows that the batches may add up to.
    batch_size : int
        The rows in a batch.
    compute_labels : bool
        Whether to set `labels_` and `inertia_`, which takes a pass over all the rows.
    tol : float
        If above 0, stop once the centres' squared moves add up to at most `tol` × the least between two.
    max_no_improvement : int or None
        Stop once the batches' smoothed inertia has not fallen for this many batches.
    init_size : int or None
        The rows in the sample on which the start is chosen: 3 batches, and at least 10 a cluster.
    n_init : int or "auto"
        How many starts to try on that sample. "auto" is 1, or 3 for "random" or a callable.
    reassignment_ratio : float
        A centre is starved if it has been given less than this part of what the busiest has.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features), float64
    counts_ : array of shape (n_clusters,), the weight of rows behind each centre's running mean
    labels_, inertia_ : as in `KMeans`; after `partial_fit`, those of the last batch
    n_steps_ : int, the batches so far
    n_iter_ : int, the passes over the rows that `fit` began
    """

    metric = "euclidean"

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        max_iter: int = 100,
        batch_size: int = 1024,
        verbose: bool | int = False,
        compute_labels: bool = True,
        random_state: Any = None,
        tol: float = 0.0,
        max_no_improvement: int | None = 10,
        init_size: int | None = None,
        n_init: int | str = "auto",
        reassignment_ratio: float = 0.01,
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.verbose = verbose
        self.compute_labels = compute_labels
        self.random_state = random_state
        self.tol = tol
        self.max_no_improvement = max_no_improvement
        self.init_size = init_size
        self.n_init = n_init
        self.reassignment_ratio = reassignment_ratio
        self.backend = backend
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X. `y` is ignored."""
        rows, rng = fitting_rows(self, X), as_rng(self.random_state)
        count = rows.shape[0]
        with running(self.backend, self.n_jobs):
            problem = pose(self.backend, rows, sample_weight, self.metric)
            centres, counts = self._start(problem, in_column_order(self.init, X), rows, rng)
            stopping = self.max_iter, self.tol, self.max_no_improvement
            centres, counts, self.n_steps_ = problem.twin.mini_batch_kmeans(
                problem.points, centres, np.random.Generator(np.random.PCG64(int(rng.random() * 2**53))), counts, problem.weights, self.batch_size, *stopping, self.reassignment_ratio
            )
            self.cluster_centers_, self.counts_ = np.asarray(centres), np.asarray(counts)
            self.n_iter_ = -(-self.n_steps_ * min(self.batch_size, count) // count)
            self._label(problem)
        return self

    def _start(self, problem, init, rows, rng):
        import os
        k = self.n_clusters
        sample = problem.part(problem.draw(max(3*self.batch_size,10*k), rng))
        kmeans = KMeans(k, refine=os.environ["R"]=="1", max_iter=int(os.environ["I"]))
        best = kmeans._best(sample, as_start(init, rows), rng)
        return best.centres, np.bincount(best.labels, minlength=k)*float(os.environ["C"])

    def _label(self, problem):
        fit = problem.twin.Lloyd(problem.points, self.cluster_centers_, problem.weights).partition()
        self.labels_, self.inertia_ = fit.labels, fit.inertia
