"""Precomputed distances, square or condensed, read in place and refused in the contract's words."""

import numpy as np

from libc.math cimport INFINITY, fabs

from twinclust.fast.engine.data.condensed cimport condensed_for
from twinclust.fast.engine.data.dense_rows cimport as_numbers
from twinclust.fast.engine.data.kernels cimport MatrixCheck, Rows, distance_matrix_for, value_at
from twinclust.fast.engine.runtime.arena cimport PerThread, data_ptr, thread_local
from twinclust.fast.engine.runtime.cpu cimport MOST_LANES, SCALAR
from twinclust.fast.engine.runtime.executor cimport Executor

from twinclust.contract import metrics

cdef double LARGEST_DISTANCE = metrics.LARGEST_DISTANCE, ROUNDING = metrics.ROUNDING
cdef object FLOAT32 = np.dtype("f4"), FLOAT64 = np.dtype("f8")

cdef enum:
    BAND = 32  # rows compared with their mirror image at a time, so that both stay in the cache


cdef struct CheckTask:
    Rows values
    int target
    PerThread found


cdef inline bint is_distance(double value) noexcept nogil:
    return 0 <= value <= LARGEST_DISTANCE or value == INFINITY


cdef inline double skew(const Rows* values, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    return fabs(value_at(values, i, j) - (value_at(values, j, i) if i != j else 0))


cdef void condensed_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef CheckTask* task = <CheckTask*>context
    if not condensed_for(task.target).are_distances(&task.values, start, stop, LARGEST_DISTANCE):
        (<MatrixCheck*>thread_local(task.found, worker)).broken = True


cdef void square_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef CheckTask* task = <CheckTask*>context
    cdef MatrixCheck* found = <MatrixCheck*>thread_local(task.found, worker)
    while start < stop:
        distance_matrix_for(task.target).check(&task.values, start, min(start + BAND, stop), found)
        start += BAND


cdef as_floats(array):
    """An array of numbers as aligned float32 or float64, end to end. It is copied only if it must be."""
    array = np.ascontiguousarray(array, FLOAT32 if array.dtype == FLOAT32 else FLOAT64)
    return array if array.flags.aligned else array.copy()


cdef double largest_finite(array) except -1:
    return array.max(where=np.isfinite(array), initial=0)


cdef without_rounding_below_zero(array):
    """A copy, with 0 for each value that only rounding can have made negative."""
    slack = np.float64(metrics.rounding_slack([largest_finite(array)]))
    return np.where((array < 0) & (array >= -slack), array.dtype.type(0), array)


cdef as_query_distances(queries):
    """`metrics.as_query_distances` as an array. The contract sees only what is odd or wrong."""
    array = as_numbers(queries)
    if array is None or array.ndim != 2 or not array.size:
        return np.array(metrics.as_query_distances(queries))
    array = as_floats(array)
    if not (array.min() >= 0 and float(array.max()) <= LARGEST_DISTANCE):
        array = without_rounding_below_zero(array)
        if not (array.min() >= 0 and largest_finite(array) <= LARGEST_DISTANCE):
            metrics.as_query_distances(array)
    return array


cdef class Matrix:
    def __init__(self, distances):
        array = as_numbers(distances)
        if array is None or array.ndim not in (1, 2) or not array.size:
            array = np.array(metrics.as_matrix(distances))
        self.condensed = array.ndim == 1
        self.n = metrics.condensed_rows(len(array)) if self.condensed else len(array)
        if not self.condensed:
            metrics.check_square(len(array), array.shape[1])
        cdef MatrixCheck found = self.adopt(as_floats(array))
        if found.broken:
            found = self.adopt(without_rounding_below_zero(self.array))
        if found.broken or found.largest > LARGEST_DISTANCE or found.skew > ROUNDING * found.largest:
            self.refuse(found.largest)

    cdef MatrixCheck adopt(self, array) except *:
        """Take on an array, and check it on every thread."""
        self.array, self.values = array, Rows(data_ptr(array), self.n, self.n, array.itemsize == 4)
        cdef Executor executor = Executor(self.array.size)
        cdef int target = executor.target if self.n >= MOST_LANES else SCALAR
        cdef CheckTask task = CheckTask(self.values, target, executor.arena.per_thread(sizeof(MatrixCheck)))
        if self.condensed:
            executor.parallel_for(condensed_shard, &task, self.array.size, 0.15)
        else:
            executor.parallel_for(square_shard, &task, self.n, 0.3 * self.n, BAND)
        cdef MatrixCheck found = MatrixCheck(0, 0, False), part
        for worker in range(executor.threads):
            part = (<MatrixCheck*>thread_local(task.found, worker))[0]
            found.largest, found.skew = max(found.largest, part.largest), max(found.skew, part.skew)
            found.broken |= part.broken
        return found

    cdef int refuse(self, double largest) except -1:
        """Find the fault that the reference meets first, and have the contract name it."""
        cdef Py_ssize_t i, j
        cdef double value
        for i in range(self.n):
            for j in range(i + 1 if self.condensed else 0, self.n):
                value = self.above(i, j)
                if not is_distance(value):
                    metrics.as_distance(value, i, j)
        for i in range(self.n):
            for j in range(i, self.n):
                if skew(&self.values, i, j) > ROUNDING * largest:
                    metrics.check_mirrored(i, j, self.above(i, j), self.above(j, i), largest)
        return 0


cdef Matrix unchecked_matrix(condensed, Py_ssize_t n):
    """Distances computed from checked rows. Squared ones may exceed `LARGEST_DISTANCE`."""
    cdef Matrix matrix = Matrix.__new__(Matrix)
    matrix.array, matrix.values = condensed, Rows(data_ptr(condensed), n, n, False)
    matrix.n, matrix.condensed = n, True
    return matrix
