from twinclust.fast.engine.graph.edges cimport Edge
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor


cdef bint boruvka_on_tree(Executor executor, Space space, rows, const double* cores, Edge* edges) except -1
