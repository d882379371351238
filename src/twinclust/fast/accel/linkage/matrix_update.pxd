from twinclust.fast.engine.graph.edges cimport Pair
from twinclust.fast.lance_williams cimport Clusters


cdef int merge_in_matrix(Clusters clusters, Pair* merges) except -1
