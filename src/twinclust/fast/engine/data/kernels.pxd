# The C of cext/data/. Each header documents its own.


cdef extern from "data/rows.h" nogil:
    ctypedef struct Rows:
        const void* data
        Py_ssize_t count, columns
        int is_float32

    double value_at(const Rows* rows, Py_ssize_t row, Py_ssize_t column)

cdef extern from "data/magnitudes.h" nogil:
    ctypedef struct Magnitudes:
        double largest, smallest

    ctypedef struct magnitudes_kernels:
        Magnitudes scan(const Rows*, Py_ssize_t start, Py_ssize_t stop) nogil

    const magnitudes_kernels* magnitudes_for(int target)

cdef extern from "data/distance_matrix.h" nogil:
    ctypedef struct MatrixCheck:
        double largest, skew
        bint broken

    ctypedef struct distance_matrix_kernels:
        void copy(const Rows*, Py_ssize_t place, Py_ssize_t count, double* out) nogil
        void check(const Rows*, Py_ssize_t start, Py_ssize_t stop, MatrixCheck*) nogil

    const distance_matrix_kernels* distance_matrix_for(int target)
