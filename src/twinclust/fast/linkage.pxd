from twinclust.fast.engine.metric.space cimport Space


cdef Space space_of(points, metric, method=*)
cdef int check_reachable(Space space) except -1
