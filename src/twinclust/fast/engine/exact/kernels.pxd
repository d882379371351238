# The C of cext/exact/. Each header documents its own.

from libc.stdint cimport int32_t, int64_t

from twinclust.fast.engine.data.kernels cimport Rows


cdef extern from "exact/cluster_sums.h" nogil:
    ctypedef struct LimbLayout:
        Py_ssize_t columns, limbs
        const double* rounders
        const double* weights

    ctypedef struct cluster_sums_kernels:
        Py_ssize_t move(const LimbLayout*, const Rows*, int32_t* list, int32_t* old, Py_ssize_t count,
                        const int32_t* labels, double* sums, char* touched) nogil
        void add_sparse(const LimbLayout*, const void* rows, Py_ssize_t row, int sign, double* sums) nogil
        void merge(const LimbLayout*, double* into, double* source) nogil
        int mean(const LimbLayout*, const double* sums, double* out) nogil

    const double WEIGHT_SCALE
    const cluster_sums_kernels* cluster_sums_for(int target)
    Py_ssize_t weight_column(const LimbLayout*)
    Py_ssize_t limb_size(const LimbLayout*)
    Py_ssize_t cluster_size(const LimbLayout*)

cdef extern from "exact/accumulator.h" nogil:
    enum:
        ACCUMULATOR_DIGITS

    ctypedef struct Accumulator:
        int64_t digits[ACCUMULATOR_DIGITS]

    Accumulator empty_accumulator()
    void accumulator_add(Accumulator*, double term)

cdef extern from "exact/rounding.h" nogil:
    double accumulator_round(Accumulator)
