"""The kernel k-means estimator: make the kernel matrix, run from several starts, keep the best."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.exceptions import ConvergenceWarning

from twinclust.contract import inputs, metrics
from twinclust.contract.inputs import Chance
from twinclust.contract.kernel_kmeans import GRAM, KERNELS, check_gram, check_room
from twinclust.contract.labels import NOISE, as_labels
from twinclust.models.base import Estimator, as_rng, fitting_rows, new_rows, progress_bar, running, twin
from twinclust.models.input.fit_data import Problem, as_sample_weights
from twinclust.models.starts.weighted_draw import draw_apart

PIECE = 1 << 22  # values of a kernel matrix that are held at a time for new rows
STRIP = 64  # rows compared with their mirror image at a time


class KernelKMeans(ClusterMixin, Estimator):
    """k-means in the space of a kernel, where borders that are curved in the data are straight.

    Parameters
    ----------
    n_clusters : int
    kernel : "rbf", "polynomial" (or "poly"), "linear" or "precomputed"
        exp(−gamma·‖x − y‖²), (gamma·x·y + coef0)^degree, or x·y. With "precomputed", `fit` takes the square
        kernel matrix, and `predict` the kernel of each new row with each fitted row.
    gamma : float or None
        None suits the data's units: for "rbf", 2 over the sum of the columns' variances; for "polynomial",
        1 over the rows' mean squared length.
    degree : int
    coef0 : float
    init : "k-means++", "random" or array
        How to choose the rows at which the centres start; or each row's first cluster, with −1 for none.
    n_init : int
        How many starts to try, unless `init` is an array.
    max_iter, verbose, random_state, backend, n_jobs
        As for `KMeans`.

    Attributes
    ----------
    labels_ : array of shape (n_samples,), each row's nearest centre
    inertia_ : float, the weighted sum of squared distances in the kernel's space
    n_iter_ : int, how often the centres were moved
    gamma_ : float, the gamma in use
    centres_ : the centres, which lie in the kernel's space and have no columns
        Three parts: the centre that each fitted row is part of, each centre's squared length, the weights.
    rows_, origin_ : the fitted rows as measured from an origin, which is 0 unless the kernel is linear
    """

    _renamed: ClassVar = {"_centres": "centres_", "_rows": "rows_", "_origin": "origin_"}

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        kernel: str = "rbf",
        gamma: float | None = None,
        degree: int = 3,
        coef0: float = 1.0,
        init: Any = "k-means++",
        n_init: int = 10,
        max_iter: int = 300,
        verbose: bool | int = False,
        random_state: Any = None,
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.verbose = verbose
        self.random_state = random_state
        self.backend = backend
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X. `y` is ignored."""
        X = fitting_rows(self, X)
        inputs.check_cluster_count(self.n_clusters, len(X))
        inputs.check_choice("kernel", self.kernel, (*KERNELS, "poly", "precomputed"))
        inputs.check_count("n_init", self.n_init)
        inputs.check_count("max_iter", self.max_iter, least=0)
        given, rng = self._given_start(len(X)), as_rng(self.random_state)
        runs = 1 if given else self.n_init
        with running(self.backend, self.n_jobs):
            weights = as_sample_weights(self.backend, sample_weight, len(X))
            gram, fits = self._gram(X, weights), []
            problem = Problem(twin(self.backend), gram, weights, "precomputed")
            with progress_bar(self.verbose, "kernel k-means", "starts", runs) as bar:
                for _ in range(runs):
                    members = given or seeded(STARTS[self.init](problem, self.n_clusters, rng), len(X))
                    fits.append(problem.twin.kernel_kmeans(gram, members, weights, self.max_iter))
                    if bar is not None:
                        bar.update()
        best = min(fits, key=lambda fit: fit.inertia)
        self.centres_ = np.asarray(best.members, np.int32), np.asarray(best.squares), weights
        self.labels_ = np.asarray(best.labels, np.int32)
        self.inertia_, self.n_iter_ = best.inertia, best.iterations
        if (found := np.count_nonzero(np.bincount(self.labels_, weights))) < self.n_clusters:
            message = f"the kernel tells only {found} clusters apart, fewer than n_clusters={self.n_clusters}"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The number of each row's nearest centre."""
        X, backend = new_rows(self, X, "centres_"), twin(self.backend)
        step = max(STRIP, PIECE // len(self.centres_[0]))
        with running(self.backend, self.n_jobs):
            backend.prepare(X, name="X")  # so that an error numbers the rows as the user does
            pieces = (self._gram_with(X[start : start + step]) for start in range(0, len(X), step))
            labels = [backend.nearest_kernel_centres(piece, *self.centres_) for piece in pieces]
        return np.concatenate(labels).astype(np.int32)

    def _given_start(self, count: int) -> list[int] | None:
        if isinstance(self.init, str):
            inputs.check_choice("init", self.init, tuple(STARTS))
            return None
        members = as_labels(self.init, count)
        if set(members) - {NOISE} != set(range(self.n_clusters)):
            raise ValueError(f"init must use each cluster from 0 to {self.n_clusters - 1}, and no other")
        return members

    def _gram(self, X: np.ndarray, weights: Any) -> Any:
        """The kernel matrix, checked once for every start. Keeps what `predict` needs of the rows."""
        backend = twin(self.backend)
        if self.kernel == "precomputed":
            check_gram(*X.shape)
            gram = backend.prepare(X, name=GRAM)
            check_symmetric(X)
            return gram
        check_room(len(X), len(X), metrics.BYTES_IN_ARRAY)
        rows = np.array(backend.prepare(X, name="X"), np.float64)
        inputs.check_spread(np.abs(rows - rows[0]).max())
        # Far from the origin, dot products swamp the distances. Moving the rows changes no linear cluster.
        self.origin_ = np.quantile(rows, 0.5, axis=0, method="lower") if self.kernel == "linear" else 0.0
        self.rows_ = rows - self.origin_
        self.gamma_ = suited_gamma(rows, weights, self.kernel) if self.gamma is None else self.gamma
        return backend.prepare(self._gram_with(None), name=GRAM)

    def _gram_with(self, X: np.ndarray | None) -> Any:
        """The kernel of each fitted row with each row of X, or with each fitted row."""
        if X is not None and self.kernel == "precomputed":
            return X.T
        others = None if X is None else X - self.origin_
        formula = "polynomial" if self.kernel == "poly" else self.kernel, self.gamma_, self.degree, self.coef0
        return twin(self.backend).kernel_matrix(self.rows_, others, *formula)


def suited_gamma(rows: np.ndarray, weights: Any, kernel: str) -> float:
    """A gamma with which the clusters do not depend on the data's units."""
    if kernel == "rbf":
        rows = rows - np.average(rows, axis=0, weights=weights)
    scale = np.average(np.square(rows), axis=0, weights=weights).sum() / (2 if kernel == "rbf" else 1)
    return 1 / float(scale) if scale > 1e-300 else 1.0


def check_symmetric(gram: np.ndarray) -> None:
    """Refuse a matrix that is no kernel's. In one that is, the largest value lies on the diagonal."""
    slack = metrics.ROUNDING * np.abs(gram.diagonal().astype(float)).max()
    for start in range(0, len(gram), STRIP):
        there, back = gram[start : start + STRIP, start:], gram[start:, start : start + STRIP].T
        if not slack and there.any():
            raise ValueError(f"{GRAM} has only zeros on its diagonal: give similarities, not distances")
        if np.abs(np.subtract(there, back, dtype=float)).max() > slack:
            raise ValueError(f"{GRAM} is not symmetric")


def plusplus_rows(problem: Problem, k: int, rng: Chance) -> list[int]:
    """Greedy k-means++ in the kernel's space. It stops early if every row lies on a centre."""
    gram = np.asarray(problem.points)
    diagonal = gram.diagonal().astype(float)

    def costs_from(rows: np.ndarray) -> np.ndarray:
        return np.maximum(diagonal + diagonal[rows, None] - 2 * gram[rows].astype(float), 0)

    odds = np.ones(len(gram)) if problem.weights is None else np.asarray(problem.weights)
    return draw_apart(costs_from, k, odds, problem.weights, rng)


def random_rows(problem: Problem, k: int, rng: Chance) -> list[int]:
    return problem.draw(k, rng).tolist()


def seeded(rows: list[int], count: int) -> np.ndarray:
    """A start in which each of the rows is a cluster by itself."""
    members = np.full(count, NOISE)
    members[rows] = np.arange(len(rows))
    return members


STARTS = {"k-means++": plusplus_rows, "random": random_rows}
