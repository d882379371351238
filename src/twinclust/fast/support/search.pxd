from libc.stdint cimport int32_t, int64_t

from twinclust.fast.support.bounds cimport Bounds
from twinclust.fast.support.crew cimport Crew, PerWorker
from twinclust.fast.support.kernels cimport Nearest, Sketch, exact_kernels, screen_kernels
from twinclust.fast.support.sketches cimport Sketches
from twinclust.fast.support.sums cimport Sums
from twinclust.fast.support.table cimport Table

cdef enum:
    MOST_SCREENS = 2


cdef struct Screen:
    const Sketch* sketch
    float* centres


cdef struct Progress:  # one per thread, for one pass
    int64_t changed, screened, exact
    int64_t tried[MOST_SCREENS]
    int64_t failed[MOST_SCREENS]
    bint saw_bad_value


cdef class Search:
    cdef Crew crew
    cdef Table points, centres
    cdef Sums sums
    cdef Bounds bounds
    cdef Nearest nearest
    cdef double scale, largest_value
    cdef bint is_first
    cdef Py_ssize_t room  # for this many centres
    cdef const exact_kernels* exact
    cdef const screen_kernels* screening
    cdef list sketches
    cdef int screen_count
    cdef Screen screens[MOST_SCREENS]
    cdef PerWorker lists, scratch, progress

    cdef int add_screen(self, Sketches sketches) except -1
    cdef int make_room(self, Py_ssize_t k) except -1
    cdef Py_ssize_t assign(self, Table centres) except -1
    cdef void assign_shard(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil
    cdef void settle(self, int32_t* rows, Py_ssize_t count, int worker) noexcept nogil
    cdef void forget(self, Py_ssize_t row) noexcept


cdef Search new_search(Crew crew, Table points, Py_ssize_t k, int32_t* labels, Sums sums)
