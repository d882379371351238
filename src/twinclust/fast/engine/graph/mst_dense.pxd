from twinclust.fast.engine.data.distance_matrix cimport Matrix
from twinclust.fast.engine.graph.edges cimport Pair
from twinclust.fast.engine.runtime.executor cimport Executor


cdef int span_matrix(Executor executor, Matrix matrix, Pair* edges) except -1
