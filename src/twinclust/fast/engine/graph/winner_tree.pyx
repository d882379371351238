"""A winner tree: a priority queue with one edge for each row, any of which can change in O(log n)."""

from libc.stdint cimport int32_t

from twinclust.fast.engine.graph.edges cimport Edge, no_edge, precedes
from twinclust.fast.engine.runtime.arena cimport thread_local
from twinclust.fast.engine.runtime.executor cimport Executor


cdef class WinnerTree:
    def __init__(self, Executor executor, Py_ssize_t size):
        self.executor, self.size = executor, size
        self.nodes = <Edge*>executor.arena.alloc(2 * size * sizeof(Edge))
        self.entries = self.nodes + size
        self.offered = executor.arena.per_thread((1 + size) * sizeof(int32_t))
        cdef Py_ssize_t node
        for node in range(2 * size):
            self.nodes[node] = no_edge()

    cdef void rebuild(self) noexcept nogil:
        """After writing straight to `entries`."""
        cdef Py_ssize_t node
        for node in range(self.size - 1, 0, -1):
            self.nodes[node] = self.nodes[2 * node + precedes(self.nodes[2 * node + 1], self.nodes[2 * node])]

    cdef void enter(self, Py_ssize_t row, Edge edge) noexcept nogil:
        """Replace a row's entry."""
        cdef Py_ssize_t node = self.size + row
        self.nodes[node] = edge
        while node > 1:
            edge = self.nodes[node ^ precedes(self.nodes[node ^ 1], edge)]  # node ^ 1 is the sibling
            node >>= 1
            if self.nodes[node].row == edge.row != row:
                return  # the winner is as it was, here and all the way up
            self.nodes[node] = edge

    cdef void offer(self, Edge edge, int worker) noexcept nogil:
        """From any thread, once for each row: keep the edge if it precedes its row's entry."""
        cdef int32_t* offered = <int32_t*>thread_local(self.offered, worker)
        if precedes(edge, self.entries[edge.row]):
            self.entries[edge.row] = edge
            offered[0] += 1
            offered[offered[0]] = edge.row

    cdef Py_ssize_t apply_offers(self) noexcept nogil:
        """An offer only improves an entry, so it rises until a better one stops it. Returns their number."""
        cdef int32_t* offered
        cdef Py_ssize_t worker, node, count = 0
        cdef Edge edge
        for worker in range(self.executor.threads):
            offered = <int32_t*>thread_local(self.offered, worker)
            count += offered[0]
            while offered[0]:
                node = self.size + offered[offered[0]]
                edge = self.nodes[node]
                while node > 1 and precedes(edge, self.nodes[node >> 1]):
                    node >>= 1
                    self.nodes[node] = edge
                offered[0] -= 1
        return count
