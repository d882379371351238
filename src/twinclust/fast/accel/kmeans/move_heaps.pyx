"""For k-means with size limits: a binary heap of the moves from each cluster to each, cheapest on top.

Few pairs of clusters ever trade rows, so a heap is built only when it is asked for. A row that has left
its cluster stays in the heap until it comes to the top.
"""

import numpy as np

from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Realloc
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport take_route


def plan(Executor executor):
    return take_route("plain loop" if executor.plain else "binary heaps")


cdef MoveHeaps move_heaps(Executor executor, Py_ssize_t n, Py_ssize_t k):
    return None if plan(executor) == "plain loop" else MoveHeaps(n, k)


cdef int append(Heap* heap, Move move) except -1:
    cdef Move* moves
    if heap.size == heap.room:
        moves = <Move*>PyMem_Realloc(heap.moves, (2 * heap.room + 16) * sizeof(Move))
        if not moves:
            raise MemoryError
        heap.moves, heap.room = moves, 2 * heap.room + 16
    heap.moves[heap.size] = move
    heap.size += 1
    return 0


cdef void sift_up(Move* moves, Py_ssize_t i) noexcept:
    cdef Move move = moves[i]
    while i and is_cheaper(move, moves[(i - 1) // 2]):
        moves[i], i = moves[(i - 1) // 2], (i - 1) // 2
    moves[i] = move


cdef void sift_down(Move* moves, Py_ssize_t size, Py_ssize_t i) noexcept:
    cdef Move move = moves[i]
    cdef Py_ssize_t child = 2 * i + 1
    while child < size:
        child += child + 1 < size and is_cheaper(moves[child + 1], moves[child])
        if not is_cheaper(moves[child], move):
            break
        moves[i], i, child = moves[child], child, 2 * child + 1
    moves[i] = move


cdef class MoveHeaps:
    def __cinit__(self, Py_ssize_t n, Py_ssize_t k):
        self.after, self.before = np.empty((2, n + k), np.int32)
        self.heaps = <Heap*>PyMem_Calloc(k * k, sizeof(Heap))
        if not self.heaps:
            raise MemoryError
        self.k = k

    def __dealloc__(self):
        for pair in range(self.k * self.k):
            PyMem_Free(self.heaps[pair].moves)
        PyMem_Free(self.heaps)

    cdef void reset(self, const double[:, ::1] costs, const int32_t[::1] labels) noexcept:
        """Start on a new assignment. The caller keeps `labels` up to date."""
        cdef Py_ssize_t i
        self.costs, self.labels = costs, labels
        for i in range(self.k * self.k):
            self.heaps[i].size = 0
        for i in range(len(labels), len(labels) + self.k):
            self.after[i] = self.before[i] = i
        for i in range(len(labels)):
            self.link(i, labels[i])

    cdef void link(self, int32_t row, int32_t cluster) noexcept:
        cdef int32_t head = len(self.labels) + cluster, last = self.before[head]
        self.after[last], self.before[row] = row, last
        self.after[row], self.before[head] = head, row

    cdef int move(self, int32_t row, int32_t b) except -1:
        """Note that a row has gone to cluster b."""
        cdef Py_ssize_t other
        cdef Heap* heap
        self.after[self.before[row]], self.before[self.after[row]] = self.after[row], self.before[row]
        self.link(row, b)
        for other in range(self.k):
            heap = &self.heaps[b * self.k + other]
            if heap.size:
                append(heap, Move(self.costs[row, other] - self.costs[row, b], row))
                sift_up(heap.moves, heap.size - 1)
        return 0

    cdef int build(self, Heap* heap, int32_t a, int32_t b) except -1:
        cdef Py_ssize_t i, row = self.after[len(self.labels) + a]
        while row < len(self.labels):
            append(heap, Move(self.costs[row, b] - self.costs[row, a], row))
            row = self.after[row]
        for i in range(heap.size // 2 - 1, -1, -1):
            sift_down(heap.moves, heap.size, i)
        return 0

    cdef Move cheapest(self, int32_t a, int32_t b) except *:
        cdef Heap* heap = &self.heaps[a * self.k + b]
        if not heap.size:
            self.build(heap, a, b)
        while heap.size and self.labels[heap.moves[0].row] != a:
            heap.size -= 1
            heap.moves[0] = heap.moves[heap.size]
            sift_down(heap.moves, heap.size, 0)
        return heap.moves[0] if heap.size else Move(INFINITY, -1)
