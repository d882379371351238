"""Pruning: two bounds a row, after Hamerly (2010), that show when its nearest centre cannot have changed.

A row knows that its own centre is at most `upper` away and every other at least `lower`. When centres
move, the bounds loosen by the triangle inequality. Beyond Hamerly, a row counts only the moves of its
centre's neighbours, and holds the other centres off by their gap (cext/kmeans/hamerly.c).
"""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t

from twinclust.fast.accel.kmeans.kernels cimport Motion, Surroundings, hamerly_for
from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.metric.kernels cimport FLOOR, MARGIN, Nearest
from twinclust.fast.engine.metric.to_centres cimport own_distances, surroundings
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.cpu cimport MOST_LANES
from twinclust.fast.engine.runtime.executor cimport Executor

cdef enum:
    MOST_NEIGHBOURS = 32
    FEW_COLUMNS = 12  # in more, all gaps are much alike, and rule little out
    # Rows per centre at which the k² gaps cost a tenth of a pass over the rows, and a hundredth.
    ROWS_IN_FEW_COLUMNS = 60
    ROWS_IN_MANY_COLUMNS = 1000

cdef double FARTHEST = 1e30  # within float32


cdef inline float at_most(double square, double scale) noexcept:
    cdef double length = sqrt(square) * scale * (1 + MARGIN) + FLOOR
    return length if length < FARTHEST else INFINITY


cdef inline float at_least(double square, double scale) noexcept:
    return min(sqrt(square) * scale * (1 - MARGIN) - FLOOR, FARTHEST)


cdef class Bounds:
    def __init__(self, Executor executor, Table points, Py_ssize_t k, size_t labels, double scale):
        self.executor, self.kernels, self.scale = executor, hamerly_for(executor.target), scale
        cdef Py_ssize_t size = (points.n + MOST_LANES) * sizeof(float)
        self.nearest = Nearest(<int32_t*>labels, <float*>executor.arena.alloc(size), <float*>executor.arena.alloc(size))
        cdef double enough = ROWS_IN_FEW_COLUMNS if points.d <= FEW_COLUMNS else ROWS_IN_MANY_COLUMNS
        if points.n * (points.d + 5) >= enough * k * (points.d + 24):
            # About as many as share a face with a cluster: 8 in the plane, and more with each column.
            self.neighbours = min(2 * points.d * points.d, <Py_ssize_t>MOST_NEIGHBOURS)

    cdef int make_room(self, Py_ssize_t k) except -1:
        self.motions = <Motion*>self.executor.arena.alloc((k + MOST_LANES) * sizeof(Motion))
        self.drifts = <double*>self.executor.arena.alloc((k + MOST_LANES) * sizeof(double))
        self.numbers = <int32_t*>self.executor.arena.alloc(k * sizeof(int32_t))
        cdef Py_ssize_t centre
        for centre in range(k):
            self.numbers[centre] = centre
        return 0

    cdef int follow(self, Table centres) except -1:
        """Work out how the centres have moved since `previous`."""
        self.measure_drifts(centres)
        if self.neighbours and centres.n > 1:
            self.measure_gaps(centres)
        return 0

    cdef int measure_drifts(self, Table centres) except -1:
        """A centre that is new has come from infinitely far, and one that is gone has gone there."""
        cdef Table fewer = centres, more = self.previous
        if fewer.n > more.n:
            fewer, more = more, fewer
        self.k = more.n
        moves = own_distances(self.executor, fewer, <const double*>more.rows.data, self.numbers)
        cdef const double* squares = <double*>data_ptr(moves)
        cdef float drift, largest = 0, second = 0
        cdef Py_ssize_t centre
        for centre in range(self.k):
            drift = at_most(squares[centre], self.scale) if centre < fewer.n else INFINITY
            self.drifts[centre] = drift
            if centre < centres.n:
                largest, second = max(largest, drift), max(second, min(largest, drift))
        for centre in range(self.k):
            # Until the gaps are known, every other centre is a neighbour.
            drift = self.drifts[centre]
            self.motions[centre] = Motion(drift, second if drift == largest else largest, 0, INFINITY)
        self.largest_drift = largest
        return 0

    cdef int measure_gaps(self, Table centres) except -1:
        buffer = surroundings(self.executor, centres, self.neighbours, self.drifts)
        cdef const Surroundings* around = <Surroundings*>data_ptr(buffer)
        cdef Py_ssize_t centre
        for centre in range(centres.n):
            self.motions[centre].near_drift = around[centre].near_drift
            self.motions[centre].near_gap = at_least(around[centre].near_gap, self.scale)
            self.motions[centre].far_gap = at_least(around[centre].far_gap, self.scale)
        return 0

    cdef Py_ssize_t doubtful(self, Py_ssize_t start, Py_ssize_t stop, int32_t* rows) noexcept nogil:
        """Loosen these rows' bounds, and list the rows that must be looked at again."""
        return self.kernels.loosen(self.nearest, start, stop, self.motions, self.k, self.largest_drift, rows)
