"""A Gaussian mixture by expectation–maximisation (Dempster, Laird and Rubin 1977)."""

from math import fsum, inf
from typing import Any

from twinclust.contract import inputs
from twinclust.contract import mixture as rules
from twinclust.contract.inputs import Row, Rows
from twinclust.contract.kmeans import check_stopping
from twinclust.contract.mixture import Mixture, MixtureFit, Summary
from twinclust.reference.distance import add_up, prepare, prepare_centres, spread
from twinclust.reference.gaussians import dot, log_joints, posterior, prepare_mixture
from twinclust.reference.kmeans import nearest_centres
from twinclust.reference.moments import merge, moments
from twinclust.reference.variance_floors import lowered, spreads


def em(
    points: Any,
    centres: Any,
    weights: Any = None,
    covariance_type: str = "full",
    max_iter: int = 1000,
    tol: float = 1e-6,
    reg_covar: float = 1e-6,
) -> MixtureFit:
    """Fit a Gaussian to the rows nearest each centre, then alternate the E-step and the M-step.

    >>> em([[0], [2], [100], [104]], centres=[[0], [100]], reg_covar=0).mixture[:3]
    ([0.5, 0.5], [[1.0], [102.0]], [[[1.0]], [[4.0]]])
    """
    check_stopping(max_iter, tol)
    points = prepare(points)
    fit = EM(points, centres, weights, covariance_type, reg_covar)
    fit.maximise(fit.expect(points, weights))
    while fit.iterations < max_iter and not fit.converged(tol):
        fit.maximise(fit.expect(points, weights))
    assert fit.mixture is not None
    return MixtureFit(fit.mixture, fit.lower_bound, fit.iterations, fit.converged(tol))


def e_step(points: Rows, mixture: Mixture) -> tuple[Row, Rows]:
    """Each row's log density, and each component's responsibility for it: r ∝ weight × N(x | μ, Σ)."""
    found = [posterior(logs, rules.NEGLIGIBLE) for logs in log_joints(points, mixture)]
    return [log_density for log_density, _ in found], [r for _, r in found]


def m_step(summary: Summary, fit: "EM") -> Mixture:
    """With N = Σ r for each component: its weight is N / Σ N, μ = Σ r·x / N, and Σ = scatter / N.

    The summary holds N, μ and the scatter (moments.py). A component with no rows keeps its mean.
    """
    _, sizes, means, scatters = summary
    weights = [size / fsum(sizes) for size in sizes]
    means = [mean if size else old for size, mean, old in zip(sizes, means, fit.centres, strict=True)]
    if fit.covariance_type == "tied":  # one covariance, from all the scatters together
        pooled = [add_up(cell) for cell in zip(*scatters, strict=True)]
        scatters, sizes = [pooled] * len(sizes), [fsum(sizes)] * len(sizes)
    return prepare_mixture(weights, means, list(map(fit.covariance, scatters, sizes)))


class EM:
    """A fit in progress. It keeps no rows: it reads `points` only for the floors of its variances."""

    def __init__(
        self,
        points: Any,
        centres: Any,
        weights: Any = None,
        covariance_type: str = "full",
        reg_covar: float = 1e-6,
    ) -> None:
        points = prepare(points)
        self.centres = prepare_centres(centres, points, "euclidean")
        counted = [row for row, w in zip(points, inputs.as_weights(weights, len(points)), strict=True) if w]
        d = len(points[0])
        rules.check_model(len(self.centres), d, covariance_type, reg_covar)
        inputs.check_spread(spread(points))
        self.covariance_type, self.reg_covar = covariance_type, float(reg_covar)
        self.floors = [self.reg_covar * scale * scale for scale in spreads(counted)]
        self.has_matrices = covariance_type in rules.MATRIX_TYPES
        # The entries of a covariance that are kept: its lower triangle, or its diagonal.
        self.cells = [(i, j) for i in range(d) for j in (range(i + 1) if self.has_matrices else [i])]
        self.mixture: Mixture | None = None
        self.iterations, self.lower_bound, self.change = 0, -inf, inf

    def expect(self, points: Any, weights: Any = None) -> Summary:
        """The E-step, summarised. Until there is a mixture, the nearest centre takes all of each row."""
        points, k = prepare(points), len(self.centres)
        weights = inputs.as_weights(weights, len(points))
        if self.mixture is None:
            logs = [0.0] * len(points)
            r = [[float(label == j) for j in range(k)] for label in nearest_centres(points, self.centres)]
        else:
            logs, r = e_step(points, self.mixture)
            has_matrices = hasattr(self.mixture.precisions_cholesky[0][0], "__len__")
            shape = len(r[0]), len(points[0]), has_matrices
            rules.check_same_model(shape, (k, len(self.floors), self.has_matrices))
        weighted = [[row[j] * weight for row, weight in zip(r, weights, strict=True)] for j in range(k)]

        def summarise(start: int, stop: int) -> Summary:
            found = [moments(points[start:stop], its_r[start:stop], self.cells) for its_r in weighted]
            return Summary(dot(weights[start:stop], logs[start:stop]), *zip(*found, strict=True))

        return rules.over_blocks(0, len(points), summarise, self.merge)  # this fixes the order of the sums

    def maximise(self, summary: Summary) -> None:
        """The M-step, and a note of how far the mean log-likelihood has risen."""
        if not (weight := fsum(summary.weights)) > 0:
            raise ValueError(rules.NO_WEIGHT)
        if self.mixture is None:
            self.lower_floors(summary)
        else:
            mean = summary.log_likelihood / weight
            self.change, self.lower_bound = mean - self.lower_bound, mean
            self.iterations += 1
        self.mixture = m_step(summary, self)
        self.centres = [list(mean) for mean in self.mixture.means]

    def converged(self, tol: float = 0.0) -> bool:
        """Whether the mean log-likelihood changed by less than `tol` in the last iteration."""
        return abs(self.change) < float(tol)

    def covariance(self, scatter: Row, weight: float) -> Any:
        """Scatter ÷ weight, with each variance raised in proportion and by its floor, whatever its units."""
        d = len(self.floors)
        value = {cell: x / (weight or 1) for cell, x in zip(self.cells, scatter, strict=True)}
        for i, floor in enumerate(self.floors):
            value[i, i] = value[i, i] * (1 + self.reg_covar) + floor
        if self.has_matrices:
            return [[value[max(i, j), min(i, j)] for j in range(d)] for i in range(d)]
        return [fsum(value.values()) / d] * d if self.covariance_type == "spherical" else list(value.values())

    def merge(self, a: Summary, b: Summary) -> Summary:
        """The summary of two sets of rows together."""
        pairs = zip(zip(*a[1:], strict=True), zip(*b[1:], strict=True), strict=True)
        found = [merge(ours, theirs, self.cells) for ours, theirs in pairs]
        return Summary(a.log_likelihood + b.log_likelihood, *zip(*found, strict=True))

    def lower_floors(self, clusters: Summary) -> None:
        """Keep each floor far below the variance of every starting cluster that has any."""
        self.floors = lowered(self.floors, clusters, self.cells, self.reg_covar)
