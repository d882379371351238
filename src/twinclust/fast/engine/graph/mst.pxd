from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor


cdef sorted_spanning_tree(Executor executor, Space space)
