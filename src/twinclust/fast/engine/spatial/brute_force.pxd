from libc.stdint cimport int32_t, int64_t, uint32_t

from twinclust.fast.engine.data.kernels cimport Rows
from twinclust.fast.engine.runtime.arena cimport PerThread
from twinclust.fast.engine.screen.kernels cimport Codes
from twinclust.fast.engine.spatial.index cimport Finder
from twinclust.fast.engine.spatial.queries cimport Question


cdef extern from "simd/vector.h" nogil:
    int lowest_bit(unsigned bits)

cdef extern from "screen/radius_filter.h" nogil:
    enum:
        SIEVE_ROWS, SIEVE_STEP

    ctypedef struct radius_filter_kernels:
        void load(const Codes*, const Rows*, const int32_t* members, float* tile, float* scratch) nogil
        void screen(const Codes*, const float* tile, const double* limits, const float* targets,
                    Py_ssize_t first, Py_ssize_t last, uint32_t* marks) nogil
        void compare(const double* distances, Py_ssize_t stride, const double* radii, Py_ssize_t count,
                     uint32_t* marks) nogil
        Py_ssize_t marked(const uint32_t* marks, Py_ssize_t count, uint32_t lanes, int32_t* places) nogil
        uint32_t other_sides(const int32_t* sides, int32_t side) nogil
        void measure(const Rows*, const int32_t* members, const Rows* others, const int32_t* partners,
                     Py_ssize_t count, double* out) nogil

    const radius_filter_kernels* radius_filter_for(int target)

cdef enum:
    CHUNK = 256  # the most targets sifted with one set of radii
    BATCH = 64  # pairs wait until there are this many to measure
    PAIR_ROOM = 112  # BATCH, one more target's pairs and a spare vector


# One thread's tile of rows, the chunk of targets from `first` that it is meeting, and the pairs in waiting.
cdef struct Desk:
    int32_t members[SIEVE_ROWS]
    int count
    uint32_t lanes  # a bit for each member that is still space
    double radii[SIEVE_ROWS]
    int32_t sides[SIEVE_ROWS]
    uint32_t marks[CHUNK]
    Py_ssize_t first, waiting
    int32_t rows[PAIR_ROOM]
    int32_t targets[PAIR_ROOM]
    int32_t places[PAIR_ROOM]  # lane·CHUNK + the target's place in the chunk
    double distances[PAIR_ROOM]
    int64_t sifted, measured
    double allowance
    int worker


cdef class Scan(Finder):
    cdef const radius_filter_kernels* kernels
    cdef double nanoseconds  # roughly, to sift one pair
    cdef Py_ssize_t target_bytes
    cdef bint is_exact
    cdef PerThread desks
    cdef Question question
    cdef int32_t* rows
    cdef const int32_t* targets
    cdef Py_ssize_t first, last

    # What sieves.pyx fills in.
    cdef int aim(self, const int32_t* targets, Py_ssize_t count) except -1
    cdef void load(self, Desk* desk) noexcept nogil
    cdef void sift(self, Desk* desk, Py_ssize_t first, Py_ssize_t last) noexcept nogil
    cdef void measure(self, Desk* desk) noexcept nogil

    cdef int scan(self, Question question, rows, targets) except -1
    cdef int take_stock(self) except -1
    cdef void scan_tile(self, Desk* desk, const int32_t* rows, int count) noexcept nogil
    cdef void review(self, Desk* desk) noexcept nogil
    cdef void follow_marks(self, Desk* desk, Py_ssize_t count) noexcept nogil
    cdef void settle(self, Desk* desk) noexcept nogil
    cdef bint is_weary(self, const Desk* desk) noexcept nogil
