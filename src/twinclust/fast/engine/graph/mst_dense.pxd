from twinclust.fast.engine.data.distance_matrix cimport Matrix
from twinclust.fast.engine.graph.edges cimport Edge
from twinclust.fast.engine.runtime.executor cimport Executor


cdef int boruvka_on_matrix(Executor executor, Matrix matrix, const double* cores, Edge* edges) except -1
