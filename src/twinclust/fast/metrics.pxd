from libc.stdint cimport int32_t

from twinclust.fast.support.crew cimport Crew
from twinclust.fast.support.kernels cimport Rows
from twinclust.fast.support.matrix cimport Matrix
from twinclust.fast.support.table cimport Table


cdef extern from "pairs.h" nogil:
    enum:
        PANEL

    ctypedef enum Metric:
        EUCLIDEAN, COSINE, NAN_EUCLIDEAN, PRECOMPUTED, SQUARED_DISTANCE, DOT_PRODUCT

    ctypedef struct Findings:
        double largest, gap
        bint broken

    ctypedef struct pairs_kernels:
        void pack(const Rows*, const int32_t* order, Py_ssize_t start, Py_ssize_t stop, double* panels) nogil
        void block(Metric, Py_ssize_t columns, const double* source, Py_ssize_t start, Py_ssize_t stop,
                   const double* to, Py_ssize_t first, Py_ssize_t last, double* out, Py_ssize_t stride) nogil
        void copy(const Rows*, Py_ssize_t place, Py_ssize_t count, double* out) nogil
        void survey(const Rows*, Py_ssize_t start, Py_ssize_t stop, Findings*) nogil

    const pairs_kernels* pairs_for(int target)


cdef class Space:
    cdef readonly str metric
    cdef readonly Table points  # None if the distances are precomputed
    cdef readonly Py_ssize_t n
    cdef Py_ssize_t d  # 1 if the distances are precomputed, so that n·n·d is always the work
    cdef Metric kind
    cdef Matrix matrix

    cdef double distance(self, Py_ssize_t i, Py_ssize_t j) noexcept nogil
    cdef double between(self, Py_ssize_t i, Space others, Py_ssize_t j) noexcept nogil


cdef class Blocks:
    cdef Space space
    cdef Py_ssize_t n
    cdef Crew crew
    cdef const int32_t* order
    cdef double* panels
    cdef const pairs_kernels* kernels
    cdef double nanoseconds  # roughly, for one distance

    cdef void fill(self, Py_ssize_t start, Py_ssize_t stop, Blocks others, Py_ssize_t first, Py_ssize_t last,
                   double* out, Py_ssize_t stride) noexcept nogil

    cdef inline Py_ssize_t row(self, Py_ssize_t i) noexcept nogil:
        return self.order[i] if self.order else i


cdef Blocks blocks_of(Crew crew, Space space, const int32_t* order=*, Py_ssize_t count=*)
cdef distance_matrix(Crew crew, Space space, Space others, bint condensed)
