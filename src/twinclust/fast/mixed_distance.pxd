from twinclust.fast.engine.data.mixed_rows cimport Centres, Records


cdef double dissimilarity(Records points, Py_ssize_t row, Centres centres, Py_ssize_t centre) noexcept
cdef double widest_range(Records points) except -1
