from twinclust.fast.metrics cimport Space
from twinclust.fast.support.crew cimport Crew


cdef sorted_spanning_tree(Crew crew, Space space)
