from twinclust.fast.engine.graph.edges cimport Edge
from twinclust.fast.engine.runtime.arena cimport PerThread
from twinclust.fast.engine.runtime.executor cimport Executor


cdef class WinnerTree:
    cdef Executor executor
    cdef Py_ssize_t size
    cdef Edge* nodes  # node 1 is the winner, and node i holds the first of nodes 2i and 2i + 1
    cdef Edge* entries  # the leaves: one for each row
    cdef PerThread offered  # a count, then that many rows

    cdef void rebuild(self) noexcept nogil
    cdef void enter(self, Py_ssize_t row, Edge edge) noexcept nogil
    cdef void offer(self, Edge edge, int worker) noexcept nogil
    cdef Py_ssize_t apply_offers(self) noexcept nogil
