"""Affinity propagation's messages, in one pass through memory an iteration.

A row's availabilities are needed only for its next responsibilities, so they are updated just before those.
Threads share out the rows of a batch; then, while it is in the cache, its columns, to add up their support.
"""

import numpy as np

cimport cython

from twinclust.fast.engine.runtime.cpu cimport MOST_LANES, round_up
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport take_route


cdef extern from "medoids/messages.h" nogil:
    ctypedef struct MessageTables:
        Py_ssize_t n, stride
        double damping
        const double* s
        double* r
        double* a
        double* own_r
        const double* own_a
        const double* readiness
        double* support

    ctypedef struct messages_kernels:
        void update_row(const MessageTables*, Py_ssize_t i) nogil
        void add_support(const MessageTables*, Py_ssize_t top, Py_ssize_t bottom, Py_ssize_t start,
                         Py_ssize_t stop) nogil

    const messages_kernels* messages_for(int target)

# Messages in a batch, for each thread: few enough to stay in its cache, enough to repay waking it.
cdef Py_ssize_t BATCH = 1 << 15


def plan(s, double damping):
    """The messages for these similarities, or None for the plain loop."""
    cdef Executor executor = Executor(8.0 * s.size)
    route = take_route("plain loop" if executor.plain else "fused SIMD pass")
    return None if route == "plain loop" else FusedMessages(executor, s, damping)


@cython.final
cdef class FusedMessages:
    cdef Executor executor
    cdef MessageTables tables
    cdef double[:, ::1] r, a
    cdef double[::1] own_r, own_a, readiness, support  # messages.h defines these
    cdef Py_ssize_t top, bottom  # the batch in hand

    def __init__(self, Executor executor, const double[:, ::1] s, double damping):
        cdef Py_ssize_t n = s.shape[0], stride = round_up(n, MOST_LANES)
        a = np.zeros((n, stride))
        a[:, n:] = a[range(n), range(n)] = -np.inf
        self.executor, self.r, self.a = executor, np.zeros((n, stride)), a
        self.own_r, self.own_a, self.readiness, self.support = np.zeros((4, stride))
        self.tables = MessageTables(
            n, stride, damping, &s[0, 0], &self.r[0, 0], &self.a[0, 0],
            &self.own_r[0], &self.own_a[0], &self.readiness[0], &self.support[0],
        )

    def update(self):
        """Pass every message once, and return the evidence that each row is an exemplar."""
        cdef Py_ssize_t n = self.tables.n, batch = self.executor.threads * (BATCH // n + 1), k
        cdef double damping = self.tables.damping
        self.bottom = 0
        while self.bottom < n:
            self.top, self.bottom = self.bottom, min(self.bottom + batch, n)
            self.executor.parallel_for(rows_shard, <void*>self, self.bottom - self.top, n, 1)
            self.executor.parallel_for(columns_shard, <void*>self, n, 0.1 * batch, MOST_LANES)
        for k in range(n):
            self.own_a[k] = damping * self.own_a[k] + (1 - damping) * self.support[k]
            self.readiness[k], self.support[k] = self.own_r[k] + self.support[k], 0
        return np.add(self.own_a[:n], self.own_r[:n])


cdef void rows_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Py_ssize_t top = (<FusedMessages>context).top, i
    cdef const messages_kernels* kernels = messages_for((<FusedMessages>context).executor.target)
    for i in range(top + start, top + stop):
        kernels.update_row(&(<FusedMessages>context).tables, i)


cdef void columns_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Py_ssize_t top = (<FusedMessages>context).top, bottom = (<FusedMessages>context).bottom
    cdef const messages_kernels* kernels = messages_for((<FusedMessages>context).executor.target)
    kernels.add_support(&(<FusedMessages>context).tables, top, bottom, start, stop)
