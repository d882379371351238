"""A Gaussian mixture by expectation–maximisation: the twin of reference/mixture.py, step for step.

Beyond the reference, accel/mixture takes one block of rows from distances to moments while it is in the
cache, and threads take whole subtrees of the blocks. Every sum keeps the reference's order, and so its bits.
"""

from math import fsum
from typing import Any

import numpy as np

from libc.math cimport INFINITY, fabs

from twinclust.fast.accel.mixture.summaries cimport SummaryLayout
from twinclust.fast.distance cimport prepare, prepare_centres
from twinclust.fast.engine.data.dense_rows cimport Table, Weights, spread

from twinclust.contract import inputs
from twinclust.contract import mixture as rules
from twinclust.contract.kmeans import check_stopping
from twinclust.contract.mixture import Mixture, MixtureFit, Summary
from twinclust.fast.accel.mixture.blocks import EStep, plan
from twinclust.fast.accel.mixture.components import as_components, precisions_cholesky
from twinclust.fast.gaussians import density_terms, log_joints, posteriors
from twinclust.fast.kmeans import nearest_centres
from twinclust.fast.moments import moments
from twinclust.fast.variance_floors import lowered, spreads


def em(
    points: Any,
    centres: Any,
    weights: Any = None,
    covariance_type: str = "full",
    max_iter: int = 1000,
    tol: float = 1e-6,
    reg_covar: float = 1e-6,
) -> MixtureFit:
    """Fit a Gaussian to the rows nearest each centre, then alternate the E-step and the M-step."""
    check_stopping(max_iter, tol)
    points = prepare(points)
    cdef EM fit = EM(points, centres, weights, covariance_type, reg_covar)
    fit.maximise(fit.expect(points, weights))
    while fit.iterations < max_iter and not fit.converged(tol):
        fit.maximise(fit.expect(points, weights))
    return MixtureFit(fit.mixture, fit.lower_bound, fit.iterations, fit.converged(tol))


cdef e_step(points, terms):
    """Each row's log density, and each component's responsibility for it: r ∝ weight × N(x | μ, Σ)."""
    return posteriors(log_joints(points, terms), rules.NEGLIGIBLE)


cdef m_step(summary, EM fit):
    """With N = Σ r for each component: its weight is N / Σ N, μ = Σ r·x / N, and Σ = scatter / N."""
    _, sizes, means, scatters = summary
    size_list = sizes.tolist()  # with few components, Python's functions are quicker than NumPy's
    total_size = fsum(size_list)
    weights = sizes / total_size
    means = means.copy() if all(size_list) else np.where(sizes[:, None], means, fit.centres)
    cdef bint is_tied = fit.covariance_type == "tied"
    if is_tied:  # one covariance, from all the scatters together, which is factored once
        scatters, sizes = sum(scatters)[None], np.array([total_size])
    covariances = fit.covariances(scatters, sizes)
    repeated = covariances.repeat(fit.k, 0) if is_tied else covariances
    as_components(weights, means, repeated, "covariances")  # only for its checks
    factors = precisions_cholesky(covariances)
    return Mixture(weights, means, repeated, factors.repeat(fit.k, 0) if is_tied else factors)


cdef class EM:
    """A fit in progress. It keeps no rows: it reads `points` only for the floors of its variances."""

    cdef public object mixture
    cdef public double lower_bound
    cdef readonly Py_ssize_t iterations
    cdef readonly double change
    cdef object centres, floors, covariance_type
    cdef SummaryLayout layout
    cdef double reg_covar
    cdef bint has_matrices
    cdef Py_ssize_t k, d

    def __init__(
        self,
        points: Any,
        centres: Any,
        weights: Any = None,
        covariance_type: str = "full",
        reg_covar: float = 1e-6,
    ):
        cdef Table rows = prepare(points)
        self.centres = prepare_centres(centres, rows, "euclidean").array.astype(float)
        self.k, self.d = self.centres.shape
        weights = Weights(weights, rows.n).array
        rules.check_model(self.k, self.d, covariance_type, reg_covar)
        inputs.check_spread(spread(rows))
        self.covariance_type, self.reg_covar = covariance_type, reg_covar
        scales = spreads(rows.array, weights)
        self.floors = self.reg_covar * scales * scales
        self.has_matrices = covariance_type in rules.MATRIX_TYPES
        self.layout = SummaryLayout(self.k, self.d, self.has_matrices)
        self.mixture, self.iterations, self.lower_bound, self.change = None, 0, -INFINITY, INFINITY

    def expect(self, points: Any, weights: Any = None) -> Summary:
        """The E-step, summarised. Until there is a mixture, the nearest centre takes all of each row."""
        cdef Table rows = prepare(points)
        cdef Weights row_weights = Weights(weights, rows.n, is_part=rows.whole is not None)
        labels = terms = None
        if self.mixture is None:
            labels = nearest_centres(rows, self.centres)
        else:
            terms = density_terms(self.mixture, rows.d)
            found = *terms.means.shape, terms.has_matrices
            rules.check_same_model(found, (self.k, self.d, self.has_matrices))
        route, executor = plan(rows, self.k, self.has_matrices)
        if route == "fused blocks":
            step = EStep(executor, rows, self.k, self.has_matrices, terms)
            return self.layout.unpack(step.run(row_weights, labels, self.layout))
        points = rows.float64()
        logs, r = (np.zeros(rows.n), np.eye(self.k)[labels]) if terms is None else e_step(points, terms)
        weights = np.ones(rows.n) if row_weights.array is None else row_weights.array
        return self.summarise(points, weights, logs, r)

    def summarise(self, points, weights, logs, r):
        """The plain route's sums. `cumsum` adds from left to right, as NumPy's `sum` does not."""
        weighted = np.multiply(r.T, weights, order="C")

        def summarise_block(start, stop):
            found = [moments(points[start:stop], its_r[start:stop], self.has_matrices) for its_r in weighted]
            log_likelihood = 0.0 + (weights[start:stop] * logs[start:stop]).cumsum()[stop - start - 1]
            return Summary(float(log_likelihood), *map(np.array, zip(*found)))

        return rules.over_blocks(0, len(points), summarise_block, self.merge)

    def maximise(self, summary: Summary) -> None:
        """The M-step, and a note of how far the mean log-likelihood has risen."""
        summary = self.layout.as_arrays(summary)
        cdef double weight = fsum(summary.weights.tolist()), mean
        if not weight > 0:
            raise ValueError(rules.NO_WEIGHT)
        if self.mixture is None:
            self.lower_floors(summary)
        else:
            mean = summary.log_likelihood / weight
            self.change, self.lower_bound = mean - self.lower_bound, mean
            self.iterations += 1
        self.mixture = m_step(summary, self)
        self.centres = self.mixture.means.copy()

    def converged(self, tol: float = 0.0) -> bool:
        """Whether the mean log-likelihood changed by less than `tol` in the last iteration."""
        return fabs(self.change) < float(tol)

    cdef covariances(self, const double[:, :] scatters, const double[:] weights):
        """Scatter ÷ weight, with each variance raised in proportion and by its floor, whatever its units."""
        cdef Py_ssize_t component, i, j, cell, k = len(weights), d = self.d
        cdef double[:, :, ::1] result = np.empty((k, d if self.has_matrices else 1, d))
        cdef const double[::1] floors = self.floors
        cdef double value
        for component in range(k):
            cell = 0
            for i in range(d):
                for j in range(0 if self.has_matrices else i, i + 1):
                    value, cell = scatters[component, cell] / (weights[component] or 1), cell + 1
                    if i == j:
                        value = value * (1 + self.reg_covar) + floors[i]
                    if self.has_matrices:
                        result[component, i, j] = result[component, j, i] = value
                    else:
                        result[component, 0, i] = value
        if self.covariance_type == "spherical":
            return np.array([[fsum(variances) / d] * d for [variances] in result.base.tolist()])
        return result.base if self.has_matrices else result.base.reshape(k, d)

    def merge(self, a: Summary, b: Summary) -> Summary:
        """The summary of two sets of rows together."""
        return self.layout.merge(a, b)

    def lower_floors(self, clusters: Summary) -> None:
        """Keep each floor far below the variance of every starting cluster that has any."""
        self.floors = lowered(self.floors, self.layout.as_arrays(clusters), self.has_matrices, self.reg_covar)
