"""A mixture of Gaussians as a density: the twin of reference/gaussians.py.

Beyond the reference, accel/mixture reads the rows in place, a block at a time on each thread, with several
rows to a SIMD vector. Each lane does one row's arithmetic in the reference's order, so no bit can change.
"""

from typing import Any, NamedTuple

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, exp, log

from twinclust.fast.distance cimport prepare
from twinclust.fast.engine.data.dense_rows cimport Table

from twinclust.contract import inputs
from twinclust.contract import mixture as rules
from twinclust.contract.mixture import Mixture
from twinclust.fast.accel.mixture.blocks import Prediction, plan
from twinclust.fast.accel.mixture.components import as_components, precisions_cholesky

cdef double LOG_TWO_PI = rules.LOG_TWO_PI, FARTHEST = rules.FARTHEST


class DensityTerms(NamedTuple):
    """All of a mixture's density that needs no row."""

    log_normalisers: Any
    means: Any
    factors: Any  # the Cholesky factor P of each precision: a matrix, or just its diagonal
    origin: Any  # None unless all share one matrix, and then the means are P·(mean − origin)
    has_matrices: bool


def prepare_mixture(weights: Any, means: Any, covariances: Any) -> Mixture:
    """Check the parts of a mixture, and add the Cholesky factor of each precision."""
    weights, means, covariances = as_components(weights, means, covariances, "covariances")
    return Mixture(weights.copy(), means.copy(), covariances.copy(), precisions_cholesky(covariances))


def log_densities(points: Any, mixture: Mixture) -> np.ndarray:
    """The log of the mixture's density at each point."""
    return predict(points, mixture, "log densities")


def responsibilities(points: Any, mixture: Mixture) -> np.ndarray:
    """The probability that each point came from each component."""
    return predict(points, mixture, "responsibilities")


def likeliest_components(points: Any, mixture: Mixture) -> np.ndarray:
    """The number of the component that each point most likely came from; the lowest, if several tie."""
    return predict(points, mixture, "labels")


cdef predict(points, mixture, str wanted):
    cdef Table rows = prepare(points)
    terms = density_terms(mixture, rows.d)
    route, executor = plan(rows, len(terms.means), terms.has_matrices)
    if route == "fused blocks":
        return Prediction(executor, rows, len(terms.means), terms.has_matrices, terms).run(wanted)
    logs = log_joints(rows.float64(), terms)
    if wanted == "labels":
        return logs.argmax(axis=1).astype(np.int32)
    densities, r = posteriors(logs, INFINITY)
    return r if wanted == "responsibilities" else densities


def posteriors(double[:, ::1] joints, double negligible):
    """Bayes' rule on each row's log joints: the log densities, and the responsibilities in their place."""
    cdef double[::1] densities = np.empty(len(joints))
    cdef Py_ssize_t row, component
    cdef double top, below, density
    for row in range(joints.shape[0]):
        top, density = -INFINITY, 0
        for component in range(joints.shape[1]):
            top = max(top, joints[row, component])
        for component in range(joints.shape[1]):
            below = joints[row, component] - top
            joints[row, component] = exp(below) if below > -negligible else 0
            density += joints[row, component]
        for component in range(joints.shape[1]):
            joints[row, component] /= density
        densities[row] = top + log(density)
    return densities.base, joints.base


def density_terms(mixture, Py_ssize_t d):
    """Check a mixture, and work out once what the reference's `log_joints` does before it reads a row."""
    rules.check_mixture(mixture)
    weights, means, factors = as_components(mixture[0], mixture[1], mixture[3], rules.FACTORS)
    inputs.check_columns("means", means.shape[1], d)
    has_matrices, origin = factors.ndim == 3, None
    normalisers = log_normalisers(weights, factors.diagonal(0, 1, 2) if has_matrices else factors)
    if has_matrices and is_tied(factors):
        origin = means[abs(means).argmin(axis=0), np.arange(d)]
        means = whitened(means, origin, factors[0])
    return DensityTerms(normalisers, means, factors, origin, has_matrices)


cdef log_normalisers(const double[::1] weights, const double[:, :] diagonals):
    """log(weight × det P / √(2π)ᵈ), for each component."""
    cdef double[::1] totals = np.empty(len(weights))
    cdef Py_ssize_t component, i
    for component in range(len(weights)):
        totals[component] = log(weights[component]) if weights[component] else -INFINITY
        for i in range(diagonals.shape[1]):
            if diagonals[component, i] <= 0:
                raise ValueError(rules.SINGULAR)
            totals[component] += log(diagonals[component, i]) - LOG_TWO_PI / 2
    return totals.base


cdef bint is_tied(const double[:, :, ::1] factors) noexcept:
    cdef Py_ssize_t component, i, j
    for component in range(1, factors.shape[0]):
        for i in range(factors.shape[1]):
            for j in range(factors.shape[2]):
                if factors[component, i, j] != factors[0, i, j]:
                    return False
    return True


@np.errstate(over="ignore", invalid="ignore")  # a row that far away is refused below
def log_joints(points, terms):
    """log(weight × Gaussian density), for each point and each component."""
    normalisers, means, factors, origin, has_matrices = terms
    if origin is not None:
        points = whitened(points, origin, factors[0])
    logs = np.empty((len(points), len(means)))
    for component, (mean, factor) in enumerate(zip(means, factors)):
        if origin is not None:
            z = points - mean
        else:
            z = whitened(points, mean, factor) if has_matrices else factor * (points - mean)
        fill_logs(z, normalisers[component], logs[:, component])
    if (logs.max(axis=1) == -INFINITY).any():
        raise ValueError(rules.TOO_FAR)
    return logs


cdef fill_logs(const double[:, ::1] z, double log_normaliser, double[:] logs):
    """One component's log joints, from the whitened rows z."""
    cdef Py_ssize_t row, i
    cdef double square
    for row in range(z.shape[0]):
        square = 0
        for i in range(z.shape[1]):
            square += z[row, i] * z[row, i]
        logs[row] = log_normaliser - square / 2 if square < FARTHEST else -INFINITY


cdef whitened(const double[:, ::1] points, const double[::1] mean, const double[:, ::1] factor):
    """P·(point − mean) for each point, where P is lower triangular."""
    cdef double[:, ::1] z = np.empty((points.shape[0], points.shape[1]))
    cdef Py_ssize_t row, i, j
    cdef double total
    for row in range(points.shape[0]):
        for i in range(points.shape[1]):
            total = 0
            for j in range(i + 1):
                total += factor[i, j] * (points[row, j] - mean[j])
            z[row, i] = total
        PyErr_CheckSignals()
    return z.base
