from twinclust.fast.engine.data.distance_matrix cimport Matrix, pair_place
from twinclust.fast.engine.data.kernels cimport Rows


cdef extern from "data/condensed.h" nogil:
    ctypedef struct Lightest:
        double* components
        const double* cores
        double* weights
        double* partners

    ctypedef struct condensed_kernels:
        Py_ssize_t first_least(const double* line, const double* penalties, Py_ssize_t count) nogil
        bint are_distances(const Rows*, Py_ssize_t start, Py_ssize_t stop, double largest) nogil
        double copy(const Rows*, Py_ssize_t first, Py_ssize_t count, bint squared, double* out) nogil
        void offer_edges(const Rows*, Py_ssize_t first, Py_ssize_t row, Py_ssize_t n, Lightest) nogil

    const condensed_kernels* condensed_for(int target)


cdef inline Py_ssize_t line_start(Matrix matrix, Py_ssize_t row) noexcept nogil:
    """The place of the distance from a row to the next."""
    return pair_place(matrix.n, row, row + 1) if matrix.condensed else row * (matrix.n + 1) + 1
