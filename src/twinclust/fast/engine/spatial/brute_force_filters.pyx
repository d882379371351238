"""A scan's sieves: k-means' float32 and int8 sketches, or the distances themselves."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.metric.kernels cimport distance_of, loose_limit
from twinclust.fast.engine.metric.pairwise cimport Blocks, point_blocks, query_blocks
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.arena cimport PerThread, data_ptr, thread_local
from twinclust.fast.engine.runtime.cpu cimport MOST_LANES, round_up
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.screen.kernels cimport Codes, codes_size
from twinclust.fast.engine.screen.quantised_rows cimport Quantiser
from twinclust.fast.engine.spatial.brute_force cimport CHUNK, SIEVE_ROWS, Desk, Scan


cdef class Float32Scan(Scan):
    cdef Quantiser sketches
    cdef Codes stored  # of every point, sketched as a centre
    cdef const float* aimed
    cdef object chosen
    cdef PerThread tiles

    def __init__(self, Executor executor, Space space, double patience, bint is_int8=False):
        Scan.__init__(self, executor, space, patience)
        cdef Table points = space.points
        self.sketches = Quantiser(executor, points, is_int8)
        self.stored = self.sketches.codes
        self.tiles = executor.arena.per_thread(codes_size(&self.stored, SIEVE_ROWS) * sizeof(float))
        self.target_bytes = codes_size(&self.stored, SIEVE_ROWS) // SIEVE_ROWS * sizeof(float)
        self.nanoseconds = 0.05 + self.target_bytes / 300.0
        key = ("target sketches", is_int8, executor.target)
        if key not in points.derived:
            groups = room_for(&self.stored, points.n)
            self.sketches.encode_centres(&points.rows, aligned(groups))
            points.derived.setdefault(key, groups)
        self.stored.groups = aligned(points.derived[key])

    cdef int aim(self, const int32_t* targets, Py_ssize_t count) except -1:
        self.aimed = self.stored.groups
        if count == self.space.n:
            return 0
        self.chosen = room_for(&self.stored, count)
        self.aimed = aligned(self.chosen)
        cdef int32_t members[SIEVE_ROWS]
        cdef Py_ssize_t first, lane
        for first in range(0, count, SIEVE_ROWS):
            for lane in range(SIEVE_ROWS):
                members[lane] = targets[min(first + lane, count - 1)]
            self.kernels.load(
                &self.stored, NULL, members, <float*>self.aimed + codes_size(&self.stored, first), NULL
            )
        return 0

    cdef void load(self, Desk* desk) noexcept nogil:
        self.kernels.load(
            &self.sketches.codes, &self.space.queries.rows, desk.members,
            <float*>thread_local(self.tiles, desk.worker), <float*>thread_local(self.sketches.scratch, desk.worker),
        )

    cdef void sift(self, Desk* desk, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
        cdef const double* radii = desk.radii
        cdef double limits[SIEVE_ROWS]
        cdef int lane
        for lane in range(SIEVE_ROWS):
            limits[lane] = -INFINITY if radii[lane] < 0 else loose_limit(radii[lane], self.metric)
        self.kernels.screen(
            &self.stored, <float*>thread_local(self.tiles, desk.worker), limits, self.aimed, first, last, desk.marks
        )

    cdef void measure(self, Desk* desk) noexcept nogil:
        cdef Py_ssize_t pair
        self.kernels.measure(
            &self.space.queries.rows, desk.rows, &self.space.points.rows, desk.targets,
            desk.waiting, desk.distances,
        )
        for pair in range(desk.waiting):
            desk.distances[pair] = distance_of(desk.distances[pair], self.metric)


cdef class Int8Scan(Float32Scan):
    def __init__(self, Executor executor, Space space, double patience):
        Float32Scan.__init__(self, executor, space, patience, True)


cdef room_for(const Codes* sketch, Py_ssize_t count):
    return np.empty(codes_size(sketch, count) + MOST_LANES, np.float32)


cdef float* aligned(array) except NULL:
    return <float*>round_up(<Py_ssize_t>data_ptr(array), MOST_LANES * sizeof(float))


cdef class ExactScan(Scan):
    """For missing values and precomputed distances, which neither boxes nor sketches can bound."""

    cdef Blocks tiles, aimed  # every thread's members, one tile after another; the targets
    cdef int32_t* members
    cdef PerThread blocks

    def __init__(self, Executor executor, Space space, double patience):
        Scan.__init__(self, executor, space, patience)
        self.is_exact, self.target_bytes, self.nanoseconds = True, max(64, 8 * space.d), 1 + 0.05 * space.d
        self.blocks = executor.arena.per_thread(SIEVE_ROWS * CHUNK * sizeof(double))
        if not space.is_precomputed:
            self.members = <int32_t*>executor.arena.alloc(executor.threads * SIEVE_ROWS * sizeof(int32_t))
            self.tiles = query_blocks(executor, space, self.members, executor.threads * SIEVE_ROWS)

    cdef int aim(self, const int32_t* targets, Py_ssize_t count) except -1:
        if self.tiles is not None:  # an executor of their own, so that the last targets' memory is let go
            self.aimed = point_blocks(Executor(self.space.work), self.space, targets, count)
        return 0

    cdef void load(self, Desk* desk) noexcept nogil:
        cdef Py_ssize_t lane, first = desk.worker * SIEVE_ROWS
        if self.tiles is not None:
            for lane in range(SIEVE_ROWS):
                self.members[first + lane] = desk.members[lane]
            self.tiles.kernels.pack(
                &self.space.queries.rows, self.members, first, first + SIEVE_ROWS, self.tiles.panels
            )

    cdef void sift(self, Desk* desk, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
        cdef double* block = <double*>thread_local(self.blocks, desk.worker)
        cdef Py_ssize_t lane, place, top = desk.worker * SIEVE_ROWS
        if self.tiles is not None:
            self.tiles.fill(top, top + SIEVE_ROWS, self.aimed, first, last, block, CHUNK)
        else:
            for lane in range(SIEVE_ROWS):
                for place in range(last - first if desk.radii[lane] >= 0 else 0):
                    block[lane * CHUNK + place] = self.space.distance(
                        desk.members[lane], self.targets[first + place]
                    )
        self.kernels.compare(block, CHUNK, desk.radii, last - first, desk.marks)

    cdef void measure(self, Desk* desk) noexcept nogil:
        cdef const double* block = <double*>thread_local(self.blocks, desk.worker)
        cdef Py_ssize_t pair
        for pair in range(desk.waiting):
            desk.distances[pair] = block[desk.places[pair]]
