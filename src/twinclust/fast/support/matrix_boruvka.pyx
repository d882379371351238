"""Borůvka's algorithm on precomputed distances. A round reads them from end to end, and a few rounds do.

Prim's algorithm would read each only once, but half of them down a column, which is many times slower.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from twinclust.fast.support.crew cimport Crew, PerWorker, share
from twinclust.fast.support.kernels cimport MOST_LANES
from twinclust.fast.support.matrix cimport Matrix
from twinclust.fast.support.merges cimport NOBODY, Pair, no_pair, precedes
from twinclust.fast.support.triangle cimport Outlets, line_start, triangle_for
from twinclust.fast.support.unions cimport find_root, separate, unite


cdef class Rounds:
    cdef Crew crew
    cdef Matrix matrix
    cdef Py_ssize_t n, stride
    cdef int32_t* parents
    cdef double* components  # each row's root
    cdef Pair* shortest  # out of each component
    cdef PerWorker found

    def __init__(self, Crew crew, Matrix matrix):
        self.crew, self.matrix, self.n, self.stride = crew, matrix, matrix.n, matrix.n + MOST_LANES
        self.parents = <int32_t*>crew.take(self.n * sizeof(int32_t))
        self.components = <double*>crew.take(self.stride * sizeof(double))
        self.shortest = <Pair*>crew.take(self.n * sizeof(Pair))
        self.found = crew.take_each(2 * self.stride * sizeof(double))
        separate(self.parents, self.n)

    cdef inline Outlets outlets(self, int worker) noexcept nogil:
        cdef double* gaps = <double*>share(self.found, worker)
        return Outlets(self.components, gaps, gaps + self.stride)

    cdef void read(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
        cdef Py_ssize_t row
        for row in range(start, stop):
            triangle_for(self.crew.target).offer_edges(
                &self.matrix.values, line_start(self.matrix, row), row, self.n, self.outlets(worker)
            )

    cdef Py_ssize_t join(self, Pair* edges) except -1:
        """Let each component take its shortest finite edge. Writes those edges, and returns their number."""
        cdef Py_ssize_t row, count = 0
        cdef int worker
        cdef Pair edge
        for row in range(self.n):
            self.components[row], self.shortest[row] = find_root(self.parents, row), no_pair()
            for worker in range(self.crew.threads):
                self.outlets(worker).gaps[row], self.outlets(worker).partners[row] = INFINITY, NOBODY
        self.crew.run(read_shard, <void*>self, self.n - 1, 20 + 0.1 * self.n, 1)
        for worker in range(self.crew.threads):
            for row in range(self.n):
                edge = Pair(self.outlets(worker).gaps[row], row, <int32_t>self.outlets(worker).partners[row])
                if precedes(edge, self.shortest[<Py_ssize_t>self.components[row]]):
                    self.shortest[<Py_ssize_t>self.components[row]] = edge
        for row in range(self.n):
            edge = self.shortest[row]
            if edge.gap < INFINITY and unite(self.parents, edge.own, edge.other):
                edges[count], count = edge, count + 1
        return count


cdef void read_shard(void* owner, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    (<Rounds>owner).read(start, stop, worker)


cdef int span_matrix(Crew crew, Matrix matrix, Pair* edges) except -1:
    cdef Rounds rounds = Rounds(crew, matrix)
    cdef Py_ssize_t count = 0, added = 1, row
    while added and count < matrix.n - 1:
        added = rounds.join(edges + count)
        count += added
    for row in range(matrix.n):  # whatever is still apart is infinitely far apart
        if unite(rounds.parents, 0, row):
            edges[count], count = Pair(INFINITY, 0, row), count + 1
    return 0
