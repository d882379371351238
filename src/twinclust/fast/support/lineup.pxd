from twinclust.fast.clusters cimport Centroids
from twinclust.fast.support.merges cimport Pair


cdef bint suits_lineup(Centroids clusters)
cdef int merge_lined_up(Centroids clusters, Pair* merges, Py_ssize_t done) except -1
