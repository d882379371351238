from twinclust.fast.engine.graph.edges cimport Pair
from twinclust.fast.lance_williams cimport Centroids


cdef int merge_screened(Centroids clusters, Pair* merges) except -1
