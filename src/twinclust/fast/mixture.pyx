"""A Gaussian mixture by expectation–maximisation: the twin of reference/mixture.py, step for step.

What it does beyond the reference, and why none of that can change a bit of the result:

* The E-step finishes one block of rows, from distances to moments, while it is in the cache. No table of all
  the rows' shares is ever made. Each sum within a block runs in the reference's order.
* Threads take whole subtrees of the blocks (`BlockTree`), so summaries merge in the reference's order too.

gaussians.pyx and moments.pyx hold the plain loops, and say what their kernels add.
"""

from math import fsum
from typing import Any

import numpy as np

from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from twinclust.fast.accel.mixture.block_reduce cimport BlockTree
from twinclust.fast.accel.mixture.kernels cimport EM_BLOCK, EM_STRIDE
from twinclust.fast.distance cimport prepare, prepare_centres
from twinclust.fast.engine.data.dense_rows cimport Table, Weights, spread
from twinclust.fast.engine.runtime.arena cimport data_ptr, thread_local
from twinclust.fast.gaussians cimport Density, as_components, whiteners_of
from twinclust.fast.moments cimport merge, moments, moments_size, spreads

from twinclust.contract import inputs
from twinclust.contract import mixture as rules
from twinclust.contract.kmeans import check_stopping
from twinclust.contract.mixture import Mixture, MixtureFit, Summary
from twinclust.fast.kmeans import nearest_centres

cdef double NEGLIGIBLE = rules.NEGLIGIBLE
cdef object empty = np.empty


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


cdef class EM:
    """A fit in progress. It keeps no rows: it reads `points` only for the floors of its variances."""

    cdef public object mixture
    cdef public double lower_bound
    cdef readonly Py_ssize_t iterations
    cdef readonly double change
    cdef object centres, floors, covariance_type, model
    cdef object summary, packed  # the last summary made, and the array that it is a view of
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
        self.summary = self.floors = None
        self.centres = prepare_centres(centres, rows, "euclidean").array.astype(float)
        self.k, self.d = self.centres.shape
        weights = Weights(weights, rows.n).array
        rules.check_model(self.k, self.d, covariance_type, reg_covar)
        inputs.check_spread(spread(rows))
        self.covariance_type, self.reg_covar = covariance_type, reg_covar
        scales = spreads(rows.array, weights)
        self.floors = self.reg_covar * scales * scales
        self.has_matrices = covariance_type in rules.MATRIX_TYPES
        self.model = self.k, self.d, self.has_matrices
        self.mixture, self.iterations, self.lower_bound, self.change = None, 0, -INFINITY, INFINITY

    def expect(self, points: Any, weights: Any = None) -> Summary:
        """The E-step: share each row among the components, and add up what each receives."""
        cdef Expectation step = Expectation(prepare(points), self.k, self.has_matrices)
        step.weights = Weights(weights, step.points.n, is_part=step.points.whole is not None)
        if self.mixture is None:
            labels = nearest_centres(step.points, self.centres)
            step.labels = <const int32_t*>data_ptr(labels)
        else:
            mixture = self.mixture
            shares, means, whiteners = as_components(
                mixture.weights, mixture.means, mixture.whiteners, "whiteners"
            )
            inputs.check_columns("means", means.shape[1], step.points.d)
            rules.check_same_model((*means.shape, whiteners.ndim == 3), self.model)
            step.adopt(shares, means, whiteners, NEGLIGIBLE)
        array = step.over_blocks(1 + self.k * moments_size(self.d, self.has_matrices))
        step.check()
        return self.unpack(array)

    def merge(self, a: Summary, b: Summary) -> Summary:
        """The summary of two sets of rows together."""
        into, other, gap = self.pack(a).copy(), self.pack(b), np.empty(self.d)
        merge_summaries(
            <double*>data_ptr(into), <double*>data_ptr(other), self.k, self.d, self.has_matrices,
            <double*>data_ptr(gap),
        )
        return self.unpack(into)

    def maximise(self, summary: Summary) -> None:
        """The M-step: give each component the weight, mean and covariance of its share of the rows."""
        packed = self.pack(summary)
        cdef const double* log_likelihood = <double*>data_ptr(packed)
        cdef const double* found = log_likelihood + 1
        cdef Py_ssize_t component, k = self.k, d = self.d, size = moments_size(d, self.has_matrices)
        cdef double total = fsum([found[component * size] for component in range(k)])
        if not total > 0:
            raise ValueError(rules.NO_WEIGHT)
        if self.mixture is None:
            self.lower_floors(summary)
        else:
            self.change = log_likelihood[0] / total - self.lower_bound
            self.lower_bound = log_likelihood[0] / total
            self.iterations += 1
        if self.covariance_type == "tied":
            together = pooled(found, k, size, total)
            covariances = self.covariances(<double*>data_ptr(together), 1)
        else:
            covariances = self.covariances(found, k)
        weights = empty(k)
        cdef double* shares = <double*>data_ptr(weights)
        cdef double* centres = <double*>data_ptr(self.centres)
        for component in range(k):
            shares[component] = found[component * size] / total
            if found[component * size]:
                memcpy(centres + component * d, found + component * size + 1, d * sizeof(double))
        repeats = k // len(covariances)  # a tied matrix is factored once
        weights, means, repeated = as_components(
            weights, self.centres.copy(), repeat(covariances, repeats), "covariances"
        )
        self.mixture = Mixture(weights, means, repeated, repeat(whiteners_of(covariances), repeats))

    def lower_floors(self, clusters: Summary) -> None:
        """Keep each floor far below the variance of every starting cluster that has any."""
        cdef const double[:, :] lines = self.pack(clusters)[1:].reshape(self.k, -1)
        cdef double[::1] floors = self.floors
        cdef double last_bits = rules.LAST_BITS, least = rules.SMALLEST_VARIANCE, variance, rounding
        cdef double factor = self.reg_covar * rules.NARROWEST
        cdef Py_ssize_t component, i, diagonal
        for component in range(self.k):
            for i in range(self.d):
                diagonal = i * (i + 3) // 2 if self.has_matrices else i
                variance = lines[component, 1 + self.d + diagonal] / (lines[component, 0] or 1)
                rounding = last_bits * lines[component, 1 + i]
                if variance > max(rounding * rounding, least):
                    floors[i] = min(floors[i], factor * variance)

    cdef covariances(self, const double* found, Py_ssize_t k):
        """Scatter ÷ weight, with each variance raised in proportion and by its floor, whatever its units."""
        cdef Py_ssize_t component, i, j, d = self.d
        result = empty([k, d, d] if self.has_matrices else [k, d])
        cdef double* out = <double*>data_ptr(result)
        cdef const double* floors = <const double*>data_ptr(self.floors)
        cdef double value, weight
        for component in range(k):
            weight, found = found[0] or 1, found + 1 + d
            for i in range(d):
                for j in range(0 if self.has_matrices else i, i + 1):
                    value, found = found[0] / weight, found + 1
                    if i == j:
                        value = value * (1 + self.reg_covar) + floors[i]
                    if self.has_matrices:
                        out[(component * d + i) * d + j] = out[(component * d + j) * d + i] = value
                    else:
                        out[component * d + i] = value
        if self.covariance_type == "spherical":
            result.T[:] = [fsum(variances) / d for variances in result.tolist()]
        return result

    def converged(self, tol: float = 0.0) -> bool:
        """Whether the mean log-likelihood changed by less than `tol` in the last iteration."""
        return fabs(self.change) < float(tol)

    cdef pack(self, summary):
        """A summary as one array: the log-likelihood, then each component's moments."""
        if summary is self.summary and summary is not None:
            return self.packed
        result = empty(1 + self.k * moments_size(self.d, self.has_matrices))
        lines = result[1:].reshape(self.k, -1)
        places = lines[:, 0], lines[:, 1 : 1 + self.d], lines[:, 1 + self.d :]
        result[0], weights, means, scatters = summary
        for place, part in zip(places, (weights, means, scatters)):
            if np.shape(part) != place.shape:
                raise ValueError(f"a part of the summary has the shape {np.shape(part)}, not {place.shape}")
            place[:] = part
        return result

    cdef unpack(self, array):
        lines = array[1:].reshape(self.k, -1)
        summary = Summary(array.item(0), lines[:, 0], lines[:, 1 : 1 + self.d], lines[:, 1 + self.d :])
        self.summary, self.packed = summary, array
        return summary


cdef repeat(array, times):
    return array if times == 1 else array.repeat(times, 0)


cdef pooled(const double* found, Py_ssize_t k, Py_ssize_t size, double total):
    """The moments of one component that has all the weight, and every scatter added up in order."""
    result = np.zeros(size)
    cdef double* sums = <double*>data_ptr(result)
    cdef Py_ssize_t component, cell
    for component in range(k):
        for cell in range(size):
            sums[cell] += found[component * size + cell]
    sums[0] = total
    return result


cdef void merge_summaries(double* into, const double* other, Py_ssize_t k, Py_ssize_t d, bint has_matrices,
                          double* scratch) noexcept nogil:
    cdef Py_ssize_t component, size = moments_size(d, has_matrices)
    into[0] += other[0]
    for component in range(k):
        merge(into + 1 + component * size, other + 1 + component * size, d, has_matrices, scratch)


cdef class Expectation(BlockTree):
    """One E-step. With `labels`, each row belongs wholly to the component that they name."""

    cdef Weights weights
    cdef const int32_t* labels

    def __init__(self, Table points, Py_ssize_t k, bint has_matrices):
        Density.__init__(self, points, k, has_matrices)
        if self.executor.plain:
            self.steps.moments = moments

    cdef void summarise(self, Py_ssize_t start, Py_ssize_t count, double* out, int worker) noexcept nogil:
        cdef double[EM_BLOCK] logs
        cdef Py_ssize_t row, component, size = moments_size(self.points.d, self.model.has_matrices)
        cdef double* table = <double*>thread_local(self.tables, worker)
        cdef double* shares
        cdef double log_likelihood = 0
        if not self.labels:
            self.log_joints(start, count, worker)
            self.steps.posteriors(table, self.model.count, count, NEGLIGIBLE, logs)
            self.notice(logs, count)
            for row in range(count):
                log_likelihood += self.weights.at(start + row) * logs[row]
        out[0] = log_likelihood
        for component in range(self.model.count):
            shares = table + component * EM_STRIDE
            if self.labels:
                for row in range(count):
                    shares[row] = self.labels[start + row] == component
            if self.weights.values:
                for row in range(count):
                    shares[row] *= self.weights.values[start + row]
            self.steps.moments(
                &self.points.rows, start, count, shares, self.model.has_matrices, out + 1 + component * size,
                <double*>thread_local(self.scratch, worker),
            )

    cdef void combine(self, double* into, const double* other, int worker) noexcept nogil:
        cdef double* scratch = <double*>thread_local(self.scratch, worker)
        merge_summaries(into, other, self.model.count, self.points.d, self.model.has_matrices, scratch)
