from twinclust.fast.engine.graph.edges cimport Pair
from twinclust.fast.lance_williams cimport Centroids


cdef bint suits_lineup(Centroids clusters)
cdef int merge_lined_up(Centroids clusters, Pair* merges, Py_ssize_t done) except -1
