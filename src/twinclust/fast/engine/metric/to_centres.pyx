"""Many exact squared distances at once: the kernels of cext/metric/to_centres.c, shared out over the threads."""

from numpy import empty

from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libc.string cimport memset

from twinclust.fast.accel.kmeans.kernels cimport Surroundings, hamerly_for, hamerly_kernels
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
    BAND = 4  # rows of a distance matrix held at a time


cdef struct Measure:
    const to_centres_kernels* kernels
    const hamerly_kernels* pruning
    const Rows* rows
    const double* others
    const int32_t* labels
    const double* weights
    const double* drifts
    Py_ssize_t count, wanted
    double* out
    PerThread scratch


cdef Measure measure(Executor executor, Table points, const double* others) noexcept:
    cdef Measure job
    memset(&job, 0, sizeof(job))
    job.kernels, job.rows, job.others = to_centres_for(executor.target), &points.rows, others
    return job


cdef void own_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Measure* job = <Measure*>context
    job.kernels.to_own(job.rows, NULL, start, stop - start, job.others, job.labels, job.out + start)


cdef own_distances(Executor executor, Table points, const double* centres, const int32_t* labels):
    """From each row to its own centre; to the first centre if `labels` is NULL."""
    distances = empty(points.n)
    cdef Measure job = measure(executor, points, centres)
    job.labels, job.out = labels, <double*>data_ptr(distances)
    executor.parallel_for(own_shard, &job, points.n, 1 + 0.2 * points.d)
    return distances


cdef void cost_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Measure* job = <Measure*>context
    cdef Accumulator* total = <Accumulator*>thread_local(job.scratch, worker)
    cdef double distances[RUN]
    cdef Py_ssize_t i, size
    while start < stop:
        size = min(<Py_ssize_t>RUN, stop - start)
        job.kernels.to_own(job.rows, NULL, start, size, job.others, job.labels, distances)
        for i in range(size):
            accumulator_add(total, job.weights[start + i] * distances[i] if job.weights else distances[i])
        start += size


cdef double total_cost(Executor executor, Table points, Weights weights, const double* centres,
                       const int32_t* labels) except? -1:
    """The exact sum of weight × own_distances."""
    cdef Measure job = measure(executor, points, centres)
    job.labels, job.weights, job.scratch = labels, weights.values, executor.arena.per_thread(sizeof(Accumulator))
    executor.parallel_for(cost_shard, &job, points.n, 3 + 0.2 * points.d)
    return merged(job.scratch, executor.threads)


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


cdef inline void to_all(Measure* job, Py_ssize_t start, Py_ssize_t stop, double* out) noexcept nogil:
    job.kernels.to_all(job.rows, start, stop, job.others, round_up(job.count, MOST_LANES), job.count, out)


cdef void all_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Measure* job = <Measure*>context
    to_all(job, start, stop, job.out + start * job.count)


cdef all_distances(Executor executor, Table points, Table others):
    """From each row to each of the others."""
    distances, columns = empty((points.n, others.n)), by_column(others)
    cdef Measure job = measure(executor, points, <double*>data_ptr(columns))
    job.count, job.out = others.n, <double*>data_ptr(distances)
    executor.parallel_for(all_shard, &job, points.n, others.n * (0.5 + 0.05 * points.d), BAND)
    return distances


cdef void surroundings_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Measure* job = <Measure*>context
    cdef double* band = <double*>thread_local(job.scratch, worker)
    cdef double* gaps
    cdef Py_ssize_t row
    for row in range(start, stop):
        if row % BAND == 0:
            to_all(job, row, min(row + BAND, stop), band)
        gaps = band + row % BAND * job.count
        gaps[row] = INFINITY
        (<Surroundings*>job.out)[row] = job.pruning.survey(gaps, job.drifts, job.count, job.wanted)


cdef surroundings(Executor executor, Table centres, Py_ssize_t wanted=0, const double* drifts=NULL):
    """A buffer of each centre's `Surroundings` (cext/kmeans/hamerly.h). `drifts` has MOST_LANES spare places."""
    cdef Py_ssize_t count = round_up(centres.n, MOST_LANES), size = BAND * count * sizeof(double)
    found, columns = bytearray(centres.n * sizeof(Surroundings)), by_column(centres)
    bands = empty(executor.threads * BAND * count)
    cdef Measure job = measure(executor, centres, <double*>data_ptr(columns))
    job.pruning, job.drifts, job.count, job.wanted = hamerly_for(executor.target), drifts, count, wanted
    job.scratch, job.out = PerThread(<char*>data_ptr(bands), size), <double*>data_ptr(found)
    executor.parallel_for(surroundings_shard, &job, centres.n, 20 + count * (0.3 + 0.05 * centres.d), BAND)
    return found


cdef void divide_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Measure* job = <Measure*>context
    job.kernels.divide(job.rows, start, stop, job.others, job.out)


cdef divided(Executor executor, Table points, const double* divisors):
    """Each row over its divisor, in float64."""
    result = empty((points.n, points.d))
    cdef Measure job = measure(executor, points, divisors)
    job.out = <double*>data_ptr(result)
    executor.parallel_for(divide_shard, &job, points.n, 1 + points.d)
    return result
