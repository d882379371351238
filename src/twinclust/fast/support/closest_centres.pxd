from twinclust.fast.clusters cimport Centroids
from twinclust.fast.support.merges cimport Pair


cdef int merge_screened(Centroids clusters, Pair* merges) except -1
