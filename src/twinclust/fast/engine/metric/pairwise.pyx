"""Distances a block at a time, from some of a space's queries to some of its points.

Each SIMD lane adds up one distance from left to right, with no fused multiply-add, and square roots and
quotients are correctly rounded. So the bits are those of `Space.distance`.
"""

import numpy as np

from libc.stdint cimport int32_t
from libc.string cimport memcpy

from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.data.distance_matrix cimport pair_place
from twinclust.fast.engine.data.kernels cimport distance_matrix_for
from twinclust.fast.engine.metric.kernels cimport PANEL, pairwise_for
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.cpu cimport round_up
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances

from twinclust.contract import memory, metrics

cdef enum:
    WIDE_COLUMNS = 16
    WIDE_ROWS_PER_COLUMN = 8
    PIECE_ROWS = 32  # a piece of a condensed matrix: small enough for the stack and the cache
    PIECE_COLUMNS = 128


cdef class Blocks:
    """Rows packed into panels (cext/metric/pairwise.h). Precomputed distances need none."""

    cdef void pack(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """Fill these places of the panels: at first, and again if the caller has changed `order` there."""
        if self.panels:
            self.kernels.pack(&self.table.rows, self.order, start, stop, self.panels)

    cdef void fill(self, Py_ssize_t start, Py_ssize_t stop, Blocks points, Py_ssize_t first, Py_ssize_t last,
                   double* out, Py_ssize_t stride) noexcept nogil:
        """out[(i − start)·stride + (j − first)]: from row i here to row j of `points`, which may be `self`.

        Any ranges will do. Multiples of 4 rows against multiples of PANEL waste no work.
        """
        cdef Py_ssize_t i, j
        cdef bint is_run = not self.space.has_queries
        if first >= last:
            return
        if self.panels:
            self.kernels.block(self.space.formula, self.space.d, self.panels, start, stop,
                               points.panels, first, last, out, stride)
            if points is self:  # even a row with no values is at distance 0 from itself
                for i in range(max(start, first), min(stop, last)):
                    out[(i - start) * stride + i - first] = 0
        else:
            for j in range(first + 1, last):
                is_run &= points.row(j) == points.row(j - 1) + 1
            for i in range(start, stop):
                points.look_up(self.row(i), first, last, is_run, out + (i - start) * stride)

    cdef void look_up(self, Py_ssize_t query, Py_ssize_t first, Py_ssize_t last, bint is_run,
                      double* out) noexcept nogil:
        """Precomputed distances. Those to a run of higher rows lie side by side in the matrix."""
        cdef Py_ssize_t j
        if is_run and query < self.row(first):
            j = self.space.matrix.place(query, self.row(first))
            distance_matrix_for(self.executor.target).copy(&self.space.matrix.values, j, last - first, out)
        else:
            for j in range(first, last):
                out[j - first] = self.space.distance(query, self.row(j))


cdef void pack_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    (<Blocks>context).pack(start, stop)


cdef Blocks packed(Executor executor, Space space, Table table, const int32_t* order, Py_ssize_t count):
    cdef Blocks blocks = Blocks.__new__(Blocks)
    blocks.executor, blocks.space, blocks.table, blocks.order, blocks.n = executor, space, table, order, count
    blocks.kernels, blocks.nanoseconds = pairwise_for(executor.target), 3
    if table is not None:
        blocks.panels = <double*>executor.arena.alloc(round_up(count, PANEL) * table.d * sizeof(double))
        blocks.nanoseconds = 0.5 + 0.04 * table.d
        executor.parallel_for(pack_shard, <void*>blocks, count, table.d)
    return blocks


cdef Blocks point_blocks(Executor executor, Space space, const int32_t* order=NULL, Py_ssize_t count=0):
    """Every point, or the `count` that are listed in `order`."""
    return packed(executor, space, space.points, order, count if order else space.n)


cdef Blocks query_blocks(Executor executor, Space space, const int32_t* order=NULL, Py_ssize_t count=0):
    return packed(executor, space, space.queries, order, count if order else space.n_queries)


cdef Blocks table_blocks(Executor executor, Table table):
    """Panels alone, for a caller that runs the kernel itself."""
    return packed(executor, None, table, NULL, table.n)


cdef class MatrixTask:
    cdef Blocks queries, points
    cdef double* out

    cdef void fill_rows(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef Py_ssize_t n = self.points.n
        self.queries.fill(start, stop, self.points, 0, n, self.out + start * n, n)

    cdef void fill_condensed(self, Py_ssize_t top, Py_ssize_t bottom) noexcept nogil:
        """Rows of a condensed matrix are not evenly spaced, so each piece goes by way of the stack."""
        cdef double piece[PIECE_ROWS][PIECE_COLUMNS]
        cdef Py_ssize_t n = self.points.n, first = top - top % PANEL, last, i, j
        while first < n:
            last = min(first + PIECE_COLUMNS, n)
            self.points.fill(top, bottom, self.points, first, last, piece[0], PIECE_COLUMNS)
            for i in range(top, bottom):
                j = max(first, i + 1)
                if j < last:
                    memcpy(self.out + pair_place(n, i, j), &piece[i - top][j - first], (last - j) * 8)
            first = last


cdef void rows_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    (<MatrixTask>context).fill_rows(start, stop)


cdef void condensed_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    while start < stop:
        (<MatrixTask>context).fill_condensed(start, min(start + PIECE_ROWS, stop))
        start += PIECE_ROWS


cdef bint suits_matrix(Executor executor, Space space) except -1:
    """In a wide table, measuring each pair once is far less work than searching, and the condensed matrix is
    at most four times the table's size."""
    cdef bint is_wide = space.d >= WIDE_COLUMNS and space.n <= WIDE_ROWS_PER_COLUMN * space.d
    cdef bint has_room = 8 * space.n * (space.n / 2.0 + 3 * space.d) < memory.memory_size() / 2
    return is_wide and has_room and executor.settings.screen == "auto"


cdef distance_matrix(Executor executor, Space space, bint condensed):
    """A new array of the distances from each query to each point or, `condensed`, of each pair of points."""
    size = metrics.pair_count(space.n) if condensed else <object>space.n_queries * space.n
    metrics.check_fits(f"the distances of {space.n_queries:,} rows", size)
    distances = np.empty(size if condensed else (space.n_queries, space.n))
    cdef MatrixTask task = MatrixTask()
    task.points, task.out = point_blocks(executor, space), <double*>data_ptr(distances)
    task.queries = query_blocks(executor, space) if space.has_queries else task.points
    cdef double nanoseconds = space.n * task.points.nanoseconds
    if condensed:
        executor.parallel_for(condensed_shard, <void*>task, space.n, nanoseconds, 8)
    else:
        executor.parallel_for(rows_shard, <void*>task, space.n_queries, nanoseconds, 8)
    count_distances(size, 0, size)
    return distances
