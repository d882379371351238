"""A Gaussian mixture by expectation–maximisation: share each row out, fit each Gaussian to its share."""

from functools import reduce
from math import fsum, inf
from operator import add
from typing import Any

from twinclust.contract import inputs
from twinclust.contract import mixture as rules
from twinclust.contract.inputs import Row, Rows
from twinclust.contract.kmeans import check_stopping
from twinclust.contract.mixture import Mixture, MixtureFit, Summary
from twinclust.reference.distance import prepare, prepare_centres, spread
from twinclust.reference.gaussians import dot, log_joints, posterior, prepare_mixture
from twinclust.reference.kmeans import nearest_centres
from twinclust.reference.moments import merge, moments, spreads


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
        weighty = [row for row, w in zip(points, inputs.as_weights(weights, len(points)), strict=True) if w]
        d = len(points[0])
        rules.check_model(len(self.centres), d, covariance_type, reg_covar)
        inputs.check_spread(spread(points))
        self.covariance_type, self.reg_covar = covariance_type, float(reg_covar)
        self.floors = [self.reg_covar * scale * scale for scale in spreads(weighty)]
        self.has_matrices = covariance_type in rules.MATRIX_TYPES
        self.cells = [(i, j) for i in range(d) for j in (range(i + 1) if self.has_matrices else [i])]
        self.mixture: Mixture | None = None
        self.iterations, self.lower_bound, self.change = 0, -inf, inf

    def expect(self, points: Any, weights: Any = None) -> Summary:
        """The E-step: share each row among the components, and add up what each receives."""
        points = prepare(points)
        weights = inputs.as_weights(weights, len(points))
        logs, shares = zip(*self.posteriors(points), strict=True)
        columns = [
            [share * w for share, w in zip(c, weights, strict=True)] for c in zip(*shares, strict=True)
        ]

        def summarise(start: int, stop: int) -> Summary:
            found = [moments(points[start:stop], column[start:stop], self.cells) for column in columns]
            return Summary(dot(weights[start:stop], list(logs[start:stop])), *zip(*found, strict=True))

        return rules.over_blocks(0, len(points), summarise, self.merge)

    def posteriors(self, points: Rows) -> list[tuple[float, Row]]:
        """Each row's log density and shares. Until there is a mixture, its nearest centre takes it all."""
        if self.mixture is None:
            k = len(self.centres)
            labels = nearest_centres(points, self.centres)
            return [(0.0, [float(label == component) for component in range(k)]) for label in labels]
        logs = log_joints(points, self.mixture)
        found = len(logs[0]), len(points[0]), hasattr(self.mixture.whiteners[0][0], "__len__")
        rules.check_same_model(found, (len(self.centres), len(self.floors), self.has_matrices))
        return [posterior(row, rules.NEGLIGIBLE) for row in logs]

    def merge(self, a: Summary, b: Summary) -> Summary:
        """The summary of two sets of rows together."""
        pairs = zip(zip(*a[1:], strict=True), zip(*b[1:], strict=True), strict=True)
        found = [merge(ours, theirs, self.cells) for ours, theirs in pairs]
        return Summary(a.log_likelihood + b.log_likelihood, *zip(*found, strict=True))

    def maximise(self, summary: Summary) -> None:
        """The M-step: give each component the weight, mean and covariance of its share of the rows."""
        log_likelihood, weights, means, scatters = summary
        if not (total := fsum(weights)) > 0:
            raise ValueError(rules.NO_WEIGHT)
        if self.mixture is None:
            self.lower_floors(summary)
        else:
            self.change, self.lower_bound = log_likelihood / total - self.lower_bound, log_likelihood / total
            self.iterations += 1
        if self.covariance_type == "tied":
            pooled = [reduce(add, cell) for cell in zip(*scatters, strict=True)]
            covariances = [self.covariance(pooled, total)] * len(weights)
        else:
            covariances = list(map(self.covariance, scatters, weights))
        self.centres = [mean if w else old for w, mean, old in zip(weights, means, self.centres, strict=True)]
        self.mixture = prepare_mixture([w / total for w in weights], self.centres, covariances)

    def lower_floors(self, clusters: Summary) -> None:
        """Keep each floor far below the variance of every starting cluster that has any."""
        for weight, mean, scatter in zip(*clusters[1:], strict=True):
            for (i, j), value in zip(self.cells, scatter, strict=True):
                variance, rounding = value / (weight or 1), rules.LAST_BITS * mean[i]
                if i == j and variance > max(rounding * rounding, rules.SMALLEST_VARIANCE):
                    self.floors[i] = min(self.floors[i], self.reg_covar * rules.NARROWEST * variance)

    def covariance(self, scatter: Row, weight: float) -> Any:
        """Scatter ÷ weight, with each variance raised in proportion and by its floor, whatever its units."""
        d = len(self.floors)
        value = {cell: x / (weight or 1) for cell, x in zip(self.cells, scatter, strict=True)}
        for i, floor in enumerate(self.floors):
            value[i, i] = value[i, i] * (1 + self.reg_covar) + floor
        if self.has_matrices:
            return [[value[max(i, j), min(i, j)] for j in range(d)] for i in range(d)]
        return [fsum(value.values()) / d] * d if self.covariance_type == "spherical" else list(value.values())

    def converged(self, tol: float = 0.0) -> bool:
        """Whether the mean log-likelihood changed by less than `tol` in the last iteration."""
        return abs(self.change) < float(tol)
