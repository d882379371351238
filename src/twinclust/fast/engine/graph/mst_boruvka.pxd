from twinclust.fast.engine.graph.edges cimport Pair
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor


cdef int boruvka(Executor executor, Space space, members, Pair* edges) except -1
