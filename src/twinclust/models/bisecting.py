"""Bisecting k-means: start with one cluster, and split one in two by k-means until there are k."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from heapq import heappop, heappush
from math import fsum
from typing import Any, Self

import numpy as np

from twinclust.contract import inputs
from twinclust.contract.inputs import Chance
from twinclust.contract.kmeans import check_stopping
from twinclust.contract.results import Partition
from twinclust.models.base import TakesSparse, as_rng, fitting_rows, new_rows, progress_bar, running
from twinclust.models.centres import CentreModel
from twinclust.models.input.blockwise import blockwise
from twinclust.models.input.fit_data import Problem, pose
from twinclust.models.kmeans import check_hints, warn_if_short
from twinclust.models.starts.breathing import coast
from twinclust.models.starts.kmeans import as_start


@dataclass
class Cluster:
    rows: np.ndarray
    centre: np.ndarray
    error: float
    size: float
    gain: float = 0.0  # what splitting takes off the error; a forecast until that has been tried
    halves: "list[Cluster] | None" = None

    def consider(self, halves: "list[Cluster]") -> None:
        """Note a split and its gain. Each half is forecast to gain the same share of its own error."""
        self.halves, self.gain = halves, self.error - (halves[0].error + halves[1].error)
        for half in halves:
            half.gain = half.error * (self.gain / self.error)

    def is_divisible(self) -> bool:
        """Whether its rows differ by enough to square."""
        least = self.size * len(self.centre) * (2 * inputs.SMALLEST_SPREAD) ** 2
        return len(self.rows) > 1 and self.error > least


STRATEGIES: dict[str, Callable[[Cluster], float]] = {
    "biggest_gain": lambda cluster: cluster.gain,
    "biggest_inertia": lambda cluster: cluster.error,
    "largest_cluster": lambda cluster: cluster.size,
}


class BisectingKMeans(TakesSparse, CentreModel):
    """Divisive k-means, with scikit-learn's interface. The clusters for a smaller k contain these.

    Parameters
    ----------
    n_clusters : int
        The number of clusters.
    init : str or callable
        How each split starts: any start of `KMeans` but an array.
    n_init : int
        How many starts to try for each split.
    bisecting_strategy : "biggest_gain", "biggest_inertia" or "largest_cluster"
        Which cluster to split next: the one whose split promises to lower the inertia most, the one with
        the most inertia, or the heaviest.
    max_iter, tol, verbose, random_state, copy_x, algorithm, metric, backend, n_jobs
        As for `KMeans`. `max_iter` and `tol` apply to each split.

    Attributes
    ----------
    cluster_centers_, labels_, inertia_
        As for `KMeans`, except that a row's cluster is found by following the splits.
    splits_ : list of (int, array of shape (2, n_features))
        Split i gives the rows of this cluster that are nearer the second centre to cluster i + 1.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "random",
        n_init: int = 1,
        bisecting_strategy: str = "biggest_gain",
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
        self.bisecting_strategy = bisecting_strategy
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
        X = fitting_rows(self, X)
        self._check_parameters(X)
        with running(self.backend, self.n_jobs):
            problem = pose(self.backend, X, sample_weight, self.metric)
            clusters, self.splits_ = self._divide(X, problem, as_rng(self.random_state))
        spare = self.n_clusters - len(clusters)
        self.cluster_centers_ = np.array([cluster.centre for cluster in clusters + clusters[-1:] * spare])
        self.labels_ = as_labels([cluster.rows for cluster in clusters])
        self.inertia_ = fsum(cluster.error for cluster in clusters) / (2 if self.metric == "cosine" else 1)
        warn_if_short(
            Partition(self.cluster_centers_, self.labels_, 0 if spare else self.inertia_, 0), problem
        )
        return self

    @blockwise
    def predict(self, X: Any) -> np.ndarray:
        """The cluster that each row reaches by going to the nearer centre at every split."""
        X = new_rows(self, X, "splits_")
        with running(self.backend, self.n_jobs):
            return as_labels(self._descend(pose(self.backend, X, None, self.metric)))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of these rows about the centres that `predict` gives them."""
        X = new_rows(self, X, "splits_")
        with running(self.backend, self.n_jobs):
            problem = pose(self.backend, X, sample_weight, self.metric)
            costs = np.zeros(X.shape[0])
            for rows, centre in zip(self._descend(problem), self.cluster_centers_, strict=False):
                if len(rows):
                    costs[rows] = np.ravel(problem.part(rows).distances([centre]))
        costs = costs if self.metric == "cosine" else costs * costs
        return -fsum((costs if problem.weights is None else costs * problem.weights).tolist())

    def _check_parameters(self, X: Any) -> None:
        inputs.check_cluster_count(self.n_clusters, X.shape[0])
        check_hints(self.algorithm, self.copy_x)
        inputs.check_count("n_init", self.n_init)
        inputs.check_choice("bisecting_strategy", self.bisecting_strategy, tuple(STRATEGIES))
        check_stopping(self.max_iter, self.tol)
        if not (isinstance(self.init, str) or callable(self.init)):
            raise ValueError("init must be the name of a start or a callable, as every split needs its own")
        as_start(self.init, X)

    def _divide(
        self, X: Any, problem: Problem, rng: Chance
    ) -> tuple[list[Cluster], list[tuple[int, np.ndarray]]]:
        """Split the most urgent cluster, again and again. Return the clusters and the splits."""
        urgency = STRATEGIES[self.bisecting_strategy]
        whole = problem.twin.RefinableLloyd(problem.points, problem.rows([0]), problem.weights, self.metric)
        whole.update()
        clusters = list(clusters_of(whole, np.arange(len(problem.points))))
        splits: list[tuple[int, np.ndarray]] = []
        queue = [(0.0, 0)]
        with progress_bar(self.verbose, "bisecting", "splits", self.n_clusters - 1) as bar:
            while queue and len(clusters) < self.n_clusters:
                number = heappop(queue)[1]
                cluster = clusters[number]
                if cluster.halves is None and cluster.is_divisible():
                    cluster.consider(self._halve(X, problem, cluster.rows, rng))
                    heappush(queue, (-urgency(cluster), number))  # its gain is now known
                elif cluster.halves and all(half.size for half in cluster.halves):
                    splits.append((number, np.array([half.centre for half in cluster.halves])))
                    clusters[number] = cluster.halves[0]
                    clusters.append(cluster.halves[1])
                    for new in (number, len(clusters) - 1):
                        heappush(queue, (-urgency(clusters[new]), new))
                    if bar is not None:
                        bar.update()
        return clusters, splits

    def _halve(self, X: Any, whole: Problem, rows: np.ndarray, rng: Chance) -> list[Cluster]:
        """The best of `n_init` runs of k-means with two centres on these rows."""
        problem = whole if len(rows) == len(whole.points) else whole.part(rows)
        start = as_start(self.init, X[rows] if callable(self.init) else None)
        attempts = []
        for _ in range(self.n_init if start.is_random else 1):
            centres = start.choose(problem, 2, rng)
            fit = problem.twin.RefinableLloyd(problem.points, centres, problem.weights, self.metric)
            coast(fit, self.max_iter, self.tol)
            attempts.append(list(clusters_of(fit, rows)))
        return min(attempts, key=lambda halves: halves[0].error + halves[1].error)

    def _descend(self, problem: Problem) -> list[np.ndarray]:
        """The rows that reach each cluster."""
        members = [np.arange(len(problem.points))]
        for cluster, pair in self.splits_:
            rows = members[cluster]
            sides = problem.twin.nearest_centres(problem.take(rows), pair) if len(rows) else []
            leaving = np.asarray(sides, bool)
            members[cluster] = rows.compress(~leaving)
            members.append(rows.compress(leaving))
        return members


def clusters_of(fit: Any, rows: np.ndarray) -> Iterator[Cluster]:
    """The clusters of a fit to these rows."""
    labels = np.asarray(fit.labels)
    reports = zip(np.asarray(fit.centres), fit.survey(0).errors, fit.sizes(), strict=True)
    for number, report in enumerate(reports):
        yield Cluster(rows.compress(labels == number), *report)


def as_labels(members: list[np.ndarray]) -> np.ndarray:
    labels = np.empty(sum(map(len, members)), np.int32)
    for cluster, rows in enumerate(members):
        labels[rows] = cluster
    return labels
