from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.exact.cluster_sums cimport ClusterSums
from twinclust.fast.engine.metric.kernels cimport Nearest
from twinclust.fast.engine.runtime.arena cimport PerThread
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.screen.kernels cimport Codes

cdef enum:
    MOST_SCREENS = 2


cdef class CentreSearch:
    cdef Executor executor
    cdef Table points, centres
    cdef ClusterSums sums  # or None
    cdef readonly object labels
    cdef Nearest nearest  # where the kernels write the labels, and any bounds
    cdef double scale  # of those bounds
    cdef Py_ssize_t room  # for this many centres
    cdef list quantisers  # one for each screen
    cdef int screens
    cdef const Codes* row_codes[MOST_SCREENS]
    cdef float* centre_codes[MOST_SCREENS]
    cdef PerThread lists, scratch, counts

    cdef int make_room(self, Py_ssize_t k) except -1
    cdef set_centres(self, Table centres)
    cpdef Py_ssize_t assign(self, Table centres) except -1
    cdef Py_ssize_t list_rows(self, Py_ssize_t start, Py_ssize_t stop, int32_t* rows) noexcept nogil
    cdef void assign_shard(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil
    cdef void label_batch(self, int32_t* rows, Py_ssize_t count, int worker) noexcept nogil
