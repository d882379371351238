"""The affinity propagation estimator: make the similarities, set the preferences, pass the messages."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.exceptions import ConvergenceWarning

from twinclust.contract import inputs
from twinclust.contract.affinity_propagation import SIMILARITIES, check_matrix, check_options
from twinclust.contract.metrics import BYTES_IN_ARRAY, BYTES_IN_LIST
from twinclust.models.base import Estimator, TakesSparse, fitting_rows, new_rows, running, twin
from twinclust.models.input.densify import densified


class AffinityPropagation(TakesSparse, ClusterMixin, Estimator):
    """Clusters round exemplars, which are rows of the data. How many follows from what each one costs.

    Parameters
    ----------
    damping : float, from 0.5 up to 1
        How much of a message is kept from the iteration before. Raise it if the messages do not settle.
    max_iter : int
    convergence_iter : int
        Stop once the exemplars have been the same in so many iterations.
    preference : float, array or None
        Each row's similarity to itself: the lower, the fewer clusters. None is the median similarity.
    affinity : "euclidean" or "precomputed"
        The similarity is minus the squared distance, or X is a square matrix of similarities.
    copy, verbose, random_state
        Only so that scikit-learn's calls work. X is never changed, and nothing is left to chance.
    backend, n_jobs
        As for `KMeans`.

    Attributes
    ----------
    cluster_centers_indices_ : array, the exemplars' row numbers, rising
    cluster_centers_ : array, those rows, unless the similarities are precomputed
    labels_ : array of shape (n_samples,)
    affinity_matrix_ : array of shape (n_samples, n_samples), the similarities, and the preferences
    n_iter_ : int
    """

    def __init__(
        self,
        *,
        damping: float = 0.5,
        max_iter: int = 200,
        convergence_iter: int = 15,
        preference: Any = None,
        affinity: str = "euclidean",
        copy: bool = True,
        verbose: bool | int = False,
        random_state: Any = None,
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.damping = damping
        self.max_iter = max_iter
        self.convergence_iter = convergence_iter
        self.preference = preference
        self.affinity = affinity
        self.copy = copy
        self.verbose = verbose
        self.random_state = random_state
        self.backend = backend
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of X. `y` is ignored."""
        inputs.check_choice("affinity", self.affinity, ("euclidean", "precomputed"))
        check_options(self.damping, self.max_iter, self.convergence_iter)
        X = densified(fitting_rows(self, X))
        with running(self.backend, self.n_jobs):
            similarities = self._similarities(X)
            np.fill_diagonal(similarities, self._preferences(similarities))
            fit = twin(self.backend).affinity_propagation(
                similarities, self.damping, self.max_iter, self.convergence_iter
            )
        self.affinity_matrix_, self.n_iter_ = similarities, fit.iterations
        self.cluster_centers_indices_ = np.asarray(fit.exemplars)
        self.labels_ = np.asarray(fit.labels, np.int32)
        self.__dict__.pop("cluster_centers_", None)
        if self.affinity == "euclidean":
            self.cluster_centers_ = X[self.cluster_centers_indices_]
        if not fit.converged:
            message = (
                f"the messages still swung after {fit.iterations} iterations, as they do where rows tie, "
                "so a greedy search finished the choice of exemplars. More damping or max_iter may do better"
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def _similarities(self, X: np.ndarray) -> np.ndarray:
        """A new float64 matrix."""
        backend, is_given = twin(self.backend), self.affinity == "precomputed"
        bytes_each = BYTES_IN_ARRAY if self.backend == "fast" else BYTES_IN_LIST
        check_matrix(len(X), X.shape[1] if is_given else len(X), bytes_each, matrices=3 + is_given)
        points = backend.prepare(X, name=SIMILARITIES if is_given else "X")
        if is_given:
            return np.array(X, float, order="C")
        squares = np.asarray(backend.pairwise_distances(points, metric="sqeuclidean"))
        return np.negative(squares, out=squares)

    def _preferences(self, similarities: np.ndarray) -> Any:
        if self.preference is None:
            return median(similarities)
        given = np.ravel(np.asarray(self.preference, object))
        values = [inputs.as_value(value, "preference", row, 0) for row, value in enumerate(given)]
        if len(values) not in (1, len(similarities)):
            raise ValueError(f"there are {len(values)} preferences for {len(similarities)} rows")
        return values

    def predict(self, X: Any) -> np.ndarray:
        """The number of each row's nearest exemplar."""
        if self.affinity == "precomputed":
            raise ValueError('predict needs rows, and affinity="precomputed" has none')
        X, centres = new_rows(self, densified(X), "cluster_centers_"), densified(self.cluster_centers_)
        with running(self.backend, self.n_jobs):
            return np.asarray(twin(self.backend).nearest_centres(X, centres), np.int32)


def median(values: np.ndarray) -> float:
    """`np.median`, which takes several times as long because it selects three places and not one."""
    middle = values.size // 2
    parted = np.partition(values, middle, axis=None)
    return float(parted[middle] if values.size % 2 else (parted[:middle].max() + parted[middle]) / 2)
