"""The mini-batch k-means estimator: k-means on a sample, then running means over small batches."""

from math import ceil, fsum
from operator import itemgetter
from typing import Any, Self

import numpy as np

from twinclust.contract import inputs
from twinclust.contract.inputs import Chance
from twinclust.contract.mini_batch import check_batches
from twinclust.contract.results import Partition
from twinclust.models.base import (
    TakesSparse,
    as_rng,
    fitting_rows,
    in_column_order,
    new_rows,
    progress_bar,
    running,
)
from twinclust.models.centres import CentreModel
from twinclust.models.input.fit_data import Problem, pose
from twinclust.models.kmeans import warn_if_short
from twinclust.models.starts.breathing import MANY_COLUMNS, Refiner
from twinclust.models.starts.kmeans import Start, as_start

SAMPLE_PER_CENTRE = 100  # with fewer, many centres fit the accidents of the sample
SAMPLE_ITERATIONS, SAMPLE_TOL = 3, 1e-3  # on the sample; the batches do the rest more cheaply
MOST_AUTO_STARTS = 3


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
        If above 0, stop once the centres' squared moves add up to at most `tol` × the least squared gap.
    max_no_improvement : int or None
        Stop once the batches' smoothed inertia has not fallen for this many batches.
    init_size : int or None
        The rows in the sample on which the start is chosen: 3 batches, and at least 100 a cluster.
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
    n_steps_: int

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
        with running(self.backend, self.n_jobs), progress_bar(self.verbose, "k-means", "batches") as bar:
            problem = pose(self.backend, rows, sample_weight, self.metric)
            centres, counts = self._start(problem, as_start(in_column_order(self.init, X), rows), rng)
            draws = np.random.Generator(np.random.PCG64(int(rng.random() * 2**53)))
            options = (
                self.batch_size,
                self.max_iter,
                self.tol,
                self.max_no_improvement,
                self.reassignment_ratio,
            )
            centres, counts, self.n_steps_ = problem.twin.mini_batch_kmeans(
                problem.points, centres, draws, counts, problem.weights, *options
            )
            if bar is not None:
                bar.update(self.n_steps_)
            labelled = without_empty_clusters(problem, centres) if self.compute_labels else None
        self.n_iter_ = ceil(self.n_steps_ * min(int(self.batch_size), rows.shape[0]) / rows.shape[0])
        self._keep(centres, np.multiply(counts, mean_weight(problem)), labelled)
        if labelled is not None:
            warn_if_short(labelled, problem)
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn from X as one more batch. The first call chooses the start from it too."""
        is_first = not hasattr(self, "cluster_centers_")
        rows = fitting_rows(self, X) if is_first else new_rows(self, X, "cluster_centers_")
        with running(self.backend, self.n_jobs):
            problem = pose(self.backend, rows, sample_weight, self.metric)
            if is_first:
                start = as_start(in_column_order(self.init, X), rows)
                centres, _ = self._start(problem, start, as_rng(self.random_state))
            else:
                centres = self.cluster_centers_
            twin, points, weights = problem.twin, problem.points, problem.weights
            counts = None if is_first else getattr(self, "counts_", None)
            centres, counts, _ = twin.mini_batch_step(
                points, centres, counts, weights, self.reassignment_ratio
            )
            labelled = twin.Lloyd(points, centres, weights).partition() if self.compute_labels else None
        self.n_steps_ = getattr(self, "n_steps_", 0) + 1
        self._keep(centres, counts, labelled)
        return self

    def _start(self, problem: Problem, start: Start, rng: Chance) -> tuple[Any, Any]:
        """The best start on a sample, and how many of its rows each centre already stands for."""
        k = self.n_clusters
        inputs.check_cluster_count(k, len(problem.points))
        check_batches(self.batch_size, self.max_iter, self.tol, self.max_no_improvement)
        runs = min(start.auto_runs, MOST_AUTO_STARTS) if self.n_init == "auto" else self.n_init
        inputs.check_count('n_init, unless "auto",', runs)
        size = max(3 * self.batch_size, SAMPLE_PER_CENTRE * k) if self.init_size is None else self.init_size
        inputs.check_count("init_size", size)
        sample = uniform_sample(problem, size if size >= k else 3 * k, rng)
        if len(sample.points) < k:  # too few rows have any weight
            sample = problem

        fits = []
        for _ in range(int(runs) if start.is_random else 1):
            fit = sample.twin.RefinableLloyd(sample.points, start.choose(sample, k, rng), sample.weights)
            if isinstance(self.init, str) and self.max_iter:
                breathe_once(Refiner(fit, sample.twin, rng, SAMPLE_ITERATIONS, SAMPLE_TOL))
            fits.append((fit.partition().inertia, fit.centres, np.divide(fit.sizes(), mean_weight(sample))))
        _, centres, counts = min(fits, key=itemgetter(0))
        return centres, counts if isinstance(self.init, str) else None

    def _keep(self, centres: Any, counts: Any, labelled: Partition | None) -> None:
        self.cluster_centers_ = np.asarray(centres if labelled is None else labelled.centres)
        self.counts_ = np.asarray(counts)
        if labelled is None:
            for stale in "labels_", "inertia_":
                self.__dict__.pop(stale, None)
        else:
            self.labels_, self.inertia_ = np.asarray(labelled.labels, np.int32), labelled.inertia

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> np.ndarray:
        """Cluster the rows of X, and return their labels."""
        self.fit(X, sample_weight=sample_weight)
        return self.labels_ if self.compute_labels else self.predict(X)


def uniform_sample(problem: Problem, size: int, rng: Chance) -> Problem:
    """Rows that keep their weights, so any row with weight is as likely as another."""
    if size >= len(problem.points):
        return problem
    chances = None if problem.weights is None else np.sign(problem.weights)
    return problem.part(problem._replace(weights=chances).draw(size, rng))


def mean_weight(problem: Problem) -> float:
    """What one drawn row stands for."""
    return 1.0 if problem.weights is None else fsum(problem.weights) / np.count_nonzero(problem.weights)


def breathe_once(refiner: Refiner) -> None:
    """Batches cannot carry a centre across a gap. One breath of refinement mends most such faults."""
    k, columns = np.shape(refiner.fit.centres)
    refiner.breathe_in(refiner.survey(), k, all_the_way=columns < MANY_COLUMNS)
    refiner.breathe_out(k)
    refiner.settle(SAMPLE_ITERATIONS)


def without_empty_clusters(problem: Problem, centres: Any) -> Partition:
    """Label every row. Should a centre have none, Lloyd's algorithm runs until it has refilled it."""
    fit = problem.twin.RefinableLloyd(problem.points, centres, problem.weights)
    while fit.changed and not all(fit.sizes()):
        fit.update()
        fit.assign()
    return fit.partition()
