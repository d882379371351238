cdef class Stepwise:
    cdef unsigned long thread  # the one that is taking a step, while `depth` is not 0
    cdef int depth
    cdef bint was_interrupted
