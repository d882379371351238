from twinclust.fast.engine.data.kernels cimport Rows


cdef inline Py_ssize_t moments_size(Py_ssize_t d, bint has_matrices) noexcept nogil:
    return 1 + d + (d * (d + 1) // 2 if has_matrices else d)


cdef void moments(const Rows* rows, Py_ssize_t start, Py_ssize_t count, const double* shares,
                  int has_matrices, double* out, double* scratch) noexcept nogil
cdef void merge(double* into, const double* other, Py_ssize_t d, bint has_matrices,
                double* gap) noexcept nogil
cdef spreads(rows, weights)
