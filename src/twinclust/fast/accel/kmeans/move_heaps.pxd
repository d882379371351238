from libc.stdint cimport int32_t

from twinclust.fast.engine.runtime.executor cimport Executor


cdef struct Move:  # of a row to another cluster
    double cost
    int32_t row


cdef struct Heap:
    Move* moves
    Py_ssize_t size, room  # a size of 0 means that it is yet to be built


cdef inline bint is_cheaper(Move a, Move b) noexcept:
    return a.cost <= b.cost and (a.cost < b.cost or a.row < b.row)


cdef class MoveHeaps:
    cdef Py_ssize_t k
    cdef const double[:, ::1] costs
    cdef const int32_t[::1] labels
    cdef int32_t[::1] after, before  # a ring of rows for each cluster, whose head is n + the cluster
    cdef Heap* heaps  # k × k

    cdef void reset(self, const double[:, ::1] costs, const int32_t[::1] labels) noexcept
    cdef void link(self, int32_t row, int32_t cluster) noexcept
    cdef int move(self, int32_t row, int32_t b) except -1
    cdef int build(self, Heap* heap, int32_t a, int32_t b) except -1
    cdef Move cheapest(self, int32_t a, int32_t b) except *


cdef MoveHeaps move_heaps(Executor executor, Py_ssize_t n, Py_ssize_t k)
