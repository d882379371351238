from twinclust.fast.accel.linkage.centroids cimport Centroids
from twinclust.fast.engine.graph.edges cimport Edge
from twinclust.fast.engine.runtime.executor cimport Executor


cdef int merge_by_index(Executor executor, Centroids centroids, rows, Edge* merges) except -1
