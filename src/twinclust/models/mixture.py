"""The Gaussian mixture estimator: choose starts, run EM from each, keep the likeliest."""

import warnings
from functools import partial
from math import fsum, inf, log
from typing import Any, Self

import numpy as np
from sklearn.base import DensityMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from twinclust.contract import inputs
from twinclust.contract.inputs import Chance
from twinclust.contract.kmeans import check_stopping
from twinclust.contract.mixture import BLOCK, Mixture, check_model
from twinclust.contract.storage import is_lazy
from twinclust.models.base import (
    Estimator,
    as_array,
    as_rng,
    in_column_order,
    new_rows,
    numpy_rng,
    progress_bar,
    running,
    twin,
)
from twinclust.models.input.blockwise import TakesDask, blockwise
from twinclust.models.input.fit_data import Problem, as_sample_weights
from twinclust.models.input.lazy import fitting_table, new_table, pose_anywhere
from twinclust.models.kmeans import KMeans
from twinclust.models.mixture_momentum import steps
from twinclust.models.mixture_shapes import each_component, from_precisions, in_shape, transposed
from twinclust.models.starts.kmeans import STARTS
from twinclust.models.starts.mixture import rescaled_start

WEIGHTS_TOLERANCE = 1e-6  # how far from 1 the sum of `weights_init` may be


class GaussianMixture(TakesDask, DensityMixin, Estimator):
    """A mixture of Gaussians fitted by expectation–maximisation, with scikit-learn's interface.

    Parameters
    ----------
    n_components : int
        The number of Gaussians.
    covariance_type : "full", "tied", "diag" or "spherical"
        A matrix each, one matrix for all, a variance for each column, or one variance each.
    tol : float
        Stop once the mean log-likelihood changes by less than this in an iteration.
    reg_covar : float
        Raises each variance by this share of itself, and by this share of its column's squared spread.
    max_iter : int
        The most iterations from one start.
    n_init : int
        How many starts to try.
    init_params : "kmeans", "random_from_data", or the name of any start of `KMeans`
        Where the first centres come from. Each component begins as the Gaussian of the rows nearest to one.
        "kmeans" also tries the columns on one scale, and keeps the likelier start.
    weights_init, means_init, precisions_init : array or None
        Each replaces that part of the start. They have the shapes of `weights_`, `means_` and `precisions_`.
    warm_start : bool
        Let `fit` go on from the last fit.
    verbose_interval : int
        With `verbose`, the iterations between updates of the log-likelihood on the progress bar.
    verbose, random_state, backend, n_jobs
        As in `KMeans`.

    Attributes
    ----------
    weights_ : array of shape (k,), the share of the rows that each component explains
    means_ : array of shape (k, d)
    covariances_, precisions_, precisions_cholesky_ : arrays of shape (k, d, d), (d, d), (k, d) or (k,)
    lower_bounds_ : list, the mean log-likelihood found by each E-step; `lower_bound_` is the last
    converged_ : bool
    n_iter_ : int
    """

    def __init__(
        self,
        n_components: int = 1,
        *,
        covariance_type: str = "full",
        tol: float = 1e-6,
        reg_covar: float = 1e-6,
        max_iter: int = 1000,
        n_init: int = 1,
        init_params: str = "kmeans",
        weights_init: Any = None,
        means_init: Any = None,
        precisions_init: Any = None,
        random_state: Any = None,
        warm_start: bool = False,
        verbose: bool | int = False,
        verbose_interval: int = 10,
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.tol = tol
        self.reg_covar = reg_covar
        self.max_iter = max_iter
        self.n_init = n_init
        self.init_params = init_params
        self.weights_init = weights_init
        self.means_init = means_init
        self.precisions_init = precisions_init
        self.random_state = random_state
        self.warm_start = warm_start
        self.verbose = verbose
        self.verbose_interval = verbose_interval
        self.backend = backend
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit the mixture to the rows of X. A row of weight 2 counts as two rows. `y` is ignored."""
        means = in_column_order(self.means_init, X)
        X, sample_weight = fitting_table(self, X, sample_weight)
        self._check_parameters(*X.shape)
        rng, resumes = as_rng(self.random_state), self.warm_start and hasattr(self, "means_")
        runs = 1 if resumes or self.means_init is not None else self.n_init
        with running(self.backend, self.n_jobs), progress_bar(self.verbose, "mixture", "iterations") as bar:
            problem = pose_anywhere(self, X, sample_weight, "euclidean", BLOCK)
            starts = (
                self._resume(problem) if resumes else self._start(problem, means, run, rng)
                for run in range(runs)
            )
            fits = (self._iterate(problem, fit, bar) for fit in starts)
            self._keep(*max(fits, key=lambda run: run[0].lower_bound))
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> np.ndarray:
        """`fit`, then `predict` on the same rows."""
        return self.fit(X, y, sample_weight).predict(X)

    @blockwise
    def predict(self, X: Any) -> np.ndarray:
        """The number of the component that each row most likely came from."""
        return self._ask("likeliest_components", X, np.int32)

    @blockwise
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability that each row came from each component."""
        return self._ask("responsibilities", X, float)

    @blockwise
    def score_samples(self, X: Any) -> np.ndarray:
        """The log of the mixture's density at each row."""
        return self._ask("log_densities", X, float)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The mean log-likelihood of the rows. Higher is better."""
        log_likelihood, count = self._log_likelihood(X, sample_weight)
        return log_likelihood / count

    def aic(self, X: Any, sample_weight: Any = None) -> float:
        """Akaike's information criterion: −2 log-likelihood + 2 × parameters. Lower is better."""
        return -2 * self._log_likelihood(X, sample_weight)[0] + 2 * self._n_parameters()

    def bic(self, X: Any, sample_weight: Any = None) -> float:
        """The Bayesian information criterion: −2 log-likelihood + ln(rows) × parameters. Lower is better."""
        log_likelihood, count = self._log_likelihood(X, sample_weight)
        return -2 * log_likelihood + log(count) * self._n_parameters()

    def sample(self, n_samples: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Draw rows from the mixture. Returns them, a component at a time, and the component of each."""
        check_is_fitted(self, "means_")
        inputs.check_count("n_samples", n_samples)
        rng, mixture = numpy_rng(as_rng(self.random_state)), self.mixture_
        counts = rng.multinomial(n_samples, mixture.weights)
        groups = []
        for count, mean, covariance in zip(counts, mixture.means, mixture.covariances, strict=True):
            noise = rng.standard_normal((count, len(mean)))
            if covariance.ndim == 2:
                groups.append(mean + noise @ np.linalg.cholesky(covariance).T)
            else:
                groups.append(mean + noise * np.sqrt(covariance))
        return np.vstack(groups), np.repeat(np.arange(len(counts), dtype=np.int32), counts)

    @property
    def mixture_(self) -> Mixture:
        """The fitted attributes as the twins take them, with a covariance for each component."""
        weights, means = np.asarray(self.weights_, float), np.asarray(self.means_, float)
        covariances = each_component(self.covariances_, self.covariance_type, *means.shape)
        if not hasattr(self, "precisions_cholesky_"):  # set by hand; the covariances determine it
            return Mixture(*map(np.asarray, twin(self.backend).prepare_mixture(weights, means, covariances)))
        factors = each_component(self.precisions_cholesky_, self.covariance_type, *means.shape)
        return Mixture(weights, means, covariances, transposed(factors))

    def _check_parameters(self, n: int, d: int) -> None:
        inputs.check_count("n_components", self.n_components)
        if self.n_components > n:
            raise ValueError(f"n_samples={n} is too few rows for n_components={self.n_components}")
        inputs.check_count("n_init", self.n_init)
        inputs.check_count("verbose_interval", self.verbose_interval)
        inputs.check_choice("init_params", self.init_params, ("kmeans", "random_from_data", *STARTS))
        check_stopping(self.max_iter, self.tol)
        check_model(self.n_components, d, self.covariance_type, self.reg_covar)

    def _centres(self, problem: Problem, means: Any, run: int, rng: Chance) -> np.ndarray:
        k = self.n_components
        if means is not None:
            if len(means := as_array(means, "means_init")) != k:
                raise ValueError(f"means_init has {len(means)} rows, but n_components={k}")
            return means
        if self.init_params != "kmeans":
            return STARTS[self.init_params.removesuffix("_from_data")].choose(problem, k, rng)
        return self._kmeans(problem, run, rng)

    def _kmeans(self, problem: Problem, run: int, rng: Chance) -> np.ndarray:
        # Refined k-means ends alike from most seeds, so later runs go without.
        kmeans = KMeans(self.n_components, refine=not run)
        return np.asarray(kmeans._best(problem, STARTS["k-means++"], rng).centres)

    def _new_fit(self, problem: Problem, centres: np.ndarray) -> Any:
        return problem.twin.EM(problem.points, centres, problem.weights, self.covariance_type, self.reg_covar)

    def _start(self, problem: Problem, means: Any, run: int, rng: Chance) -> Any:
        """A fit whose Gaussians are those of the rows nearest each centre, but for the parts given."""
        centres = self._centres(problem, means, run, rng)
        fit = self._new_fit(problem, centres)
        given: dict[str, Any] = {} if self.means_init is None else {"means": centres}
        if self.weights_init is not None:
            given["weights"] = np.asarray(self.weights_init, float)
            if not abs(given["weights"].sum() - 1) <= WEIGHTS_TOLERANCE:
                raise ValueError("weights_init must add up to 1")
        if self.precisions_init is not None:
            given["covariances"] = from_precisions(
                problem.twin, self.precisions_init, self.covariance_type, *centres.shape
            )
        clusters = fit.expect(problem.points, problem.weights)
        if len(given) < 3:
            fit.maximise(clusters)
        else:
            fit.lower_floors(clusters)
        if given:
            found = dict(zip(("weights", "means", "covariances"), fit.mixture or (), strict=False))
            fit.mixture = problem.twin.prepare_mixture(**found | given)
        elif self.init_params == "kmeans" and self.covariance_type != "spherical" and len(centres) > 1:
            kmeans = partial(self._kmeans, run=run, rng=rng)
            if rival := rescaled_start(problem, len(centres), self.covariance_type, kmeans):
                fit.mixture = max(fit.mixture, rival, key=partial(log_likelihood_of, fit, problem))
        return fit

    def _resume(self, problem: Problem) -> Any:
        if len(self.means_) != self.n_components:
            raise ValueError(
                f"warm_start cannot go from {len(self.means_)} components to {self.n_components}"
            )
        fit = self._new_fit(problem, self.means_)
        fit.lower_floors(fit.expect(problem.points, problem.weights))
        fit.mixture, fit.lower_bound = self.mixture_, getattr(self, "lower_bound_", -inf)
        return fit

    def _iterate(self, problem: Problem, fit: Any, bar: Any) -> tuple[Any, list[float]]:
        bounds, iterations = [], steps(problem, fit, float(self.tol))
        while fit.iterations < self.max_iter and not fit.converged(self.tol):
            bounds.append(next(iterations))
            if bar is not None:
                if (len(bounds) - 1) % self.verbose_interval == 0 or fit.converged(self.tol):
                    bar.set_postfix_str(f"mean log-likelihood {fit.lower_bound:.6f}", refresh=False)
                bar.update()
        return fit, bounds

    def _keep(self, fit: Any, bounds: list[float]) -> None:
        self.weights_, self.means_, covariances, whiteners = map(np.array, fit.mixture)
        factors = transposed(whiteners)
        precisions = factors @ whiteners if factors.ndim == 3 else factors * whiteners
        self.covariances_, self.precisions_, self.precisions_cholesky_ = (
            in_shape(values, self.covariance_type) for values in (covariances, precisions, factors)
        )
        self.lower_bound_, self.lower_bounds_ = fit.lower_bound, bounds
        self.n_iter_, self.converged_ = fit.iterations, fit.converged(self.tol)
        if self.max_iter and not self.converged_:
            message = f"the mixture had not converged after max_iter={self.max_iter}: raise it, or raise tol"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        if (used := np.count_nonzero(self.weights_)) < self.n_components:
            message = f"only {used} of {self.n_components} components explain any row; the rest have weight 0"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def _ask(self, function: str, X: Any, dtype: type) -> np.ndarray:
        X = new_rows(self, X, "means_")
        with running(self.backend, self.n_jobs):
            backend = twin(self.backend)
            return np.asarray(getattr(backend, function)(backend.prepare(X, name="X"), self.mixture_), dtype)

    def _log_likelihood(self, X: Any, sample_weight: Any) -> tuple[float, float]:
        """The weighted sum of the rows' log densities, and the sum of their weights."""
        if is_lazy(X):
            problem = pose_anywhere(self, *new_table(self, X, sample_weight, "means_"), "euclidean", BLOCK)
            fit = self._new_fit(problem, self.means_)
            fit.mixture = self.mixture_
            summary = fit.expect(problem.points)
            return summary.log_likelihood, fsum(summary.weights)
        logs = self.score_samples(X)
        weights = as_sample_weights(self.backend, sample_weight, len(logs))
        if weights is None:
            return float(logs.sum()), len(logs)
        return float((logs * weights).sum()), float(np.sum(weights))

    def _n_parameters(self) -> int:
        k, d = np.shape(self.means_)
        triangle = d * (d + 1) // 2
        spreads = {"full": k * triangle, "tied": triangle, "diag": k * d, "spherical": k}
        return (k - 1) + k * d + spreads[self.covariance_type]


def log_likelihood_of(fit: Any, problem: Problem, mixture: Mixture) -> float:
    """Leaves the fit at this mixture."""
    fit.mixture = mixture
    return fit.expect(problem.points, problem.weights).log_likelihood
