"""Rows under a metric: the twin of reference/metrics.py.

Beyond the reference: rows and precomputed distances are read in place, and `Blocks` works out many
distances to a SIMD vector. Each lane adds up one distance from left to right, with no fused multiply-add,
and square roots and quotients are correctly rounded, so the bits are those of `Space.distance`.
"""

from typing import Any

import numpy as np

from libc.math cimport INFINITY, isnan, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from twinclust.fast.distance cimport prepare, spread, squared_distance
from twinclust.fast.support.crew cimport Crew, address
from twinclust.fast.support.kernels cimport round_up
from twinclust.fast.support.matrix cimport Matrix, pair_place
from twinclust.fast.support.table cimport Table, as_table

from twinclust.contract import inputs, metrics


cdef double nan_euclidean(Table a, Py_ssize_t i, Table b, Py_ssize_t j) noexcept nogil:
    """Euclidean over the columns that both rows have, scaled up to stand for all the columns."""
    cdef double square = 0, shared = 0, x, y
    cdef Py_ssize_t column
    for column in range(a.d):
        x, y = a.at(i, column), b.at(j, column)
        if not isnan(x) and not isnan(y):
            square += (x - y) * (x - y)
            shared += 1
    return sqrt(square * (a.d / shared)) if shared else INFINITY


cdef class Space:
    """Checked rows, and the distance between any two. With "precomputed", `points` are the distances."""

    def __init__(self, points: Any, metric: str = "euclidean", name: str = "points"):
        inputs.check_choice("metric", metric, metrics.METRICS)
        self.metric, self.kind = str(metric), metrics.METRICS.index(metric)
        if self.kind == PRECOMPUTED:
            self.matrix = Matrix(points)
            self.n, self.d = self.matrix.n, 1
            return
        if self.kind == NAN_EUCLIDEAN:
            self.points = as_table(points, name, True)
        else:
            self.points = prepare(points, metric, name)
        self.points.check()
        if self.kind == EUCLIDEAN:
            inputs.check_spread(spread(self.points))
        self.n, self.d = self.points.n, self.points.d

    cdef double distance(self, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
        """From row i to row j. Of a precomputed matrix, the half above the diagonal counts."""
        if i == j:
            return 0
        if self.kind == PRECOMPUTED:
            return self.matrix.above(min(i, j), max(i, j))
        return self.between(i, self, j)

    cdef double between(self, Py_ssize_t i, Space others, Py_ssize_t j) noexcept nogil:
        """From row i to row j of other rows, with the same columns and metric. Not for precomputed."""
        if self.kind == NAN_EUCLIDEAN:
            return nan_euclidean(self.points, i, others.points, j)
        cdef double square = squared_distance(self.points, i, others.points, j)
        return square / 2 if self.kind == COSINE else sqrt(square)


cdef class Blocks:
    """A space's rows, laid out for working out distances a block at a time. It comes from `blocks_of`."""

    cdef void fill(self, Py_ssize_t start, Py_ssize_t stop, Blocks others, Py_ssize_t first, Py_ssize_t last,
                   double* out, Py_ssize_t stride) noexcept nogil:
        """out[(i − start)·stride + (j − first)]: from row i to row j of `others`, which may be these rows.

        Any ranges will do. Multiples of 4 rows against multiples of PANEL waste no work.
        """
        cdef Py_ssize_t i, j
        cdef bint same = others.space is self.space
        cdef bint in_a_row = self.space.kind == PRECOMPUTED and first < last and not self.crew.plain
        for j in range(first + 1, last if in_a_row else 0):
            in_a_row &= others.row(j) == others.row(j - 1) + 1
        if not self.panels:
            for i in range(start, stop):
                if in_a_row and self.row(i) < others.row(first):
                    j = self.space.matrix.place(self.row(i), others.row(first))
                    self.kernels.copy(&self.space.matrix.values, j, last - first, out + (i - start) * stride)
                    continue
                for j in range(first, last):
                    out[(i - start) * stride + j - first] = (
                        self.space.distance(self.row(i), others.row(j)) if same
                        else self.space.between(self.row(i), others.space, others.row(j))
                    )
        elif first < last:
            self.kernels.block(self.space.kind, self.space.d, self.panels, start, stop,
                               others.panels, first, last, out, stride)
            if others is self:  # even a row with no values is at distance 0 from itself
                for i in range(max(start, first), min(stop, last)):
                    out[(i - start) * stride + i - first] = 0


cdef void pack_shard(void* owner, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    (<Blocks>owner).kernels.pack(
        &(<Blocks>owner).space.points.rows, (<Blocks>owner).order, start, stop, (<Blocks>owner).panels
    )


cdef Blocks blocks_of(Crew crew, Space space, const int32_t* order=NULL, Py_ssize_t count=0):
    """Blocks over every row, or over the `count` rows listed in `order`. A plain crew gets the plain loop."""
    cdef Blocks blocks = Blocks.__new__(Blocks)
    blocks.space, blocks.crew, blocks.kernels = space, crew, pairs_for(crew.target)
    blocks.order, blocks.n, blocks.nanoseconds = order, count if order else space.n, 2 + space.d
    if not crew.plain and space.kind != PRECOMPUTED:
        blocks.panels = <double*>crew.take(round_up(blocks.n, PANEL) * space.d * sizeof(double))
        blocks.nanoseconds = 0.5 + 0.04 * space.d
        crew.run(pack_shard, <void*>blocks, blocks.n, space.d)
    return blocks


cdef struct Filling:
    void* rows
    void* others
    Py_ssize_t width
    double* out


cdef void square_shard(void* owner, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Filling* job = <Filling*>owner
    cdef double* out = job.out + start * job.width
    (<Blocks>job.rows).fill(start, stop, <Blocks>job.others, 0, job.width, out, job.width)


cdef void condensed_shard(void* owner, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    """Rows of a condensed matrix are not evenly spaced, so each piece goes by way of the stack."""
    cdef Filling* job = <Filling*>owner
    cdef double piece[32][128]
    cdef Py_ssize_t n = job.width, top = start, bottom, first, last, i, j
    cdef double* line
    while top < stop:
        bottom, first = min(top + 32, stop), top - top % PANEL
        while first < n:
            last = min(first + 128, n)
            (<Blocks>job.rows).fill(top, bottom, <Blocks>job.rows, first, last, piece[0], 128)
            for i in range(top, bottom):
                line = job.out + pair_place(n, i, i + 1)
                j = max(first, i + 1)
                if j < last:
                    memcpy(line + j - i - 1, &piece[i - top][j - first], (last - j) * sizeof(double))
            first = last
        top = bottom


cdef distance_matrix(Crew crew, Space space, Space others, bint condensed):
    """A new array of the distances from `space` to `others`, which must be `space` itself if `condensed`."""
    size = metrics.pair_count(space.n) if condensed else <object>space.n * others.n
    metrics.check_fits(f"the distances of {space.n:,} rows", size)
    distances = np.empty(size if condensed else (space.n, others.n))
    cdef Blocks rows = blocks_of(crew, space)
    cdef Blocks targets = rows if others is space else blocks_of(crew, others)
    cdef Filling job = Filling(<void*>rows, <void*>targets, others.n, <double*>address(distances))
    if condensed:
        crew.run(condensed_shard, &job, space.n, others.n * rows.nanoseconds, 8)
    else:
        crew.run(square_shard, &job, space.n, others.n * rows.nanoseconds, 8)
    crew.count(size, 0, size)
    return distances


def pairwise_distances(
    points: Any, others: Any = None, metric: str = "euclidean", condensed: bool = False
) -> np.ndarray:
    """The distance from each point to each point, or to each of `others`. `condensed` has each pair once."""
    metrics.check_pairwise(metric, others is not None, condensed)
    cdef Space space = Space(points, metric)
    cdef Space targets = space if others is None else Space(others, metric, "others")
    inputs.check_columns("others", targets.d, space.d)
    return distance_matrix(Crew(<double>space.n * targets.n * space.d), space, targets, condensed)
