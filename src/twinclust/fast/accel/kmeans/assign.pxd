from libc.stdint cimport int32_t, int64_t

from twinclust.fast.accel.kmeans.hamerly cimport Bounds
from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.exact.cluster_sums cimport ClusterSums
from twinclust.fast.engine.metric.kernels cimport Nearest, to_centres_kernels
from twinclust.fast.engine.runtime.arena cimport PerThread
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.screen.kernels cimport Codes, nearest_centre_kernels
from twinclust.fast.engine.screen.quantised_rows cimport Quantiser

cdef enum:
    MOST_SCREENS = 2


cdef struct Screen:
    const Codes* codes
    float* centres


cdef struct Progress:  # one per thread, for one pass
    int64_t changed, screened, exact
    int64_t tried[MOST_SCREENS]
    int64_t failed[MOST_SCREENS]
    bint saw_bad_value


cdef class Search:
    cdef Executor executor
    cdef Table points, centres
    cdef ClusterSums sums
    cdef Bounds bounds
    cdef Nearest nearest
    cdef double scale, largest_value
    cdef bint is_first
    cdef Py_ssize_t room  # for this many centres
    cdef const to_centres_kernels* exact
    cdef const nearest_centre_kernels* screening
    cdef list sketches
    cdef int screen_count
    cdef Screen screens[MOST_SCREENS]
    cdef PerThread lists, scratch, progress

    cdef int add_screen(self, Quantiser sketches) except -1
    cdef int make_room(self, Py_ssize_t k) except -1
    cdef Py_ssize_t assign(self, Table centres) except -1
    cdef void assign_shard(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil
    cdef void settle(self, int32_t* rows, Py_ssize_t count, int worker) noexcept nogil
    cdef void forget(self, Py_ssize_t row) noexcept


cdef Search new_search(Executor executor, Table points, Py_ssize_t k, int32_t* labels, ClusterSums sums)
