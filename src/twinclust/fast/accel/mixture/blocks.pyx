"""A mixture's passes over the rows, a block at a time on each thread, with the kernels of cext/mixture.

A block goes from distances to sums while it is in the cache, so no table of every row's responsibilities is
ever made. Each SIMD lane does one sum in the reference's order, and `exp` and `log` are the C library's.
"""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from twinclust.fast.accel.mixture.kernels cimport (
    EM_BLOCK, EM_STRIDE, Gaussians, estep_for, estep_kernels, gaussians_scratch
)
from twinclust.fast.engine.data.dense_rows cimport Table, Weights
from twinclust.fast.engine.runtime.arena cimport PerThread, data_ptr, thread_local
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport take_route

from twinclust.contract import mixture as rules

cdef double NEGLIGIBLE = rules.NEGLIGIBLE, FARTHEST = rules.FARTHEST
cdef double EXP_WORK = 30  # an `exp` takes about as long as this many multiplications
cdef double UNDERFLOW = 746  # `exp` is exactly 0 from minus this down
cdef Py_ssize_t SUBTREES_PER_THREAD = 32  # at a time: enough that the last one leaves little idle time
cdef Py_ssize_t SUBTREE_MEMORY = 1 << 21  # bytes for their summaries: fresh pages cost more than idle time
cdef double LONGEST_SUBTREE = 2e6  # nanoseconds, so that Ctrl-C is heard


cdef double row_work(Py_ssize_t k, Py_ssize_t d, bint has_matrices) noexcept:
    return k * (d * (d + 3.0) / 2 if has_matrices else 2.0 * d)


def plan(Table points, Py_ssize_t k, bint has_matrices):
    """The route, and the executor to run it on."""
    cdef Executor executor = Executor(points.n * (row_work(k, points.d, has_matrices) + k * EXP_WORK))
    return take_route("plain loop" if executor.plain else "fused blocks"), executor


cdef class BlockTask:
    """What any pass needs to fill a block's `table`: a row of log joints for each component."""

    cdef Executor executor
    cdef Table points
    cdef Gaussians model
    cdef const estep_kernels* kernels
    cdef PerThread tables, scratch
    cdef double nanoseconds  # for a row, roughly
    cdef bint too_far

    def __init__(self, Executor executor, Table points, Py_ssize_t k, bint has_matrices, terms):
        """`terms` are the twin's, or None before there is a mixture. The caller keeps them."""
        self.executor, self.points, self.kernels = executor, points, estep_for(executor.target)
        self.nanoseconds = 0.05 * row_work(k, points.d, has_matrices) + 4 * k
        self.tables = executor.arena.per_thread(k * EM_STRIDE * sizeof(double))
        self.scratch = executor.arena.per_thread(gaussians_scratch(points.d, has_matrices) * sizeof(double))
        self.model = Gaussians(k, points.d, has_matrices, NULL, NULL, NULL, NULL, FARTHEST)
        if terms is not None:
            log_normalisers, means, factors, origin = terms
            self.model.log_normalisers = <double*>data_ptr(log_normalisers)
            self.model.means, self.model.factors = <double*>data_ptr(means), <double*>data_ptr(factors)
            self.model.origin = NULL if origin is None else <double*>data_ptr(origin)

    cdef double* log_joints(self, Py_ssize_t start, Py_ssize_t count, int worker) noexcept nogil:
        cdef double* table = <double*>thread_local(self.tables, worker)
        cdef double* scratch = <double*>thread_local(self.scratch, worker)
        self.kernels.log_joints(&self.model, &self.points.rows, start, count, table, scratch)
        return table

    cdef void note_far_rows(self, const double* logs, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t row
        for row in range(count):
            if logs[row] == -INFINITY:
                self.too_far = True

    cdef checked(self, result):
        if self.too_far:
            raise ValueError(rules.TOO_FAR)
        return result


cdef class Prediction(BlockTask):
    cdef double* densities  # one of these three is wanted
    cdef double* responsibilities
    cdef int32_t* labels

    def run(self, str wanted):
        if wanted == "labels":
            self.labels = <int32_t*>data_ptr(result := np.empty(self.points.n, np.int32))
        elif wanted == "log densities":
            self.densities = <double*>data_ptr(result := np.empty(self.points.n))
        else:
            self.responsibilities = <double*>data_ptr(result := np.empty((self.points.n, self.model.count)))
        self.executor.parallel_for(predict_shard, <void*>self, self.points.n, self.nanoseconds)
        return self.checked(result)

    cdef void predict(self, Py_ssize_t start, Py_ssize_t count, int worker) noexcept nogil:
        cdef double[EM_BLOCK] logs
        cdef int32_t[EM_BLOCK] labels
        cdef Py_ssize_t row, component, k = self.model.count
        cdef double* table = self.log_joints(start, count, worker)
        if self.labels:
            self.kernels.likeliest(table, k, count, logs, labels)
            memcpy(self.labels + start, labels, count * sizeof(int32_t))
        else:
            self.kernels.posteriors(table, k, count, UNDERFLOW, logs)
        if self.densities:
            memcpy(self.densities + start, logs, count * sizeof(double))
        for row in range(count if self.responsibilities else 0):
            for component in range(k):
                self.responsibilities[(start + row) * k + component] = table[component * EM_STRIDE + row]
        self.note_far_rows(logs, count)


cdef void predict_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    while start < stop:
        (<Prediction>context).predict(start, min(stop - start, <Py_ssize_t>EM_BLOCK), worker)
        start += EM_BLOCK


cdef class EStep(BlockTask):
    """`over_blocks` of contract/mixture.py on many threads, in memory that grows with the log of the rows.

    A thread takes a run of blocks whose length is a power of two, and so a whole subtree. Within a subtree
    and between them, summaries merge as a binary counter carries, which builds the very same tree.
    """

    cdef Weights weights
    cdef const int32_t* labels
    cdef Py_ssize_t size  # of a summary: the log-likelihood, then each component's moments
    cdef Py_ssize_t span, first_subtree  # the rows in a subtree, and the first of those in hand
    cdef double* subtrees
    cdef PerThread stacks

    def run(self, Weights weights, labels, Py_ssize_t size):
        """The summary of all the rows. With `labels`, each belongs wholly to the component that they name."""
        self.weights, self.labels = weights, NULL if labels is None else <int32_t*>data_ptr(labels)
        cdef Py_ssize_t length = size * sizeof(double), threads = self.executor.threads, n = self.points.n
        cdef Py_ssize_t batch = threads * max(
            2, min(SUBTREES_PER_THREAD, SUBTREE_MEMORY // (length * threads))
        )
        cdef Py_ssize_t i, depth = 1
        self.size, self.span = size, EM_BLOCK
        while self.span * batch < n and self.span * self.nanoseconds < LONGEST_SUBTREE:
            self.span, depth = 2 * self.span, depth + 1
        count = (n - 1) // self.span + 1
        subtrees, stack = np.empty((min(batch, count), size)), np.empty((int(count).bit_length(), size))
        self.subtrees = <double*>data_ptr(subtrees)
        self.stacks = self.executor.arena.per_thread(depth * length)
        cdef double* top = <double*>data_ptr(stack)
        while self.first_subtree < count:
            batch = min(batch, count - self.first_subtree)
            self.executor.parallel_for(subtree_shard, <void*>self, batch, self.span * self.nanoseconds, 1, 1)
            for i in range(batch):
                memcpy(top, self.subtrees + i * size, length)
                self.first_subtree += 1
                top = self.carry(top, self.first_subtree, self.first_subtree == count, 0)
        return self.checked(stack[0].copy())

    cdef void summarise_subtree(self, Py_ssize_t number, int worker) noexcept nogil:
        cdef Py_ssize_t start = (self.first_subtree + number) * self.span, blocks = 0
        cdef Py_ssize_t stop = min(start + self.span, self.points.n)
        cdef double* top = <double*>thread_local(self.stacks, worker)
        while start < stop:
            self.summarise_block(start, min(stop - start, <Py_ssize_t>EM_BLOCK), top, worker)
            start, blocks = start + EM_BLOCK, blocks + 1
            top = self.carry(top, blocks, start >= stop, worker)
        memcpy(self.subtrees + number * self.size, top - self.size, self.size * sizeof(double))

    cdef void summarise_block(
        self, Py_ssize_t start, Py_ssize_t count, double* out, int worker
    ) noexcept nogil:
        cdef double[EM_BLOCK] logs
        cdef Py_ssize_t row, component, each = (self.size - 1) // self.model.count
        cdef double* table = <double*>thread_local(self.tables, worker)
        cdef double* r
        cdef double log_likelihood = 0
        if not self.labels:
            self.log_joints(start, count, worker)
            self.kernels.posteriors(table, self.model.count, count, NEGLIGIBLE, logs)
            self.note_far_rows(logs, count)
            for row in range(count):
                log_likelihood += self.weights.at(start + row) * logs[row]
        out[0] = log_likelihood
        for component in range(self.model.count):
            r = table + component * EM_STRIDE
            for row in range(count if self.labels else 0):
                r[row] = self.labels[start + row] == component
            for row in range(count if self.weights.values else 0):
                r[row] *= self.weights.values[start + row]
            self.kernels.moments(
                &self.points.rows, start, count, r, self.model.has_matrices, out + 1 + component * each,
                <double*>thread_local(self.scratch, worker),
            )

    cdef double* carry(self, double* top, Py_ssize_t count, bint is_last, int worker) noexcept nogil:
        """The `count`th summary lies at `top`. Merge the subtrees that it completes; return the free place.

        The stack held one subtree for each bit set in count − 1, the smallest on top.
        """
        cdef Py_ssize_t waiting = count - 1
        while waiting & 1 or (is_last and waiting):
            if waiting & 1:
                top -= self.size
                merge_summaries(top, top + self.size, self.model.count, self.points.d,
                                self.model.has_matrices, <double*>thread_local(self.scratch, worker))
            waiting >>= 1
        return top + self.size


cdef void subtree_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Py_ssize_t number
    for number in range(start, stop):
        (<EStep>context).summarise_subtree(number, worker)


def merged(a, b, Py_ssize_t k, Py_ssize_t d, bint has_matrices):
    """The packed summary of two sets of rows together."""
    both, step = a.copy(), np.empty(d)
    merge_summaries(
        <double*>data_ptr(both), <double*>data_ptr(b), k, d, has_matrices, <double*>data_ptr(step)
    )
    return both


cdef void merge_summaries(double* into, const double* other, Py_ssize_t k, Py_ssize_t d, bint has_matrices,
                          double* step) noexcept nogil:
    cdef Py_ssize_t component, size = 1 + d + (d * (d + 1) // 2 if has_matrices else d)
    into[0] += other[0]
    for component in range(k):
        if into[1 + component * size]:
            merge(into + 1 + component * size, other + 1 + component * size, d, has_matrices, step)
        else:
            memcpy(into + 1 + component * size, other + 1 + component * size, size * sizeof(double))


cdef void merge(double* into, const double* other, Py_ssize_t d, bint has_matrices,
                double* step) noexcept nogil:
    """`merge` of reference/moments.py. One component's weight, mean and scatter lie end to end."""
    if not other[0]:
        return
    cdef const double* a = into
    cdef const double* b = other
    if a[0] < b[0]:  # start from the heavier mean
        a, b = b, a
    cdef double part = b[0] / (a[0] + b[0]), pull = a[0] * part, row_factor
    cdef Py_ssize_t i, j, cell = 1 + d
    for i in range(d):
        step[i] = b[1 + i] - a[1 + i]
        into[1 + i] = a[1 + i] + part * step[i]
        row_factor = pull * step[i]
        for j in range(0 if has_matrices else i, i + 1):
            into[cell] = into[cell] + other[cell] + row_factor * step[j]
            cell += 1
    into[0] += other[0]
