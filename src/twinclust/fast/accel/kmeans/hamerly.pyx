"""Pruning: two bounds a row, after Hamerly (2010), that show when its nearest centre cannot have changed.

A row knows that its own centre is at most `upper` away and every other at least `lower`. When centres drift,
the bounds loosen by the triangle inequality. Beyond Hamerly, a row counts only the drift of its centre's
neighbours, and holds the other centres off by their distance from its own (docs/internals/kmeans.md).
"""

import numpy as np

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t

from twinclust.fast.accel.kmeans.search cimport CentreSearch
from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.data.kernels cimport Rows
from twinclust.fast.engine.metric.kernels cimport FLOOR, MARGIN, Nearest, to_centres_for
from twinclust.fast.engine.metric.to_centres cimport by_column, labelled_distances
from twinclust.fast.engine.runtime.arena cimport PerThread, data_ptr, thread_local
from twinclust.fast.engine.runtime.cpu cimport MOST_LANES, round_up
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.screen.quantised_rows cimport origin_and_scale


cdef extern from "kmeans/hamerly.h" nogil:
    ctypedef struct CentreBounds:
        float drift, neighbour_drift, to_nearest, to_others

    ctypedef struct Neighbours:
        double to_nearest, to_others, drift
        Py_ssize_t nearest

    ctypedef struct hamerly_kernels:
        Neighbours neighbours(const double* distances, const double* drifts, Py_ssize_t count,
                              Py_ssize_t wanted) nogil
        Py_ssize_t loosen(Nearest, Py_ssize_t start, Py_ssize_t stop, const CentreBounds*, Py_ssize_t k,
                          float largest_drift, int32_t* list) nogil

    const hamerly_kernels* hamerly_for(int target)

cdef enum:
    MOST_NEIGHBOURS = 32
    FEW_COLUMNS = 12  # in more, all distances between centres are much alike, and rule little out
    # Rows per centre at which those k² distances cost a tenth of a pass over the rows, and a hundredth.
    ROWS_IN_FEW_COLUMNS = 60
    ROWS_IN_MANY_COLUMNS = 1000
    BAND = 4  # rows of the k² distances held at a time

cdef double FARTHEST = 1e30  # within float32


cdef inline float rounded_up(double square, double scale) noexcept:
    cdef double length = sqrt(square) * scale * (1 + MARGIN) + FLOOR
    return length if length < FARTHEST else INFINITY


cdef inline float rounded_down(double square, double scale) noexcept:
    return min(sqrt(square) * scale * (1 - MARGIN) - FLOOR, FARTHEST)


cdef class HamerlySearch(CentreSearch):
    cdef Py_ssize_t k  # the centres now or before, whichever are more; 0 in the first pass
    cdef CentreBounds* bounds
    cdef double* drifts
    cdef int32_t[::1] numbers  # 0, 1, 2...
    cdef float largest_drift

    def __init__(self, Executor executor, Table points, routes, sums):
        CentreSearch.__init__(self, executor, points, routes, sums)
        self.scale = origin_and_scale(points)[1]
        self.nearest.upper = <float*>executor.arena.alloc((points.n + MOST_LANES) * sizeof(float))
        self.nearest.lower = <float*>executor.arena.alloc((points.n + MOST_LANES) * sizeof(float))

    cdef int make_room(self, Py_ssize_t k) except -1:
        self.bounds = <CentreBounds*>self.executor.arena.alloc((k + MOST_LANES) * sizeof(CentreBounds))
        self.drifts = <double*>self.executor.arena.alloc((k + MOST_LANES) * sizeof(double))
        self.numbers = np.arange(k, dtype=np.int32)
        return CentreSearch.make_room(self, k)

    cpdef Py_ssize_t assign(self, Table centres) except -1:
        if self.centres is not None:
            if centres.n > self.room:
                self.make_room(max(centres.n, 2 * self.room))
            self.measure_drifts(self.centres, centres)
            self.find_neighbours(centres)
        return CentreSearch.assign(self, centres)

    def forget(self, Py_ssize_t row) -> None:
        self.nearest.upper[row], self.nearest.lower[row] = INFINITY, 0

    cdef Py_ssize_t list_rows(self, Py_ssize_t start, Py_ssize_t stop, int32_t* rows) noexcept nogil:
        """Loosen these rows' bounds, and list only the rows whose bounds now overlap."""
        if not self.k:
            return CentreSearch.list_rows(self, start, stop, rows)
        return hamerly_for(self.executor.target).loosen(
            self.nearest, start, stop, self.bounds, self.k, self.largest_drift, rows
        )

    cdef measure_drifts(self, Table old_centres, Table centres):
        """A centre that is new has come from infinitely far, and one that is gone has gone there."""
        cdef Table fewer = centres, more = old_centres
        if fewer.n > more.n:
            fewer, more = more, fewer
        moves = labelled_distances(self.executor, fewer, more, &self.numbers[0])
        cdef const double* squares = <double*>data_ptr(moves)
        cdef float drift, largest = 0, second = 0
        cdef Py_ssize_t centre
        for centre in range(more.n):
            drift = rounded_up(squares[centre], self.scale) if centre < fewer.n else INFINITY
            self.drifts[centre] = drift
            if centre < centres.n:
                largest, second = max(largest, drift), max(second, min(largest, drift))
        for centre in range(more.n):
            # Until `find_neighbours` knows better, every other centre is a neighbour.
            drift = self.drifts[centre]
            self.bounds[centre] = CentreBounds(drift, second if drift == largest else largest, 0, INFINITY)
        self.k, self.largest_drift = more.n, largest

    cdef find_neighbours(self, Table centres):
        cdef Py_ssize_t centre, d = centres.d
        cdef double enough = ROWS_IN_FEW_COLUMNS if d <= FEW_COLUMNS else ROWS_IN_MANY_COLUMNS
        if centres.n == 1 or self.points.n * (d + 5) < enough * centres.n * (d + 24):
            return
        # About as many as share a face with a cluster: 8 in the plane, and more with each column.
        buffer = neighbours_of(self.executor, centres, min(2 * d * d, <Py_ssize_t>MOST_NEIGHBOURS), self.drifts)
        cdef const Neighbours* found = <Neighbours*>data_ptr(buffer)
        for centre in range(centres.n):
            self.bounds[centre].neighbour_drift = found[centre].drift
            self.bounds[centre].to_nearest = rounded_down(found[centre].to_nearest, self.scale)
            self.bounds[centre].to_others = rounded_down(found[centre].to_others, self.scale)


cdef struct NeighbourTask:
    const Rows* centres
    const double* columns  # the same centres, `count` to a column
    const double* drifts
    Py_ssize_t count, wanted, target
    PerThread bands
    Neighbours* found


cdef void neighbours_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef NeighbourTask* task = <NeighbourTask*>context
    cdef double* band = <double*>thread_local(task.bands, worker)
    cdef double* distances
    cdef Py_ssize_t centre
    for centre in range(start, stop):
        if centre % BAND == 0:
            to_centres_for(task.target).to_all(
                task.centres, centre, min(centre + BAND, stop), task.columns, task.count, task.count, band
            )
        distances = band + centre % BAND * task.count
        distances[centre] = INFINITY
        task.found[centre] = hamerly_for(task.target).neighbours(distances, task.drifts, task.count, task.wanted)


cdef neighbours_of(Executor executor, Table centres, Py_ssize_t wanted, const double* drifts):
    """A buffer of each centre's `Neighbours`. `drifts` has MOST_LANES spare places."""
    cdef Py_ssize_t count = round_up(centres.n, MOST_LANES)
    found, columns = bytearray(centres.n * sizeof(Neighbours)), by_column(centres)
    bands = np.empty(executor.threads * BAND * count)
    cdef NeighbourTask task = NeighbourTask(
        &centres.rows, <double*>data_ptr(columns), drifts, count, wanted, executor.target,
        PerThread(<char*>data_ptr(bands), BAND * count * sizeof(double)), <Neighbours*>data_ptr(found),
    )
    executor.parallel_for(neighbours_shard, &task, centres.n, 20 + count * (0.3 + 0.05 * centres.d), BAND)
    return found


def nearest_other_centres(Table centres not None) -> tuple[list[int], list[float]]:
    """Each centre's nearest other, and the squared distance to it. A lone centre is its own, at ∞."""
    buffer = neighbours_of(Executor(<double>centres.n * centres.n * centres.d), centres, 0, NULL)
    cdef const Neighbours* found = <Neighbours*>data_ptr(buffer)
    return [found[j].nearest for j in range(centres.n)], [found[j].to_nearest for j in range(centres.n)]
