# The C of cext/metric/. Each header documents its own.

from libc.stdint cimport int32_t

from twinclust.fast.engine.data.kernels cimport Rows


cdef extern from "metric/to_centres.h" nogil:
    ctypedef struct Nearest:
        int32_t* labels
        float* upper
        float* lower

    const float MARGIN, FLOOR

    ctypedef struct to_centres_kernels:
        void to_own(const Rows*, const int32_t* list, Py_ssize_t start, Py_ssize_t count,
                    const double* centres, const int32_t* labels, double* out) nogil
        void to_all(const Rows*, Py_ssize_t start, Py_ssize_t stop, const double* columns, Py_ssize_t stride,
                    Py_ssize_t others, double* out) nogil
        void nearest(const Rows*, const int32_t* list, Py_ssize_t count, const double* centres, Py_ssize_t k,
                     double scale, Nearest, double* scratch) nogil
        void divide(const Rows*, Py_ssize_t start, Py_ssize_t stop, const double* divisors, double* out) nogil

    const to_centres_kernels* to_centres_for(int target)
    Py_ssize_t nearest_scratch(Py_ssize_t columns)

cdef extern from "metric/metric.h" nogil:
    ctypedef enum Reduction:
        SUM_OF_SQUARES, SUM_OF_ABSOLUTES, LARGEST_ABSOLUTE, SUM_OF_POWERS, DOT_PRODUCT
        SQUARES_WITH_GAPS, ABSOLUTES_WITH_GAPS, MISMATCHES, MISMATCHES_IN_UNION

    ctypedef enum Finish:
        AS_IT_IS, SQUARE_ROOT, HALF, HALF_OR_ONE, ROOT, ARC

    ctypedef struct Metric:
        Reduction reduction
        Finish finish
        double p

    double reduced_distance(Metric, const Rows* a, Py_ssize_t i, const Rows* b, Py_ssize_t j)
    double distance_of(double reduced, Metric)
    double reduced_of(double distance, Metric)
    double beyond_ties(double reduced)
    double loose_limit(double radius, Metric)
    double exact_limit(double radius, Metric)

cdef extern from "metric/pairwise.h" nogil:
    enum:
        PANEL

    ctypedef struct pairwise_kernels:
        void pack(const Rows*, const int32_t* order, Py_ssize_t start, Py_ssize_t stop, double* panels) nogil
        void block(Metric, Py_ssize_t columns, const double* source, Py_ssize_t start, Py_ssize_t stop,
                   const double* to, Py_ssize_t first, Py_ssize_t last, double* out, Py_ssize_t stride) nogil

    const pairwise_kernels* pairwise_for(int target)
