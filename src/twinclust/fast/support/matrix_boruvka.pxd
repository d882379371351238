from twinclust.fast.support.crew cimport Crew
from twinclust.fast.support.matrix cimport Matrix
from twinclust.fast.support.merges cimport Pair


cdef int span_matrix(Crew crew, Matrix matrix, Pair* edges) except -1
