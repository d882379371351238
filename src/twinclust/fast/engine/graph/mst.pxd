from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor


cdef Executor executor_for_tree(Space space)
cdef minimum_spanning_tree(Executor executor, Space space, core_distances=*)
