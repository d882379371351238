from twinclust.fast.clusters cimport Clusters
from twinclust.fast.support.merges cimport Pair


cdef int merge_in_matrix(Clusters clusters, Pair* merges) except -1
