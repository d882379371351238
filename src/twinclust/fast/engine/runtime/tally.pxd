cdef int count_distances(Py_ssize_t needed, Py_ssize_t screened, Py_ssize_t exact) except -1
cdef str take_route(str name)
