from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from twinclust.fast.engine.data.kernels cimport Rows
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.screen.kernels cimport Codes


cdef extern from "screen/radius_filter.h" nogil:
    enum:
        TILE_QUERIES, POINT_STEP, MOST_CAPPED_K

    ctypedef struct KeptBounds:
        pass

    ctypedef struct ByteRows:
        const uint64_t* words
        const double* errors
        Py_ssize_t width

    ctypedef struct radius_filter_kernels:
        void load(const Codes*, const Rows*, const int32_t* list, float* tile, float* scratch) nogil
        void screen(const Codes*, const float* tile, const double* limits, const float* points,
                    Py_ssize_t first, Py_ssize_t last, uint32_t* masks) nogil
        void bound_all(const Codes*, const float* tile, const float* points, Py_ssize_t count, Py_ssize_t k,
                       KeptBounds*) nogil
        void screen_kept(const Codes*, const KeptBounds*, const double* limits, Py_ssize_t first,
                         Py_ssize_t last, uint32_t* masks) nogil
        void screen_bytes(const ByteRows*, const int32_t* list, Py_ssize_t count, const uint64_t* tile,
                          const double* limits, uint32_t* masks) nogil
        void compare(const double* distances, const double* radii, Py_ssize_t count, uint32_t* masks) nogil
        Py_ssize_t list_candidates(const uint32_t* masks, Py_ssize_t count, uint32_t active, int32_t*) nogil
        uint32_t other_keys(const int32_t* keys, int32_t key) nogil
        void measure(const Rows*, const int32_t* i, const Rows*, const int32_t* j, Py_ssize_t, double*) nogil

    const radius_filter_kernels* radius_filter_for(int target)

cdef enum:
    STRIP = 256  # the most points filtered with one set of radii
    BATCH = 64  # candidates wait until there are this many to measure
    BATCH_ROOM = 112  # BATCH, one more point's candidates and a spare vector


cdef struct Tile:  # one thread's queries, and their candidates that wait to be measured
    int worker, count
    int32_t queries[TILE_QUERIES]
    double radii[TILE_QUERIES]
    int32_t keys[TILE_QUERIES]
    uint32_t active  # a bit for each query that is still searching
    uint32_t masks[STRIP]
    const double* exact  # the strip's distances, if the prefilter has them
    Py_ssize_t waiting
    int32_t i[BATCH_ROOM]
    int32_t j[BATCH_ROOM]
    double distances[BATCH_ROOM]
    int64_t filtered, measured, searched  # pairs, pairs and queries, in this block


cdef class Prefilter:
    cdef Space space
    cdef const radius_filter_kernels* kernels
    cdef Py_ssize_t point_bytes  # that it reads for one point
    cdef Py_ssize_t strip  # the most points that it takes at a time
    cdef double nanoseconds  # roughly, for one pair
    cdef Py_ssize_t k  # unless 0, it also rules out points that are proved not to be among the k nearest

    cdef int load_points(self, const int32_t* points, Py_ssize_t count) except -1
    cdef void load_queries(self, Tile* tile) noexcept nogil
    cdef void mark(self, Tile* tile, Py_ssize_t first, Py_ssize_t last) noexcept nogil
    cdef void measure(self, Tile* tile) noexcept nogil


cdef Prefilter prefilter_for(Executor executor, Space space, str screen, Py_ssize_t k=*)
