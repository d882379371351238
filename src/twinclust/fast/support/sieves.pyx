"""A scan's sieves: k-means' float32 and int8 sketches, or the distances themselves."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from twinclust.fast.metrics cimport PRECOMPUTED, Blocks, blocks_of
from twinclust.fast.queries cimport Queries
from twinclust.fast.support.crew cimport Crew, PerWorker, address, share
from twinclust.fast.support.finder cimport distance_of, loose_limit
from twinclust.fast.support.kernels cimport MOST_LANES, Sketch, round_up, sketch_size
from twinclust.fast.support.sketches cimport Sketches
from twinclust.fast.support.scan cimport CHUNK, SIEVE_ROWS, Desk, Scan
from twinclust.fast.support.table cimport Table


cdef class Float32Scan(Scan):
    cdef Sketches sketches
    cdef Sketch stored  # of every point, sketched as a centre
    cdef const float* aimed
    cdef object chosen
    cdef PerWorker tiles

    def __init__(self, Crew crew, Queries asking, double patience, bint is_int8=False):
        Scan.__init__(self, crew, asking, patience)
        cdef Table points = asking.space.points
        self.sketches = Sketches(crew, points, is_int8)
        self.stored = self.sketches.sketch
        self.tiles = crew.take_each(sketch_size(&self.stored, SIEVE_ROWS) * sizeof(float))
        self.target_bytes = sketch_size(&self.stored, SIEVE_ROWS) // SIEVE_ROWS * sizeof(float)
        self.nanoseconds = 0.05 + self.target_bytes / 300.0
        key = ("target sketches", is_int8, crew.target)
        if key not in points.derived:
            groups = room_for(&self.stored, points.n)
            self.sketches.sketch_centres(&points.rows, aligned(groups))
            points.derived.setdefault(key, groups)
        self.stored.groups = aligned(points.derived[key])

    cdef int aim(self, const int32_t* targets, Py_ssize_t count) except -1:
        self.aimed = self.stored.groups
        if count == self.asking.n:
            return 0
        self.chosen = room_for(&self.stored, count)
        self.aimed = aligned(self.chosen)
        cdef int32_t members[SIEVE_ROWS]
        cdef Py_ssize_t first, lane
        for first in range(0, count, SIEVE_ROWS):
            for lane in range(SIEVE_ROWS):
                members[lane] = targets[min(first + lane, count - 1)]
            self.kernels.load(
                &self.stored, NULL, members, <float*>self.aimed + sketch_size(&self.stored, first), NULL
            )
        return 0

    cdef void load(self, Desk* desk) noexcept nogil:
        self.kernels.load(
            &self.sketches.sketch, &self.asking.askers.points.rows, desk.members,
            <float*>share(self.tiles, desk.worker), <float*>share(self.sketches.scratch, desk.worker),
        )

    cdef void sift(self, Desk* desk, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
        cdef const double* radii = desk.radii
        cdef double limits[SIEVE_ROWS]
        cdef int lane
        for lane in range(SIEVE_ROWS):
            limits[lane] = -INFINITY if radii[lane] < 0 else loose_limit(radii[lane], self.is_cosine)
        self.kernels.screen(
            &self.stored, <float*>share(self.tiles, desk.worker), limits, self.aimed, first, last, desk.marks
        )

    cdef void measure(self, Desk* desk) noexcept nogil:
        cdef Py_ssize_t pair
        self.kernels.measure(
            &self.asking.askers.points.rows, desk.rows, &self.asking.space.points.rows, desk.targets,
            desk.waiting, desk.distances,
        )
        for pair in range(desk.waiting):
            desk.distances[pair] = distance_of(desk.distances[pair], self.is_cosine)


cdef class Int8Scan(Float32Scan):
    def __init__(self, Crew crew, Queries asking, double patience):
        Float32Scan.__init__(self, crew, asking, patience, True)


cdef room_for(const Sketch* sketch, Py_ssize_t count):
    return np.empty(sketch_size(sketch, count) + MOST_LANES, np.float32)


cdef float* aligned(array) except NULL:
    return <float*>round_up(<Py_ssize_t>address(array), MOST_LANES * sizeof(float))


cdef class ExactScan(Scan):
    """For missing values and precomputed distances, which neither boxes nor sketches can bound."""

    cdef Blocks tiles, aimed  # every thread's members, one tile after another; the targets
    cdef int32_t* members
    cdef PerWorker blocks

    def __init__(self, Crew crew, Queries asking, double patience):
        Scan.__init__(self, crew, asking, patience)
        self.is_exact, self.target_bytes, self.nanoseconds = True, max(64, 8 * asking.d), 1 + 0.05 * asking.d
        self.blocks = crew.take_each(SIEVE_ROWS * CHUNK * sizeof(double))
        if asking.space is not None and asking.space.kind != PRECOMPUTED:
            self.members = <int32_t*>crew.take(crew.threads * SIEVE_ROWS * sizeof(int32_t))
            self.tiles = blocks_of(crew, asking.askers, self.members, crew.threads * SIEVE_ROWS)

    cdef int aim(self, const int32_t* targets, Py_ssize_t count) except -1:
        if self.tiles is not None:  # a crew of their own, so that the last targets' memory is let go
            self.aimed = blocks_of(Crew(self.asking.work), self.asking.space, targets, count)
        return 0

    cdef void load(self, Desk* desk) noexcept nogil:
        cdef Py_ssize_t lane, first = desk.worker * SIEVE_ROWS
        if self.tiles is not None:
            for lane in range(SIEVE_ROWS):
                self.members[first + lane] = desk.members[lane]
            self.tiles.kernels.pack(
                &self.asking.askers.points.rows, self.members, first, first + SIEVE_ROWS, self.tiles.panels
            )

    cdef void sift(self, Desk* desk, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
        cdef double* block = <double*>share(self.blocks, desk.worker)
        cdef Py_ssize_t lane, place, top = desk.worker * SIEVE_ROWS
        if self.tiles is not None:
            self.tiles.fill(top, top + SIEVE_ROWS, self.aimed, first, last, block, CHUNK)
        else:
            for lane in range(SIEVE_ROWS):
                for place in range(last - first if desk.radii[lane] >= 0 else 0):
                    block[lane * CHUNK + place] = self.asking.distance(
                        desk.members[lane], self.targets[first + place]
                    )
        self.kernels.compare(block, CHUNK, desk.radii, last - first, desk.marks)

    cdef void measure(self, Desk* desk) noexcept nogil:
        cdef const double* block = <double*>share(self.blocks, desk.worker)
        cdef Py_ssize_t pair
        for pair in range(desk.waiting):
            desk.distances[pair] = block[desk.places[pair]]
