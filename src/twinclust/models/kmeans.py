"""The k-means estimator: choose starts, refine each, run Lloyd's algorithm, keep the best."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from twinclust.contract import inputs
from twinclust.contract.inputs import Chance
from twinclust.contract.kmeans import check_stopping
from twinclust.contract.results import Partition
from twinclust.contract.storage import is_lazy
from twinclust.distributed.dask_input import is_frame
from twinclust.models.base import TakesSparse, as_rng, check_flag, in_column_order, progress_bar, running
from twinclust.models.centres import CentreModel
from twinclust.models.input.blockwise import TakesDask, lazy_labels
from twinclust.models.input.fit_data import Problem
from twinclust.models.input.lazy import fitting_table, pose_anywhere
from twinclust.models.one_column import exact_partition, gathered, has_exact_answer
from twinclust.models.starts.breathing import Refiner
from twinclust.models.starts.kmeans import Start, as_start


class KMeans(TakesDask, TakesSparse, CentreModel):
    """k-means clustering, with scikit-learn's interface. X may be sparse, a memory map or a Dask collection.

    Parameters
    ----------
    n_clusters : int
        The number of centres.
    init : str, array or callable
        The starting centres: "k-means++", "random", "first", "farthest", "farthest-sample", "far-random",
        "hierarchical" or "canopy". A callable is called as `init(X, n_clusters, random_state=...)`.
    n_init : int or "auto"
        How many starts to try. "auto" is 1, or 10 for "random" or a callable without refinement.
    refine : bool or "auto"
        Move centres from where they help least to where they help most, which finds the clusters that
        Lloyd's algorithm alone would miss. "auto" is True unless `init` is an array or a callable.
        On one column, refinement gives the exact optimum, with the centres from low to high.
    max_iter : int
        The most iterations in one run of Lloyd's algorithm. Refinement makes several runs.
    tol : float
        Stop once the centres' squared moves add up to at most `tol` × the smallest squared gap between two.
    verbose : bool
        Show a progress bar.
    random_state : int, generator or None
        Seeds the starts. The same seed gives the same bits on either backend and any number of threads.
    copy_x, algorithm : as in scikit-learn
        They are checked, but cannot change the answer. X is never written to.
    metric : "euclidean" or "cosine"
        With "cosine", rows and centres are scaled to length 1.
    backend : "fast" or "reference"
        Which twin does the work.
    n_jobs : int or None
        The most threads to use. None means every core that the process is allowed.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features), float64
    labels_ : array of shape (n_samples,), each row's nearest centre
    inertia_ : float, the weighted sum of squared distances (of cosine distances, for "cosine")
    n_iter_ : int, how often the centres were moved in the last run
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        refine: bool | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: bool | int = False,
        random_state: Any = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        metric: str = "euclidean",
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.refine = refine
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.metric = metric
        self.backend = backend
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X. `y` is ignored."""
        rows, sample_weight = fitting_table(self, X, sample_weight)
        inputs.check_cluster_count(self.n_clusters, rows.shape[0])
        check_hints(self.algorithm, self.copy_x)
        check_stopping(self.max_iter, self.tol)
        start, rng = as_start(in_column_order(self.init, X), rows), as_rng(self.random_state)
        with running(self.backend, self.n_jobs), progress_bar(self.verbose, "k-means", "iterations") as bar:
            problem = pose_anywhere(self, rows, sample_weight, self.metric)
            if self._is_exact(rows, start):
                problem = gathered(problem, rows)
                best = exact_partition(problem, self.n_clusters)
            else:
                best = self._best(problem, start, rng, bar)
        self.cluster_centers_ = np.asarray(best.centres)
        self.labels_ = (
            lazy_labels(self, X if is_frame(X) else rows) if is_lazy(X) else np.asarray(best.labels, np.int32)
        )
        self.inertia_, self.n_iter_ = best.inertia, best.iterations
        warn_if_short(best, problem)
        return self

    def _is_exact(self, rows: Any, start: Start) -> bool:
        """Given centres, `refine=False` and `max_iter=0` ask for something other than the best answer."""
        self._runs(start)  # checks n_init
        wants_best = isinstance(self.init, str) and self._refines() and self.max_iter > 0
        return wants_best and has_exact_answer(rows, self.n_clusters, self.metric)

    def _best(self, problem: Problem, start: Start, rng: Chance, bar: Any = None) -> Partition:
        starts = (start.choose(problem, self.n_clusters, rng) for _ in range(self._runs(start)))
        return min((self._run(problem, centres, rng, bar) for centres in starts), key=lambda run: run.inertia)

    def _runs(self, start: Start) -> int:
        auto_runs = 1 if self._refines() else start.auto_runs
        runs = auto_runs if self.n_init == "auto" else self.n_init
        inputs.check_count('n_init, unless "auto",', runs)
        return int(runs) if start.is_random else 1

    def _refines(self) -> bool:
        if isinstance(self.refine, bool | np.bool_):
            return bool(self.refine)
        if isinstance(self.refine, str) and self.refine == "auto":
            return isinstance(self.init, str)
        raise ValueError(f'refine must be True, False or "auto", not {self.refine!r}')

    def _run(self, problem: Problem, centres: np.ndarray, rng: Chance, bar: Any) -> Partition:
        fit = problem.twin.RefinableLloyd(problem.points, centres, problem.weights, problem.metric)
        if self._refines():
            iterations = Refiner(fit, problem.twin, rng, self.max_iter, self.tol, bar).refine()
            return fit.partition()._replace(iterations=iterations)
        while fit.iterations < self.max_iter and not fit.converged(self.tol):
            fit.update()
            fit.assign()
            if bar is not None:
                bar.set_postfix_str(f"{fit.changed:,} rows changed cluster", refresh=False)
                bar.update()
        return fit.partition()


def check_hints(algorithm: Any, copy_x: Any) -> None:
    """scikit-learn's advice on how to work. We choose for ourselves, and every route gives one answer."""
    inputs.check_choice("algorithm", algorithm, ("lloyd", "elkan"))
    check_flag("copy_x", copy_x)


def warn_if_short(partition: Partition, problem: Problem) -> None:
    """A cluster stays empty only when every row already lies on a centre."""
    if partition.inertia == 0:
        found = int(np.count_nonzero(np.bincount(partition.labels, problem.weights)))
        if found < len(partition.centres):
            message = f"X has only {found} distinct rows, fewer than n_clusters={len(partition.centres)}"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
