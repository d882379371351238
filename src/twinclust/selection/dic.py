"""The deviance information criterion of a Gaussian mixture: DIC₃ of Celeux et al. (2006)."""

from math import fsum, sqrt
from types import ModuleType
from typing import Any

import numpy as np

from twinclust.contract import inputs
from twinclust.contract.mixture import Mixture
from twinclust.selection.sweep import Curve, Sweep, lowest

BURN_IN = 10  # draws thrown away; few are needed, since the chain starts at the peak
PRIOR_ROWS = 0.01  # what the prior on each mean is worth


def by_dic(sweep: Sweep, *, draws: int = 100) -> Curve:
    """The lowest DIC₃ of a mixture with full covariances, over so many Gibbs draws from each EM fit."""
    inputs.check_count("draws", draws, least=2)
    scores = {}
    for k in sweep.each("dic"):
        chain = Chain(sweep.twin, sweep.rows, sweep.mixture(k).mixture_, sweep.generator())
        mixtures = [chain.step() for _ in range(BURN_IN + draws)][BURN_IN:]
        logs = [sweep.twin.log_densities(chain.points, mixture) for mixture in mixtures]
        scores[k] = dic(sweep.twin, np.transpose(logs))
    return Curve(lowest(scores), "DIC (lower is better)", scores, estimator=sweep.mixture(lowest(scores)))


def dic(twin: ModuleType, logs: np.ndarray) -> float:
    """−4 × the mean log-likelihood + 2 × that of the mean density. `logs` has a column for each draw."""
    return -4 * fsum(logs.ravel().tolist()) / logs.shape[1] + 2 * twin.pooled_log_likelihood(logs)


class Chain:
    """A Gibbs sampler with weak, conjugate priors: Dirichlet weights, and normal-inverse-Wishart Gaussians.

    The prior centres each Gaussian on the grand mean, with the mean covariance of the fit it starts from.
    """

    def __init__(self, twin: ModuleType, rows: np.ndarray, start: Mixture, generator: Any) -> None:
        self.twin, self.rows, self.points = twin, rows, twin.prepare(rows)
        self.mixture, self.generator = start, generator
        self.prior_mean = np.average(start.means, axis=0, weights=start.weights)
        self.prior_scatter = np.average(start.covariances, axis=0, weights=start.weights)
        self.one_gaussian = twin.EM(self.points, rows[:1])  # its E-step adds up any rows' moments
        self.lower = np.tril_indices(rows.shape[1])

    def step(self) -> Mixture:
        """Draw each row's component, then each component's weight and Gaussian given its rows."""
        shares = self.twin.responsibilities(self.points, self.mixture)
        labels = np.asarray(self.twin.draw_labels(shares, self.generator.random_sample((len(shares), 1))))
        groups = [self.rows[labels == component] for component in range(len(self.mixture.weights))]
        weights = self.generator.dirichlet([1 + len(group) for group in groups])
        means, covariances = zip(*map(self.draw_gaussian, groups), strict=True)
        self.mixture = self.twin.prepare_mixture(weights, np.array(means), np.array(covariances))
        return self.mixture

    def draw_gaussian(self, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A mean and a covariance from their posterior, the covariance by Bartlett's decomposition."""
        (n, d), normal = group.shape, self.generator.standard_normal
        mean, scatter = self.moments(group)
        offset, worth = mean - self.prior_mean, PRIOR_ROWS + n
        scatter = self.prior_scatter + scatter + np.outer(offset, offset) * (PRIOR_ROWS * n / worth)
        chi = np.sqrt(self.generator.chisquare(d + 2 + n - np.arange(d)))
        root = np.linalg.cholesky(scatter) @ np.linalg.inv(np.tril(normal((d, d)), -1) + np.diag(chi)).T
        return self.prior_mean + offset * (n / worth) + root @ normal(d) / sqrt(worth), root @ root.T

    def moments(self, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scatter = np.zeros_like(self.prior_scatter)
        if not len(group):
            return self.prior_mean, scatter
        summary = self.one_gaussian.expect(group)
        scatter[self.lower] = scatter.T[self.lower] = summary.scatters[0]
        return np.asarray(summary.means[0]), scatter
