"""The spanning tree of a matrix of distances, which are read from end to end about three times.

Prim's algorithm would read each only once, but half of them down a column, which is many times slower. So
Borůvka's rounds come first, and Prim's algorithm runs on a small table of the edges between what they leave.
"""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from twinclust.fast.engine.data.condensed cimport Lightest, condensed_for, line_start
from twinclust.fast.engine.data.distance_matrix cimport Matrix
from twinclust.fast.engine.graph.edges cimport NO_ROW, Edge, new_edges, no_edge, precedes
from twinclust.fast.engine.graph.union_find cimport separate, unite
from twinclust.fast.engine.runtime.arena cimport PerThread, data_ptr, thread_local
from twinclust.fast.engine.runtime.cpu cimport MOST_LANES
from twinclust.fast.engine.runtime.executor cimport Executor

cdef enum:
    SHRINKAGE = 10  # rounds stop at this many rows to a component: the table is then 4% of the distances


cdef inline void improve(Edge* lightest, Edge edge) noexcept nogil:
    if precedes(edge, lightest[0]):
        lightest[0] = edge


cdef class Components:
    cdef Executor executor
    cdef Matrix matrix
    cdef Py_ssize_t n, stride, count
    cdef const double* cores
    cdef int32_t* parents
    cdef double* numbers  # of each row's component, in the order of their lowest rows
    cdef int32_t* lowest_rows
    cdef int32_t* next_rows  # in the same component, or 0
    cdef Edge* lightest  # out of each component
    cdef Edge* table  # from each component's rows to each other's higher rows
    cdef PerThread found

    def __init__(self, Executor executor, Matrix matrix):
        self.executor, self.matrix, self.n, self.stride = executor, matrix, matrix.n, matrix.n + MOST_LANES
        self.parents = <int32_t*>executor.arena.alloc(3 * self.n * sizeof(int32_t))
        self.lowest_rows, self.next_rows = self.parents + self.n, self.parents + 2 * self.n
        self.numbers = <double*>executor.arena.alloc(self.stride * sizeof(double))
        self.lightest = <Edge*>executor.arena.alloc(self.n * sizeof(Edge))
        self.found = executor.arena.per_thread(2 * self.stride * sizeof(double))
        separate(self.parents, self.n)
        self.renumber()

    cdef void renumber(self) noexcept:
        cdef Py_ssize_t row, root
        self.count = 0
        for row in range(self.n):
            root = self.parents[row] = self.parents[self.parents[row]]  # a parent is lower, so it is done
            if root == row:
                self.numbers[row], self.lowest_rows[self.count], self.next_rows[row] = self.count, row, 0
                self.lightest[self.count], self.count = no_edge(), self.count + 1
            else:
                self.numbers[row] = self.numbers[root]
                self.next_rows[row], self.next_rows[root] = self.next_rows[root], row

    cdef inline Lightest lightest_of(self, int worker) noexcept nogil:
        cdef double* weights = <double*>thread_local(self.found, worker)
        return Lightest(self.numbers, self.cores, weights, weights + self.stride)

    cdef void reset(self, int worker, Py_ssize_t first) noexcept nogil:
        cdef Lightest kept = self.lightest_of(worker)
        cdef Py_ssize_t row
        for row in range(first, self.n):
            kept.weights[row], kept.partners[row] = INFINITY, NO_ROW

    cdef void read(self, Py_ssize_t row, int worker) noexcept nogil:
        condensed_for(self.executor.target).offer_edges(
            &self.matrix.values, line_start(self.matrix, row), row, self.n, self.lightest_of(worker)
        )

    cdef void collect(self, int worker, Py_ssize_t first, Edge* lightest) noexcept nogil:
        """Keep, for each component, the first of the finite edges that a worker found from its rows."""
        cdef Lightest kept = self.lightest_of(worker)
        cdef Py_ssize_t row
        cdef Edge* best
        for row in range(first, self.n):
            best = lightest + <Py_ssize_t>kept.components[row]
            if kept.weights[row] <= best.weight and kept.weights[row] < INFINITY:
                improve(best, Edge(kept.weights[row], row, <int32_t>kept.partners[row]))

    cdef Py_ssize_t join(self, Edge* edges) except -1:
        """Borůvka's round: each component takes its lightest edge. Writes those, and returns their number."""
        cdef Py_ssize_t component, added = 0
        cdef int worker
        cdef Edge edge
        for worker in range(self.executor.threads):
            self.reset(worker, 0)
        self.executor.parallel_for(read_shard, <void*>self, self.n - 1, 20 + 0.1 * self.n, 1)
        for worker in range(self.executor.threads):
            self.collect(worker, 0, self.lightest)
        for component in range(self.count):
            edge = self.lightest[component]
            if edge.weight < INFINITY and unite(self.parents, edge.row, edge.partner):
                edges[added], added = edge, added + 1
        self.renumber()
        return added

    cdef void tabulate(self, Py_ssize_t component, int worker) noexcept nogil:
        cdef Py_ssize_t first = self.lowest_rows[component], row = first, other
        cdef Edge* line = self.table + component * self.count
        for other in range(self.count):
            line[other] = no_edge()
        self.reset(worker, first)
        self.read(first, worker)
        while self.next_rows[row]:
            row = self.next_rows[row]
            self.read(row, worker)
        self.collect(worker, first, line)

    cdef int span(self, Edge* edges) except -1:
        """Prim's algorithm on the components. One out of reach joins row 0 at an infinite height."""
        table, waiting = new_edges(self.count * self.count), np.arange(self.count, dtype=np.int32)
        self.table = <Edge*>data_ptr(table)
        cdef double nanoseconds = (2 + 0.1 * self.n / self.count) * self.n
        self.executor.parallel_for(tabulate_shard, <void*>self, self.count, nanoseconds, 1)
        cdef int32_t* outside = <int32_t*>data_ptr(waiting)
        cdef Py_ssize_t found, i, component, newest, nearest
        for component in range(self.count):
            self.lightest[component] = Edge(INFINITY, 0, self.lowest_rows[component])
        for found in range(1, self.count):
            newest, nearest = outside[found - 1], found
            for i in range(found, self.count):
                component = outside[i]
                improve(self.lightest + component, self.table[newest * self.count + component])
                improve(self.lightest + component, self.table[component * self.count + newest])
                if precedes(self.lightest[component], self.lightest[outside[nearest]]):
                    nearest = i
            outside[found], outside[nearest] = outside[nearest], outside[found]
            edges[found - 1] = self.lightest[outside[found]]
            PyErr_CheckSignals()
        return 0


cdef void read_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Py_ssize_t row
    for row in range(start, stop):
        (<Components>context).read(row, worker)


cdef void tabulate_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Py_ssize_t component
    for component in range(start, stop):
        (<Components>context).tabulate(component, worker)


cdef int boruvka_on_matrix(Executor executor, Matrix matrix, const double* cores, Edge* edges) except -1:
    cdef Components components = Components(executor, matrix)
    components.cores = cores
    cdef Py_ssize_t row
    while components.count > max(1, matrix.n // SHRINKAGE):
        if not components.join(edges + matrix.n - components.count):  # no finite edge is left
            for row in range(1, components.count):
                edges[matrix.n - 1 - row] = Edge(INFINITY, 0, components.lowest_rows[row])
            return 0
    return components.span(edges + matrix.n - components.count) if components.count > 1 else 0
