"""A mixture of Gaussians as a density: the twin of reference/gaussians.py.

Beyond the reference, rows are read in place, a block at a time on each thread, and the kernels of
cext/mixture/estep.c put several rows in a SIMD vector. Each lane does one row's arithmetic in the reference's
order, and `exp` and `log` are the C library's, as Python's are. So no bit can change.
The kernels also give up on a distance once its running sum, which only grows, has made its share 0.

A block's values are kept in a table with a line for each component. Where `executor.plain` is set, the plain
loops below fill it; they have the kernels' signatures.
"""

from typing import Any

import numpy as np

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, exp, fabs, isfinite, log, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from twinclust.fast.accel.mixture.kernels cimport (
    EM_BLOCK, EM_PANEL, EM_STRIDE, Combination, Gaussians, estep_for, estep_kernels, gaussians_scratch
)
from twinclust.fast.distance cimport prepare
from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.data.kernels cimport Rows, value_at
from twinclust.fast.engine.runtime.arena cimport PerThread, data_ptr, thread_local
from twinclust.fast.engine.runtime.executor cimport Executor

from twinclust.contract import inputs
from twinclust.contract import mixture as rules
from twinclust.contract.mixture import Mixture

cdef double LOG_TWO_PI = rules.LOG_TWO_PI, FARTHEST = rules.FARTHEST, LARGEST_VALUE = inputs.LARGEST_VALUE
cdef double EXP_WORK = 30  # an `exp` takes about as long as this many multiplications
cdef double UNDERFLOW = 746  # `exp` is exactly 0 from minus this down
# With this many columns, giving up early repays a guess from the first fifth: a 25th of the work.
cdef Py_ssize_t MANY_COLUMNS = 24, COLUMNS_PER_GLANCED = 5
cdef object ndarray = np.ndarray, FLOAT64 = np.dtype("f8")


def prepare_mixture(weights: Any, means: Any, covariances: Any) -> Mixture:
    """Check the parts of a mixture, and add the whitener of each covariance."""
    weights, means, covariances = as_components(weights, means, covariances, "covariances")
    return Mixture(weights.copy(), means.copy(), covariances.copy(), whiteners_of(covariances))


def log_densities(points: Any, mixture: Mixture) -> np.ndarray:
    """The log of the mixture's density at each point."""
    return Prediction(points, mixture, DENSITIES).run()


def responsibilities(points: Any, mixture: Mixture) -> np.ndarray:
    """The probability that each point came from each component."""
    return Prediction(points, mixture, SHARES).run()


def likeliest_components(points: Any, mixture: Mixture) -> np.ndarray:
    """The number of the component that each point most likely came from; the lowest, if several tie."""
    return Prediction(points, mixture, LABELS).run()


cdef void likeliest(const double* table, Py_ssize_t k, Py_ssize_t count, double* tops,
                    int32_t* labels) noexcept nogil:
    """Each row's highest log, and the lowest component that has it."""
    cdef Py_ssize_t row, component
    for row in range(count):
        tops[row], labels[row] = table[row], 0
        for component in range(1, k):
            if table[component * EM_STRIDE + row] > tops[row]:
                tops[row], labels[row] = table[component * EM_STRIDE + row], component


cdef void posteriors(double* table, Py_ssize_t k, Py_ssize_t count, double negligible,
                     double* densities) noexcept nogil:
    """Bayes' rule on each row's logs: log Σ exp, and each term's share."""
    cdef int32_t[EM_BLOCK] labels
    cdef Py_ssize_t row, component
    cdef double total, gap
    likeliest(table, k, count, densities, labels)
    for row in range(count):
        total = 0
        for component in range(k):
            gap = table[component * EM_STRIDE + row] - densities[row]
            table[component * EM_STRIDE + row] = exp(gap) if gap > -negligible else 0
            total += table[component * EM_STRIDE + row]
        for component in range(k):
            table[component * EM_STRIDE + row] /= total
        densities[row] += log(total)


cdef void log_joints(const Gaussians* model, const Rows* rows, Py_ssize_t start, Py_ssize_t count,
                     double* table, double* scratch) noexcept nogil:
    """log(weight × Gaussian density), for each point and each component."""
    cdef Py_ssize_t row, component, j, d = model.columns
    cdef double square, step
    cdef double* steps = scratch + d
    for row in range(count):
        for j in range(d):
            scratch[j] = value_at(rows, start + row, j)
        if model.origin:
            whitened(model, 0, scratch, model.origin, steps)
        for component in range(model.count):
            if not model.origin:
                whitened(model, component, scratch, model.means + component * d, steps)
            square = 0
            for j in range(d):
                step = steps[j] - model.means[component * d + j] if model.origin else steps[j]
                square += step * step
            table[component * EM_STRIDE + row] = (
                model.peaks[component] - square / 2 if square < FARTHEST else -INFINITY
            )


cdef double log_peak(const Gaussians* model, Py_ssize_t component, double weight,
                     Py_ssize_t columns) except? -1:
    """log(weight × density) at a component's mean, in the first `columns`."""
    cdef Py_ssize_t i, d = model.columns
    cdef double value, total = log(weight) if weight else -INFINITY
    for i in range(columns):
        value = model.whiteners[(component * d + i) * d + i if model.has_matrices else component * d + i]
        if value <= 0:
            raise ValueError(rules.SINGULAR)
        total += log(value) - LOG_TWO_PI / 2
    return total


cdef void whitened(const Gaussians* model, Py_ssize_t component, const double* point, const double* mean,
                   double* steps) noexcept nogil:
    """whitener × (point − mean)."""
    cdef Py_ssize_t i, j, d = model.columns
    cdef double step
    for i in range(d):
        if model.has_matrices:
            step = 0
            for j in range(i + 1):
                step += model.whiteners[(component * d + i) * d + j] * (point[j] - mean[j])
        else:
            step = model.whiteners[component * d + i] * (point[i] - mean[i])
        steps[i] = step


cdef bint is_tied(const Gaussians* model) noexcept:
    cdef Py_ssize_t i, size = model.columns * model.columns
    if not model.has_matrices:
        return False
    for i in range(size, model.count * size):
        if model.whiteners[i] != model.whiteners[i - size]:
            return False
    return True


cdef bint whiten(const double* covariance, Py_ssize_t d, double* inverse, double* upper,
                 const estep_kernels* kernels) noexcept nogil:
    """The inverse of the Cholesky factor, if there is one. `upper` is scratch for the factor, transposed.

    The reference works out one dot product after another. Here each lane adds up one of a line of them,
    and a panel of lines takes together the terms that are known when it begins.
    """
    cdef Py_ssize_t i, j, done = 0
    cdef double root
    cdef double* sums
    for i in range(d):
        sums = upper + i * d
        if i and not i % EM_PANEL:
            done = i if i + EM_PANEL <= d else 0
            if done:
                kernels.combine(Combination(upper + i, upper + i, sums + i, d, 0, i, d - i, False), True)
                kernels.combine(Combination(inverse, upper + i, inverse + i * d, d, 0, i, i, True), True)
        kernels.combine(Combination(upper + i, upper + i, sums + i, d, done, i, d - i, False), False)
        kernels.combine(Combination(inverse, upper + i, inverse + i * d, d, done, i, i, True), False)
        if not covariance[i * d + i] - sums[i] > 0:
            return False
        sums[i] = root = sqrt(covariance[i * d + i] - sums[i])
        for j in range(i + 1, d):
            sums[j] = (covariance[j * d + i] - sums[j]) / root
        for j in range(i + 1):
            inverse[i * d + j] = ((i == j) - inverse[i * d + j]) / root
            if not isfinite(inverse[i * d + j]):
                return False
    return True


cdef struct Whitening:
    const double* covariances
    double* inverses
    Py_ssize_t d
    const estep_kernels* kernels
    PerThread scratch
    bint failed


cdef void whiten_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Whitening* job = <Whitening*>context
    cdef Py_ssize_t c, d = job.d
    for c in range(start, stop):
        if not whiten(job.covariances + c * d * d, d, job.inverses + c * d * d,
                      <double*>thread_local(job.scratch, worker), job.kernels):
            job.failed = True


cdef whiteners_of(covariances):
    """The whitener of each covariance in a C-contiguous array."""
    if covariances.ndim == 2:
        if not within(<double*>data_ptr(covariances), covariances.size, 5e-324, DBL_MAX):
            raise ValueError(rules.SINGULAR)
        return 1 / np.sqrt(covariances)
    inverses = np.zeros(covariances.shape)
    cdef Py_ssize_t k = len(covariances), d = covariances.shape[1]
    cdef Executor executor = Executor(<double>k * d * d * d / 3)
    cdef Whitening job = Whitening(
        <double*>data_ptr(covariances), <double*>data_ptr(inverses), d, estep_for(executor.target),
        executor.arena.per_thread(d * d * sizeof(double)), False,
    )
    executor.parallel_for(whiten_shard, &job, k, d * d * (2 + 0.02 * d), 1)
    if job.failed:
        raise ValueError(rules.SINGULAR)
    return inverses


cdef bint within(const double* values, Py_ssize_t size, double low, double high) noexcept:
    cdef Py_ssize_t i
    for i in range(size):
        if not low <= values[i] <= high:
            return False
    return size > 0


cdef as_plain(array, double low=-DBL_MAX, double high=DBL_MAX):
    """An array of floats as C-contiguous float64, if all are within these limits; otherwise None."""
    if type(array) is not ndarray or array.dtype.kind != "f":
        return None
    if array.dtype is not FLOAT64 or not array.flags.carray:
        array = array.astype(FLOAT64, order="C")
    return array if within(<double*>data_ptr(array), array.size, low, high) else None


cdef tuple as_components(weights, means, shapes, str name):
    """The parts of a mixture as float64 arrays. The contract looks at any that are not plainly right."""
    w, m, s = as_plain(weights, 0, DBL_MAX), as_plain(means, -LARGEST_VALUE, LARGEST_VALUE), as_plain(shapes)
    if w is not None and m is not None and s is not None:
        size = m.shape
        if len(size) == 2 and w.shape == size[:1] and s.shape in (size, size + size[1:]):
            if not within(<double*>data_ptr(w), size[0], 0, 0):
                return w, m, s
    return tuple([np.array(part) for part in rules.as_components(weights, means, shapes, name)])


cdef class Density:
    """The means to work out a mixture's logs for any block of some rows, on any thread."""

    def __init__(self, Table points, Py_ssize_t k, bint has_matrices):
        cdef Py_ssize_t d = points.d
        cdef double work = k * (d * (d + 3.0) / 2 if has_matrices else 2.0 * d)
        self.points, self.executor = points, Executor(points.n * (work + k * EXP_WORK))
        self.nanoseconds = work * (1 if self.executor.plain else 0.05) + 4 * k
        self.model.count, self.model.columns, self.model.has_matrices = k, d, has_matrices
        self.model.farthest = FARTHEST
        self.tables = self.executor.arena.per_thread(k * EM_STRIDE * sizeof(double))
        self.scratch = self.executor.arena.per_thread(gaussians_scratch(d, has_matrices) * sizeof(double))
        self.steps = estep_for(self.executor.target)[0]
        if self.executor.plain:
            self.steps.log_joints, self.steps.posteriors = log_joints, posteriors
            self.steps.likeliest = likeliest

    cdef int adopt(self, weights, means, whiteners, double negligible) except -1:
        """Take on checked parts of the right shapes. Logs over `negligible` below the top may be inexact."""
        cdef Gaussians* model = &self.model
        self.arrays, model.negligible = (means, whiteners), negligible
        model.means, model.whiteners = <double*>data_ptr(means), <double*>data_ptr(whiteners)
        model.peaks = self.log_peaks(<double*>data_ptr(weights), model.columns)
        if is_tied(model):
            self.whiten_means()
        elif model.has_matrices and model.columns >= MANY_COLUMNS and self.executor.settings.pruning:
            model.glance = model.columns // COLUMNS_PER_GLANCED
            model.glance_peaks = self.log_peaks(<double*>data_ptr(weights), model.glance)
        return 0

    cdef double* log_peaks(self, const double* weights, Py_ssize_t columns) except NULL:
        cdef Py_ssize_t component
        cdef double* peaks = <double*>self.executor.arena.alloc(self.model.count * sizeof(double))
        for component in range(self.model.count):
            peaks[component] = log_peak(&self.model, component, weights[component], columns)
        return peaks

    cdef int whiten_means(self) except -1:
        cdef Py_ssize_t component, j, k = self.model.count, d = self.model.columns
        cdef double* origin = <double*>self.executor.arena.alloc((k + 1) * d * sizeof(double))
        cdef double* steps = origin + d
        for component in range(k):
            for j in range(d):
                if not component or fabs(self.model.means[component * d + j]) < fabs(origin[j]):
                    origin[j] = self.model.means[component * d + j]
        for component in range(k):
            whitened(&self.model, 0, self.model.means + component * d, origin, steps + component * d)
        self.model.origin, self.model.means = origin, steps
        return 0

    cdef double* log_joints(self, Py_ssize_t start, Py_ssize_t count, int worker) noexcept nogil:
        cdef double* table = <double*>thread_local(self.tables, worker)
        cdef double* scratch = <double*>thread_local(self.scratch, worker)
        self.steps.log_joints(&self.model, &self.points.rows, start, count, table, scratch)
        return table

    cdef void notice(self, const double* logs, Py_ssize_t count) noexcept nogil:
        """Note any row that no component reaches, for `check` to refuse."""
        cdef Py_ssize_t row
        for row in range(count):
            if logs[row] == -INFINITY:
                self.too_far = True

    cdef int check(self) except -1:
        if self.too_far:
            raise ValueError(rules.TOO_FAR)
        return 0


cdef enum Wanted:
    DENSITIES, SHARES, LABELS


cdef class Prediction(Density):
    cdef Wanted wanted
    cdef void* out

    def __init__(self, points, mixture, Wanted wanted):
        cdef Table rows = prepare(points)
        rules.check_mixture(mixture)
        weights, means, whiteners = as_components(
            mixture.weights, mixture.means, mixture.whiteners, "whiteners"
        )
        inputs.check_columns("means", means.shape[1], rows.d)
        Density.__init__(self, rows, len(means), whiteners.ndim == 3)
        self.adopt(weights, means, whiteners, 0 if wanted == LABELS else UNDERFLOW)
        self.wanted = wanted

    cdef run(self):
        shape = [self.points.n, self.model.count] if self.wanted == SHARES else [self.points.n]
        result = np.empty(shape, np.int32 if self.wanted == LABELS else float)
        self.out = data_ptr(result)
        self.executor.parallel_for(predict_shard, <void*>self, self.points.n, self.nanoseconds)
        self.check()
        return result

    cdef void block(self, Py_ssize_t start, Py_ssize_t count, int worker) noexcept nogil:
        cdef double[EM_BLOCK] logs
        cdef int32_t[EM_BLOCK] labels
        cdef Py_ssize_t row, component, k = self.model.count
        cdef double* table = self.log_joints(start, count, worker)
        if self.wanted == LABELS:
            self.steps.likeliest(table, k, count, logs, labels)
            memcpy(<int32_t*>self.out + start, labels, count * sizeof(int32_t))
        else:
            self.steps.posteriors(table, k, count, UNDERFLOW, logs)
        if self.wanted == DENSITIES:
            memcpy(<double*>self.out + start, logs, count * sizeof(double))
        if self.wanted == SHARES:
            for row in range(count):
                for component in range(k):
                    (<double*>self.out)[(start + row) * k + component] = table[component * EM_STRIDE + row]
        self.notice(logs, count)


cdef void predict_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    while start < stop:
        (<Prediction>context).block(start, min(stop - start, <Py_ssize_t>EM_BLOCK), worker)
        start += EM_BLOCK
