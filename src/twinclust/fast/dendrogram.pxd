from twinclust.fast.engine.graph.edges cimport Edge


cdef linkage_matrix(const Edge[::1] merges, bint rising=*)
