"""Pruning: two bounds a row, after Hamerly (2010), that show when its nearest centre cannot have changed.

A row knows that its own centre is at most `upper` away and every other at least `lower`. When centres drift,
the bounds loosen by the triangle inequality. While `upper` stays below `lower`, the row is skipped.
Both are float32, so lengths are multiplied by `scale`, which brings the data into that type's range.
"""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t

from twinclust.fast.accel.kmeans.search cimport CentreSearch
from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.metric.kernels cimport FLOOR, MARGIN, Nearest, to_centres_for
from twinclust.fast.engine.metric.to_centres cimport labelled_distances
from twinclust.fast.engine.runtime.arena cimport data_ptr, thread_local
from twinclust.fast.engine.runtime.cpu cimport MOST_LANES
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.screen.quantised_rows cimport origin_and_scale


cdef extern from "kmeans/hamerly.h" nogil:
    ctypedef struct CentreBounds:
        float drift, to_nearest

    ctypedef struct hamerly_kernels:
        Py_ssize_t loosen(Nearest, Py_ssize_t start, Py_ssize_t stop, const CentreBounds*, Py_ssize_t k,
                          float largest, float second, int32_t* list) nogil

    const hamerly_kernels* hamerly_for(int target)

cdef enum:
    FEW_COLUMNS = 12  # in more, all distances between centres are much alike, and rule little out
    # Rows per centre at which those k² distances cost a tenth of a pass over the rows, and a hundredth.
    ROWS_IN_FEW_COLUMNS = 60
    ROWS_IN_MANY_COLUMNS = 1000

cdef double FARTHEST = 1e30  # within float32


cdef void centres_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    (<HamerlySearch>context).find_nearest_others(start, stop, worker)


cdef class HamerlySearch(CentreSearch):
    cdef CentreBounds* bounds  # for each centre, now or before the last move
    cdef Py_ssize_t bound_count  # 0 in the first pass
    cdef float largest_drift, second_drift
    cdef int32_t* centre_numbers  # 0, 1, 2...: the kernels take lists of rows, and here the centres are rows
    cdef Nearest among_centres  # what `find_nearest_others` finds

    def __init__(self, Executor executor, Table points, routes, sums):
        CentreSearch.__init__(self, executor, points, routes, sums)
        self.scale = origin_and_scale(points)[1]
        self.nearest.upper = <float*>executor.arena.alloc((points.n + MOST_LANES) * sizeof(float))
        self.nearest.lower = <float*>executor.arena.alloc((points.n + MOST_LANES) * sizeof(float))

    cdef int make_room(self, Py_ssize_t k) except -1:
        self.bounds = <CentreBounds*>self.executor.arena.alloc((k + MOST_LANES) * sizeof(CentreBounds))
        self.centre_numbers = <int32_t*>self.executor.arena.alloc(2 * k * sizeof(int32_t))
        cdef float* lengths = <float*>self.executor.arena.alloc(2 * k * sizeof(float))
        self.among_centres = Nearest(self.centre_numbers + k, lengths, lengths + k)
        for centre in range(k):
            self.centre_numbers[centre] = centre
        return CentreSearch.make_room(self, k)

    cpdef Py_ssize_t assign(self, Table centres) except -1:
        cdef Table old_centres = self.centres
        cdef Py_ssize_t k = centres.n, d = centres.d
        cdef double enough = ROWS_IN_FEW_COLUMNS if d <= FEW_COLUMNS else ROWS_IN_MANY_COLUMNS
        if old_centres is not None:
            self.set_centres(centres)
            self.measure_drifts(old_centres, centres)
            if self.points.n * (d + 5) >= enough * k * (d + 24):  # each count times its cost for a pair
                self.executor.parallel_for(centres_shard, <void*>self, k, 20 + k * (0.3 + 0.05 * d))
        return CentreSearch.assign(self, centres)

    def forget(self, Py_ssize_t row) -> None:
        self.nearest.upper[row], self.nearest.lower[row] = INFINITY, 0

    cdef Py_ssize_t list_rows(self, Py_ssize_t start, Py_ssize_t stop, int32_t* rows) noexcept nogil:
        """Loosen these rows' bounds, and list only the rows whose bounds now overlap."""
        if not self.bound_count:
            return CentreSearch.list_rows(self, start, stop, rows)
        return hamerly_for(self.executor.target).loosen(
            self.nearest, start, stop, self.bounds, self.bound_count,
            self.largest_drift, self.second_drift, rows,
        )

    cdef measure_drifts(self, Table old_centres, Table centres):
        """A centre that is new has come from infinitely far, and one that is gone has gone there."""
        cdef Table fewer = centres, more = old_centres
        if fewer.n > more.n:
            fewer, more = more, fewer
        moves = labelled_distances(self.executor, fewer, more, self.centre_numbers)
        cdef const double* squares = <double*>data_ptr(moves)
        cdef double length
        cdef float drift, largest = 0, second = 0
        cdef Py_ssize_t centre
        for centre in range(more.n):
            length = sqrt(squares[centre]) * self.scale if centre < fewer.n else INFINITY
            drift = length * (1 + MARGIN) + FLOOR if length < FARTHEST else INFINITY
            self.bounds[centre] = CentreBounds(drift, 0)
            if centre < centres.n:
                largest, second = max(largest, drift), max(second, min(largest, drift))
        self.bound_count, self.largest_drift, self.second_drift = more.n, largest, second

    cdef void find_nearest_others(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
        """Taken as a row, a centre is nearest to itself, so its `lower` bounds the distance to the rest."""
        cdef Py_ssize_t centre
        to_centres_for(self.executor.target).nearest(
            &self.centres.rows, self.centre_numbers + start, stop - start,
            <const double*>self.centres.rows.data, self.centres.n,
            self.scale, self.among_centres, <double*>thread_local(self.scratch, worker),
        )
        for centre in range(start, stop):
            self.bounds[centre].to_nearest = self.among_centres.lower[centre]
