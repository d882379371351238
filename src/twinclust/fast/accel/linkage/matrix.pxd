from twinclust.fast.accel.linkage.centroids cimport Centroids, Method
from twinclust.fast.engine.graph.edges cimport Edge
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor


cdef extern from "simd/vector.h" nogil:
    void prefetch(const void*)

cdef enum:
    AHEAD = 48  # rows of a matrix to prefetch; enough to cover the wait for memory

cdef int merge_in_matrix(Executor executor, Space space, Method method, Edge* merges) except -1
cdef int merge_by_bounds(Executor executor, Space space, Centroids centroids, Edge* merges,
                         Py_ssize_t copies) except -1
