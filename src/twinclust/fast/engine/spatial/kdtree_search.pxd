from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.spatial.query cimport Query


cdef bint search_tree(Executor executor, Space space, Query query, double budget) except -1
