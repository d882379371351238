"""How brute force finds its candidates: from exact distances, or from a float32, int8 or byte screen."""

import numpy as np

from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, uint8_t, uint64_t

from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.metric.kernels cimport distance_of, loose_limit
from twinclust.fast.engine.metric.pairwise cimport Blocks, point_blocks, query_blocks
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.arena cimport PerThread, data_ptr, thread_local
from twinclust.fast.engine.runtime.cpu cimport MOST_LANES, round_up
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.screen.kernels cimport Codes, codes_size
from twinclust.fast.engine.screen.quantised_rows cimport Quantiser

cdef enum:
    MOST_KEPT_POINTS = 4096  # whose bounds for one tile stay in the second-level cache
    POINTS_PER_NEIGHBOUR = 500  # with more, keeping the bounds costs more than the cap saves
    GRID_SAMPLE = 256  # rows that place the grid of bytes: more would cost more than a better grid saves


cdef Prefilter prefilter_for(Executor executor, Space space, str screen, Py_ssize_t k=0):
    """Give k if only each query's k nearest points matter, itself included."""
    cdef Prefilter prefilter
    if screen == "off":
        prefilter = Exact(executor, space)
    elif screen == "bytes":
        prefilter = ByteScreen(executor, space)
    elif k <= MOST_CAPPED_K and space.n <= min(<Py_ssize_t>MOST_KEPT_POINTS, POINTS_PER_NEIGHBOUR * k):
        prefilter = CappedScreen(executor, space, screen, k)
    else:
        prefilter = Screen(executor, space, screen)
    prefilter.space, prefilter.kernels = space, radius_filter_for(executor.target)
    return prefilter


cdef class Prefilter:
    cdef int load_points(self, const int32_t* points, Py_ssize_t count) except -1:
        """Get ready for a scan of these points."""

    cdef void load_queries(self, Tile* tile) noexcept nogil:
        """Get ready for the tile's queries."""

    cdef void mark(self, Tile* tile, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
        """In the masks of points first..last, set at least the queries that have them within their radius."""

    cdef void measure(self, Tile* tile) noexcept nogil:
        """Fill in the reference's distances for the waiting candidates, unless `tile.exact` had them."""


cdef class Exact(Prefilter):
    """Works out or looks up every distance, so it serves any metric."""

    cdef const int32_t* points
    cdef int32_t* queries  # every thread's tile, one after another
    cdef Blocks packed_points, packed_queries
    cdef PerThread distances

    def __init__(self, Executor executor, Space space):
        self.point_bytes, self.nanoseconds = max(64, 8 * space.d), 1 + 0.05 * space.d
        self.strip = STRIP // 4  # so that its distances stay in the first-level cache
        self.distances = executor.arena.per_thread(self.strip * TILE_QUERIES * sizeof(double))
        self.queries = <int32_t*>executor.arena.alloc(executor.threads * TILE_QUERIES * sizeof(int32_t))
        self.packed_queries = query_blocks(executor, space, self.queries, executor.threads * TILE_QUERIES)

    cdef int load_points(self, const int32_t* points, Py_ssize_t count) except -1:
        # With an executor of their own, so that the memory of the last scan's points is let go.
        self.points = points
        self.packed_points = point_blocks(Executor(self.space.work), self.space, points, count)
        return 0

    cdef void load_queries(self, Tile* tile) noexcept nogil:
        cdef Py_ssize_t lane, top = tile.worker * TILE_QUERIES
        for lane in range(TILE_QUERIES):
            self.queries[top + lane] = tile.queries[lane]
        self.packed_queries.pack(top, top + TILE_QUERIES)

    cdef void mark(self, Tile* tile, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
        cdef double* out = <double*>thread_local(self.distances, tile.worker)
        cdef Py_ssize_t i, j, top = tile.worker * TILE_QUERIES, bottom = top + TILE_QUERIES
        if self.space.is_precomputed:
            for i in range(tile.count):
                if tile.radii[i] >= 0:
                    for j in range(last - first):
                        out[j * TILE_QUERIES + i] = self.space.distance(
                            tile.queries[i], self.points[first + j]
                        )
        else:  # a metric is symmetric, and this way round a point's mask is a few vector comparisons
            self.packed_points.fill(first, last, self.packed_queries, top, bottom, out, TILE_QUERIES)
        tile.exact = out
        self.kernels.compare(out, tile.radii, last - first, tile.masks)


cdef class Screen(Prefilter):
    """Rules pairs out by the lower bound of cext/screen/error_bound.h, and measures the rest exactly."""

    cdef Quantiser quantiser
    cdef Codes stored  # every point, encoded as a centre and kept with the table
    cdef object selection  # the codes of the points in this scan, unless those are all
    cdef const float* points
    cdef PerThread tiles

    def __init__(self, Executor executor, Space space, str screen):
        self.quantiser = Quantiser(executor, space.points, screen == "int8")
        self.stored = self.quantiser.codes
        self.point_bytes = codes_size(&self.stored, TILE_QUERIES) // TILE_QUERIES * sizeof(float)
        self.strip, self.nanoseconds = STRIP, 0.05 + self.point_bytes / 300.0
        self.tiles = executor.arena.per_thread(TILE_QUERIES * self.point_bytes)
        key = ("point codes", screen, executor.target)
        if key not in space.points.derived:
            codes = self.room_for(space.n)
            self.quantiser.encode_centres(&space.points.rows, aligned(codes))
            space.points.derived.setdefault(key, codes)  # another thread's may be in use by now
        self.stored.groups = aligned(space.points.derived[key])

    cdef room_for(self, Py_ssize_t count):
        return np.empty(codes_size(&self.stored, count) + MOST_LANES, np.float32)

    cdef int load_points(self, const int32_t* points, Py_ssize_t count) except -1:
        self.points = self.stored.groups
        if count == self.space.n:
            return 0
        self.selection = self.room_for(count)
        cdef float* codes = aligned(self.selection)
        cdef int32_t rows[TILE_QUERIES]
        cdef Py_ssize_t first, lane
        for first in range(0, count, TILE_QUERIES):
            for lane in range(TILE_QUERIES):
                rows[lane] = points[min(first + lane, count - 1)]
            self.kernels.load(&self.stored, NULL, rows, codes + codes_size(&self.stored, first), NULL)
        self.points = codes
        return 0

    cdef void load_queries(self, Tile* tile) noexcept nogil:
        cdef float* codes = <float*>thread_local(self.tiles, tile.worker)
        cdef float* scratch = <float*>thread_local(self.quantiser.scratch, tile.worker)
        self.kernels.load(&self.quantiser.codes, &self.space.queries.rows, tile.queries, codes, scratch)

    cdef void mark(self, Tile* tile, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
        cdef const float* codes = <float*>thread_local(self.tiles, tile.worker)
        cdef double limits[TILE_QUERIES]
        self.set_limits(tile, limits)
        self.kernels.screen(&self.stored, codes, limits, self.points, first, last, tile.masks)

    cdef void set_limits(self, const Tile* tile, double* limits) noexcept nogil:
        cdef int i
        for i in range(TILE_QUERIES):
            limits[i] = -INFINITY if tile.radii[i] < 0 else loose_limit(tile.radii[i], self.space.formula)

    cdef void measure(self, Tile* tile) noexcept nogil:
        cdef Py_ssize_t pair
        self.kernels.measure(
            &self.space.queries.rows, tile.i, &self.space.points.rows, tile.j, tile.waiting, tile.distances
        )
        for pair in range(tile.waiting):
            tile.distances[pair] = distance_of(tile.distances[pair], self.space.formula)


cdef class CappedScreen(Screen):
    """For the k nearest of few points. Most that a scan measures are displaced later, so this bounds all the
    points first, and caps each radius at an upper bound on the k-th distance."""

    cdef PerThread kept

    def __init__(self, Executor executor, Space space, str screen, Py_ssize_t k):
        super().__init__(executor, space, screen)
        self.k, self.point_bytes = k, 1  # so that all the points are one block
        self.kept = executor.arena.per_thread((1 + space.n + POINT_STEP) * TILE_QUERIES * sizeof(float))

    cdef void load_queries(self, Tile* tile) noexcept nogil:
        Screen.load_queries(self, tile)
        cdef const float* codes = <float*>thread_local(self.tiles, tile.worker)
        cdef KeptBounds* kept = <KeptBounds*>thread_local(self.kept, tile.worker)
        self.kernels.bound_all(&self.stored, codes, self.stored.groups, self.space.n, self.k, kept)

    cdef void mark(self, Tile* tile, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
        cdef const KeptBounds* kept = <KeptBounds*>thread_local(self.kept, tile.worker)
        cdef double limits[TILE_QUERIES]
        self.set_limits(tile, limits)
        self.kernels.screen_kept(&self.stored, kept, limits, first, last, tile.masks)


cdef class ByteScreen(Prefilter):
    """Rules pairs out by the Manhattan distance between rows that are clipped and rounded to a grid of bytes.

    Clipping brings no two rows further apart. So, by the triangle inequality, the true distance is at least
    the distance on the grid, less how far rounding moved each of the two rows.
    """

    cdef double scale  # steps of the grid in one unit
    cdef tuple arrays  # which `points` and `queries` point into
    cdef ByteRows points, queries
    cdef const int32_t* listed
    cdef PerThread tiles

    def __init__(self, Executor executor, Space space):
        if "bytes" not in space.points.derived:
            low, scale = byte_grid(space.points)
            space.points.derived.setdefault("bytes", (low, scale, on_grid(space.points, low, scale)))
        low, self.scale, points = space.points.derived["bytes"]
        queries = on_grid(space.queries, low, self.scale) if space.has_queries else points
        self.arrays, self.points, self.queries = (points, queries), byte_rows(points), byte_rows(queries)
        self.point_bytes, self.strip, self.nanoseconds = 8 * self.points.width, STRIP, 0.05 + 0.003 * space.d
        self.tiles = executor.arena.per_thread(TILE_QUERIES * self.point_bytes)

    cdef int load_points(self, const int32_t* points, Py_ssize_t count) except -1:
        self.listed = points
        return 0

    cdef void load_queries(self, Tile* tile) noexcept nogil:
        cdef uint64_t* words = <uint64_t*>thread_local(self.tiles, tile.worker)
        cdef Py_ssize_t width = self.queries.width, i, word
        for i in range(TILE_QUERIES):
            for word in range(width):
                words[word * TILE_QUERIES + i] = self.queries.words[tile.queries[i] * width + word]

    cdef void mark(self, Tile* tile, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
        cdef const uint64_t* words = <uint64_t*>thread_local(self.tiles, tile.worker)
        cdef double limits[TILE_QUERIES]
        cdef int i
        for i in range(TILE_QUERIES):
            # Rounding, here and in the reference, comes to less than d·2⁻⁵⁰ of the radius and d²·2⁻⁴⁴ steps.
            limits[i] = tile.radii[i] * self.scale * (1 + 1e-6) + self.queries.errors[tile.queries[i]] + 1e-3
        self.kernels.screen_bytes(&self.points, self.listed + first, last - first, words, limits, tile.masks)

    cdef void measure(self, Tile* tile) noexcept nogil:
        cdef Py_ssize_t pair
        for pair in range(tile.waiting):
            tile.distances[pair] = self.space.distance(tile.i[pair], tile.j[pair])


cdef tuple byte_grid(Table points):
    """Where the grid starts in each column, and its scale. The sample's farthest values are left off it."""
    sample = np.sort(points.array[:: 1 + points.n // GRID_SAMPLE].astype(float), axis=0)
    trimmed = len(sample) // 100
    low, high = sample[trimmed], sample[len(sample) - 1 - trimmed]
    width = max((high - low).max(), 1e-100)
    return (low + high - width) / 2, 255 / width


cdef tuple on_grid(Table rows, const double[::1] low, double scale):
    """Each row's bytes, padded to whole words, and how far rounding moved it."""
    cdef uint8_t[:, ::1] codes = np.zeros((rows.n, round_up(rows.d, 8)), np.uint8)
    cdef double[::1] errors = np.empty(rows.n)
    cdef Py_ssize_t row, column
    cdef double steps, error
    cdef int code
    for row in range(rows.n):
        error = 0
        for column in range(rows.d):
            steps = min(max((rows.at(row, column) - low[column]) * scale, 0.0), 255.0)
            codes[row, column] = code = <int>(steps + 0.5)
            error += fabs(steps - code)
        errors[row] = error
    return codes.base, errors.base


cdef ByteRows byte_rows(tuple arrays) except *:
    codes, errors = arrays
    return ByteRows(<uint64_t*>data_ptr(codes), <double*>data_ptr(errors), codes.shape[1] // 8)


cdef float* aligned(array) except NULL:
    return <float*>round_up(<Py_ssize_t>data_ptr(array), MOST_LANES * sizeof(float))
