from libc.math cimport INFINITY

from twinclust.fast.engine.data.dense_rows cimport Table

cdef enum Method:  # in the order of the contract's METHODS
    SINGLE, COMPLETE, AVERAGE, WEIGHTED, WARD, CENTROID, MEDIAN


cdef inline bint is_squared(Method method) noexcept nogil:
    """Ward, centroid and median linkage work on squared distances."""
    return method >= WARD


cdef inline double fraction_of_b(Method method, double na, double nb) noexcept nogil:
    """How much b counts in the union of a and b."""
    return 0.5 if method == WEIGHTED or method == MEDIAN else nb / (na + nb)


cdef inline double lance_williams(Method method, double ab, double ac, double bc, double na, double nb,
                                  double nc, double f) noexcept nogil:
    """The dissimilarity of cluster c to the union of a and b, where f is `fraction_of_b`."""
    cdef double larger = max(ac, bc)  # taken once, so that it compiles to no branch
    if method == COMPLETE or larger == INFINITY:
        return larger
    if method == WARD:
        return ((na + nc) * ac + (nb + nc) * bc - nc * ab) / (na + nb + nc)
    cdef double mean = ac + (bc - ac) * f
    return mean - ab * f * (1 - f) if method >= CENTROID else mean


cdef class Centroids:
    cdef Table points
    cdef Method method
    cdef double[:, ::1] offsets
    cdef int[::1] sizes  # 0 for a cluster that has been merged into another

    cdef double dissimilarity(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil
    cdef void merge(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil
