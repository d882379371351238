"""Many exact squared distances at once: the kernels of cext/metric/to_centres.c, on every thread."""

import numpy as np

from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.data.kernels cimport Rows
from twinclust.fast.engine.data.sparse_rows cimport SparseTable
from twinclust.fast.engine.metric.kernels cimport to_centres_for
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.cpu cimport MOST_LANES, round_up
from twinclust.fast.engine.runtime.executor cimport Executor

from twinclust.fast.engine.metric.sparse_targets import SparseTargets

cdef Py_ssize_t BAND = 4  # rows that the `to_all` kernel takes together


cdef struct Task:
    int target
    const Rows* rows
    const double* others  # the centres, or the divisors
    const int32_t* labels
    Py_ssize_t k
    double* out


cdef void own_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Task* task = <Task*>context
    to_centres_for(task.target).to_own(
        task.rows, NULL, start, stop - start, task.others, task.labels, task.out + start
    )


cdef own_distances(Executor executor, Table points, const double* centres, const int32_t* labels):
    """From each row to its own centre; to the first centre if `labels` is NULL."""
    distances = np.empty(points.n)
    cdef Task task = Task(executor.target, &points.rows, centres, labels, 0, <double*>data_ptr(distances))
    executor.parallel_for(own_shard, &task, points.n, 1 + 0.2 * points.d)
    return distances


cdef labelled_distances(Executor executor, Table points, Table centres, const int32_t* labels):
    """`own_distances`, for rows of either type."""
    if isinstance(points, SparseTable):
        targets = SparseTargets(executor, points).load_centres(centres)
        return targets.listed(<int32_t[: points.n]><int32_t*>labels)
    return own_distances(executor, points, <const double*>centres.rows.data, labels)


cdef void all_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Task* task = <Task*>context
    to_centres_for(task.target).to_all(
        task.rows, start, stop, task.others, round_up(task.k, MOST_LANES), task.k, task.out + start * task.k
    )


cdef all_distances(Executor executor, Table points, Table others):
    """From each row, of either type, to each of the others."""
    if isinstance(points, SparseTable):
        return SparseTargets(executor, points).load_centres(others).all()
    distances, columns = np.empty((points.n, others.n)), np.zeros((others.d, round_up(others.n, MOST_LANES)))
    columns[:, : others.n] = others.array.T
    cdef double* out = <double*>data_ptr(distances)
    cdef Task task = Task(executor.target, &points.rows, <double*>data_ptr(columns), NULL, others.n, out)
    executor.parallel_for(all_shard, &task, points.n, others.n * (0.5 + 0.05 * points.d), BAND)
    return distances


cdef void divide_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Task* task = <Task*>context
    to_centres_for(task.target).divide(task.rows, start, stop, task.others, task.out)


cdef divided(Executor executor, Table points, const double* divisors):
    """Each row over its divisor, in float64."""
    result = np.empty((points.n, points.d))
    cdef Task task = Task(executor.target, &points.rows, divisors, NULL, 0, <double*>data_ptr(result))
    executor.parallel_for(divide_shard, &task, points.n, 1 + points.d)
    return result
