"""Many exact squared distances at once: the kernels of cext/metric/to_centres.c, on every thread."""

from numpy import empty

from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libc.string cimport memset

from twinclust.fast.engine.data.dense_rows cimport Table, Weights
from twinclust.fast.engine.data.kernels cimport Rows
from twinclust.fast.engine.exact.accumulator cimport merged
from twinclust.fast.engine.exact.kernels cimport Accumulator, accumulator_add
from twinclust.fast.engine.metric.kernels cimport to_centres_for, to_centres_kernels
from twinclust.fast.engine.runtime.arena cimport PerThread, data_ptr, thread_local
from twinclust.fast.engine.runtime.cpu cimport MOST_LANES, round_up
from twinclust.fast.engine.runtime.executor cimport Executor

cdef enum:
    RUN = 256  # distances held on the stack before they are added up
    BAND = 4  # rows that the `to_all` kernel takes together


cdef struct Task:
    const to_centres_kernels* kernels
    const Rows* rows
    const double* others
    const int32_t* labels
    const double* weights
    Py_ssize_t count
    double* out
    PerThread totals


cdef Task new_task(Executor executor, Table points, const double* others) noexcept:
    cdef Task task
    memset(&task, 0, sizeof(task))
    task.kernels, task.rows, task.others = to_centres_for(executor.target), &points.rows, others
    return task


cdef void own_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Task* task = <Task*>context
    task.kernels.to_own(task.rows, NULL, start, stop - start, task.others, task.labels, task.out + start)


cdef own_distances(Executor executor, Table points, const double* centres, const int32_t* labels):
    """From each row to its own centre; to the first centre if `labels` is NULL."""
    distances = empty(points.n)
    cdef Task task = new_task(executor, points, centres)
    task.labels, task.out = labels, <double*>data_ptr(distances)
    executor.parallel_for(own_shard, &task, points.n, 1 + 0.2 * points.d)
    return distances


cdef void cost_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Task* task = <Task*>context
    cdef Accumulator* total = <Accumulator*>thread_local(task.totals, worker)
    cdef double distances[RUN]
    cdef Py_ssize_t i, size
    while start < stop:
        size = min(<Py_ssize_t>RUN, stop - start)
        task.kernels.to_own(task.rows, NULL, start, size, task.others, task.labels, distances)
        for i in range(size):
            accumulator_add(total, task.weights[start + i] * distances[i] if task.weights else distances[i])
        start += size


cdef double summed_distances(Executor executor, Table points, Weights weights, Table centres,
                             const int32_t* labels) except? -1:
    """The exact sum of weight × own_distances."""
    cdef Task task = new_task(executor, points, <const double*>centres.rows.data)
    task.labels, task.weights = labels, weights.values
    task.totals = executor.arena.per_thread(sizeof(Accumulator))
    executor.parallel_for(cost_shard, &task, points.n, 3 + 0.2 * points.d)
    return merged(task.totals, executor.threads)


cdef by_column(Table table):
    """The table's columns as float64 rows, padded for the `to_all` kernel with rows infinitely far away."""
    cdef Py_ssize_t stride = round_up(table.n, MOST_LANES), first, row, column
    columns = empty(table.d * stride)
    cdef double* values = <double*>data_ptr(columns)
    for first in range(0, stride, MOST_LANES):
        for column in range(table.d):
            for row in range(first, first + MOST_LANES):
                values[column * stride + row] = table.at(row, column) if row < table.n else INFINITY
    return columns


cdef void all_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Task* task = <Task*>context
    cdef Py_ssize_t stride = round_up(task.count, MOST_LANES)
    task.kernels.to_all(task.rows, start, stop, task.others, stride, task.count, task.out + start * task.count)


cdef all_distances(Executor executor, Table points, Table others):
    """From each row to each of the others."""
    distances, columns = empty((points.n, others.n)), by_column(others)
    cdef Task task = new_task(executor, points, <double*>data_ptr(columns))
    task.count, task.out = others.n, <double*>data_ptr(distances)
    executor.parallel_for(all_shard, &task, points.n, others.n * (0.5 + 0.05 * points.d), BAND)
    return distances


cdef void divide_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Task* task = <Task*>context
    task.kernels.divide(task.rows, start, stop, task.others, task.out)


cdef divided(Executor executor, Table points, const double* divisors):
    """Each row over its divisor, in float64."""
    result = empty((points.n, points.d))
    cdef Task task = new_task(executor, points, divisors)
    task.out = <double*>data_ptr(result)
    executor.parallel_for(divide_shard, &task, points.n, 1 + points.d)
    return result
