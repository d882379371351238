"""Merging by centres with no screen: a cluster measures its gap to every older one, a vector at a time."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from twinclust.fast.accel.linkage.centroid_index cimport (
    AGES, LINEUP_HEADER, ROWS, SIZES, Lineup, can_screen, centroid_scan_for, centroid_scan_kernels
)
from twinclust.fast.engine.graph.edges cimport Pair
from twinclust.fast.engine.graph.winner_tree cimport MergingByAge
from twinclust.fast.engine.runtime.cpu cimport MOST_LANES, round_up
from twinclust.fast.engine.runtime.tally cimport count_distances
from twinclust.fast.lance_williams cimport WARD, Centroids

cdef enum:
    MOST_LINED_UP = 4500  # rows × (columns + 2); in a larger table the screen repays its setting up
    MOST_UNWATCHED = 100_000  # values in a search; a longer one looks for Ctrl-C itself


cdef class LinedUp(MergingByAge):
    cdef Lineup lineup
    cdef const centroid_scan_kernels* kernels
    cdef int32_t* place_of
    cdef Py_ssize_t count, measured

    cdef int enrol(self) except -1:
        cdef Py_ssize_t d = self.clusters.space.d, stride = round_up(self.size, MOST_LANES) + 8, row, column
        cdef Py_ssize_t size = (LINEUP_HEADER + 2 * d) * stride, place
        cdef double* values = <double*>self.executor.arena.alloc(size * sizeof(double) + self.size * sizeof(int32_t))
        self.lineup = Lineup(values, stride, d, self.clusters.method == WARD)
        self.kernels, self.place_of = centroid_scan_for(self.executor.target), <int32_t*>(values + size)
        for place in range(stride):
            self.line(AGES)[place] = INFINITY
        for row in range(self.size):
            if self.clusters.sizes[row]:
                place = self.place_of[row] = self.count
                self.line(AGES)[place], self.line(ROWS)[place] = self.new_age(row), row
                self.line(SIZES)[place], self.count = self.clusters.sizes[row], place + 1
                for column in range(d):
                    self.line(LINEUP_HEADER + 2 * column)[place] = self.clusters.space.points.at(row, column)
        for place in range(self.count):
            row = <Py_ssize_t>self.line(ROWS)[place]
            self.entries[row] = self.first_pair(row, place)
            PyErr_CheckSignals()
        self.play_all()
        return 0

    cdef inline double* line(self, Py_ssize_t number) noexcept nogil:
        return self.lineup.values + number * self.lineup.stride

    cdef inline Pair first_pair(self, Py_ssize_t row, Py_ssize_t count) noexcept nogil:
        self.measured += count
        return self.kernels.nearest_centre(&self.lineup, self.place_of[row], count)

    cdef int renew(self, Py_ssize_t row) except -1 nogil:
        self.enter(row, self.first_pair(row, self.count))
        if self.count * self.lineup.columns > MOST_UNWATCHED:
            with gil:
                PyErr_CheckSignals()
        return 0

    cdef int merge(self, Py_ssize_t a, Py_ssize_t b) except -1 nogil:
        """The last cluster in the line takes the place of b."""
        self.clusters.merge(a, b)
        self.count -= 1
        cdef Py_ssize_t d = self.lineup.columns, place = self.place_of[b], number
        for number in range(LINEUP_HEADER + 2 * d):
            self.line(number)[place] = self.line(number)[self.count]
        self.place_of[<Py_ssize_t>self.line(ROWS)[place]], self.line(AGES)[self.count] = place, INFINITY
        place = self.place_of[a]
        self.line(AGES)[place], self.line(SIZES)[place] = self.new_age(a), self.clusters.sizes[a]
        cdef const double* offsets = (<Centroids>self.clusters).offsets + a * d
        for number in range(d):
            self.line(LINEUP_HEADER + 2 * number + 1)[place] = offsets[number]
        return self.renew(a)


cdef bint suits_lineup(Centroids clusters):
    if not can_screen(clusters.executor, clusters.space.points):
        return True
    return clusters.executor.settings.screen == "auto" and clusters.n * (clusters.space.d + 2) <= MOST_LINED_UP


cdef int merge_lined_up(Centroids clusters, Pair* merges, Py_ssize_t done) except -1:
    """Write the merges that follow the first `done`, which must have moved no centre."""
    cdef LinedUp merging = LinedUp(clusters)
    merging.enrol()
    merging.merge_all(merges, done)
    return count_distances((clusters.n - 1) * (clusters.n - 1), 0, merging.measured)
