cdef linkage_matrix(merges, bint rising=*)
