from twinclust.fast.engine.data.dense_rows cimport Table


cdef inline double squared_distance(
    const double[:, ::1] a, Py_ssize_t i, const double[:, ::1] b, Py_ssize_t j
) noexcept nogil:
    """Σ (a[i] − b[j])², added from left to right. It stands here so that other modules can inline it."""
    cdef double difference, total = 0
    cdef Py_ssize_t column
    for column in range(a.shape[1]):
        difference = a[i, column] - b[j, column]
        total += difference * difference
    return total


cdef Table prepare_unchecked(points, metric, str name)
cpdef Table prepare_any(points: Any, metric: str = *, name: str = *)
cpdef Table prepare(points: Any, metric: str = *, name: str = *)
cdef tuple prepare_weighted(points, weights, metric)
cdef Table prepare_centres(centres, Table points, metric)
