from twinclust.fast.support.table cimport Table


cdef double squared_distance(Table a, Py_ssize_t i, Table b, Py_ssize_t j) noexcept nogil
cdef bint unit(double* row, Py_ssize_t d) noexcept
cdef double spread(Table points) noexcept
cdef Table prepare_unchecked(points, metric, str name)
cpdef Table prepare(points: Any, metric: str = *, name: str = *)
cdef Table prepare_centres(centres, Table points, metric)
