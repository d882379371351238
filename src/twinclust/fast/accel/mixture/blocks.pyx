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
from twinclust.fast.accel.mixture.summaries cimport SummaryLayout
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
    """The multiplications in one row's Mahalanobis distances."""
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
        """`terms` are a `DensityTerms`, or None before there is a mixture. The caller keeps them."""
        self.executor, self.points, self.kernels = executor, points, estep_for(executor.target)
        self.nanoseconds = 0.05 * row_work(k, points.d, has_matrices) + 4 * k
        self.tables = executor.arena.per_thread(k * EM_STRIDE * sizeof(double))
        self.scratch = executor.arena.per_thread(gaussians_scratch(points.d, has_matrices) * sizeof(double))
        self.model = Gaussians(k, points.d, has_matrices, NULL, NULL, NULL, NULL, FARTHEST)
        if terms is not None:
            log_normalisers, means, factors, origin, _ = terms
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
    """A pass that writes an answer for each row."""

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
        if self.responsibilities:
            for row in range(count):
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
    cdef SummaryLayout layout
    cdef Py_ssize_t span, first_subtree  # the rows in a subtree, and the first of those in hand
    cdef double* subtrees  # a summary of each of those
    cdef PerThread stacks  # of the summaries that wait for a sibling

    def run(self, Weights weights, labels, SummaryLayout layout):
        """All the rows' packed summary. With `labels`, each belongs wholly to the component named."""
        self.weights, self.layout = weights, layout
        self.labels = NULL if labels is None else <int32_t*>data_ptr(labels)
        cdef Py_ssize_t i, summary_bytes = layout.size * sizeof(double), threads = self.executor.threads
        cdef Py_ssize_t per_thread = min(SUBTREES_PER_THREAD, SUBTREE_MEMORY // (summary_bytes * threads))
        cdef Py_ssize_t batch = threads * max(2, per_thread)
        self.stacks = self.executor.arena.per_thread(self.choose_span(batch) * summary_bytes)
        count = (self.points.n - 1) // self.span + 1
        subtrees = np.empty((min(batch, count), layout.size))
        stack = np.empty((int(count).bit_length(), layout.size))
        self.subtrees = <double*>data_ptr(subtrees)
        cdef double* top = <double*>data_ptr(stack)
        while self.first_subtree < count:
            batch = min(batch, count - self.first_subtree)
            self.executor.parallel_for(subtree_shard, <void*>self, batch, self.span * self.nanoseconds, 1, 1)
            for i in range(batch):
                memcpy(top, self.subtrees + i * layout.size, summary_bytes)
                self.first_subtree += 1
                top = self.carry(top, self.first_subtree, self.first_subtree == count, 0)
        return self.checked(stack[0].copy())

    cdef Py_ssize_t choose_span(self, Py_ssize_t batch) noexcept:
        """Double the subtrees until one batch of them covers the rows. Returns their number of levels."""
        cdef Py_ssize_t levels = 1
        self.span = EM_BLOCK
        while self.span * batch < self.points.n and self.span * self.nanoseconds < LONGEST_SUBTREE:
            self.span, levels = 2 * self.span, levels + 1
        return levels

    cdef void summarise_subtree(self, Py_ssize_t number, int worker) noexcept nogil:
        cdef Py_ssize_t start = (self.first_subtree + number) * self.span, blocks = 0
        cdef Py_ssize_t stop = min(start + self.span, self.points.n), size = self.layout.size
        cdef double* top = <double*>thread_local(self.stacks, worker)
        while start < stop:
            self.summarise_block(start, min(stop - start, <Py_ssize_t>EM_BLOCK), top, worker)
            start, blocks = start + EM_BLOCK, blocks + 1
            top = self.carry(top, blocks, start >= stop, worker)
        memcpy(self.subtrees + number * size, top - size, size * sizeof(double))

    cdef void summarise_block(
        self, Py_ssize_t start, Py_ssize_t count, double* out, int worker
    ) noexcept nogil:
        """The E-step of one block, and then its moments, as a packed summary in `out`."""
        cdef double[EM_BLOCK] logs
        cdef Py_ssize_t row, component, each = self.layout.moments_size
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
            if self.labels:
                for row in range(count):
                    r[row] = self.labels[start + row] == component
            if self.weights.values:
                for row in range(count):
                    r[row] *= self.weights.values[start + row]
            self.kernels.moments(
                &self.points.rows, start, count, r, self.model.has_matrices, out + 1 + component * each,
                <double*>thread_local(self.scratch, worker),
            )

    cdef double* carry(self, double* top, Py_ssize_t count, bint is_last, int worker) noexcept nogil:
        """The `count`th summary lies at `top`. Merge the subtrees that it completes; return the free place.

        The stack held one subtree for each bit set in count − 1, the smallest on top.
        """
        cdef Py_ssize_t waiting = count - 1, size = self.layout.size
        while waiting & 1 or (is_last and waiting):
            if waiting & 1:
                self.layout.merge_packed(top - size, top, <double*>thread_local(self.scratch, worker))
                top -= size
            waiting >>= 1
        return top + size


cdef void subtree_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Py_ssize_t number
    for number in range(start, stop):
        (<EStep>context).summarise_subtree(number, worker)
