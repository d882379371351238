"""A mixture's own arrays: checking them without a copy, and factoring its covariances on every thread."""

import numpy as np

from libc.float cimport DBL_MAX

from twinclust.fast.accel.mixture.kernels cimport cholesky_for, cholesky_kernels
from twinclust.fast.engine.runtime.arena cimport PerThread, data_ptr, thread_local
from twinclust.fast.engine.runtime.executor cimport Executor

from twinclust.contract import inputs
from twinclust.contract import mixture as rules

cdef double LARGEST_VALUE = inputs.LARGEST_VALUE, SMALLEST_POSITIVE = 5e-324
cdef object ndarray = np.ndarray, FLOAT64 = np.dtype("f8")


cdef struct Factoring:
    const double* covariances
    double* factors
    Py_ssize_t d
    const cholesky_kernels* kernels
    PerThread scratch
    bint failed


cdef void factor_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Factoring* task = <Factoring*>context
    cdef double* scratch = <double*>thread_local(task.scratch, worker)
    cdef Py_ssize_t c, size = task.d * task.d
    for c in range(start, stop):
        if not task.kernels.invert(task.covariances + c * size, task.d, task.factors + c * size, scratch):
            task.failed = True


def precisions_cholesky(covariances):
    """The Cholesky factor of the inverse of each covariance in a C-contiguous array."""
    if covariances.ndim == 2:
        if not within(<double*>data_ptr(covariances), covariances.size, SMALLEST_POSITIVE, DBL_MAX):
            raise ValueError(rules.SINGULAR)
        return 1 / np.sqrt(covariances)
    factors = np.zeros(covariances.shape)
    cdef Py_ssize_t k = len(covariances), d = covariances.shape[1]
    cdef Executor executor = Executor(<double>k * d * d * d / 3)
    cdef Factoring task = Factoring(
        <double*>data_ptr(covariances), <double*>data_ptr(factors), d, cholesky_for(executor.target),
        executor.arena.per_thread(d * d * sizeof(double)), False,
    )
    executor.parallel_for(factor_shard, &task, k, d * d * (2 + 0.02 * d), 1)
    if task.failed:
        raise ValueError(rules.SINGULAR)
    return factors


cdef bint within(const double* values, Py_ssize_t size, double low, double high) noexcept:
    cdef Py_ssize_t i
    for i in range(size):
        if not low <= values[i] <= high:
            return False
    return size > 0


cdef as_float64(array, double low=-DBL_MAX, double high=DBL_MAX):
    """An array of floats as C-contiguous float64, if all are within these limits; otherwise None."""
    if type(array) is not ndarray or array.dtype.kind != "f":
        return None
    if array.dtype is not FLOAT64 or not array.flags.carray:
        array = array.astype(FLOAT64, order="C")
    return array if within(<double*>data_ptr(array), array.size, low, high) else None


def as_components(weights, means, shapes, str name):
    """The parts of a mixture as float64 arrays. The contract looks at any that are not plainly right."""
    w = as_float64(weights, 0, DBL_MAX)
    m = as_float64(means, -LARGEST_VALUE, LARGEST_VALUE)
    s = as_float64(shapes)  # the covariances, or their factors
    if w is not None and m is not None and s is not None:
        size = m.shape
        if len(size) == 2 and w.shape == size[:1] and s.shape in (size, size + size[1:]):
            if not within(<double*>data_ptr(w), size[0], 0, 0):  # some weight is not 0
                return w, m, s
    return tuple([np.array(part) for part in rules.as_components(weights, means, shapes, name)])
