from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.spatial.query cimport Query


cdef bint search_all_pairs(Executor executor, Space space, Query query, str screen, double budget) except -1
