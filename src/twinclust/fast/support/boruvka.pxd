from twinclust.fast.metrics cimport Space
from twinclust.fast.support.crew cimport Crew
from twinclust.fast.support.merges cimport Pair


cdef int boruvka(Crew crew, Space space, members, Pair* edges) except -1
