# The C of cext/mixture/. Each header documents its own.

from libc.stdint cimport int32_t

from twinclust.fast.engine.data.kernels cimport Rows


cdef extern from "mixture/estep.h" nogil:
    enum:
        EM_BLOCK, EM_STRIDE

    ctypedef struct Gaussians:
        Py_ssize_t count, columns
        int has_matrices
        const double* log_normalisers
        const double* means
        const double* factors
        const double* origin
        double farthest

    ctypedef struct estep_kernels:
        void log_joints(const Gaussians*, const Rows*, Py_ssize_t start, Py_ssize_t count, double* table,
                        double* scratch) nogil
        void posteriors(double* table, Py_ssize_t k, Py_ssize_t count, double negligible,
                        double* densities) nogil
        void likeliest(const double* table, Py_ssize_t k, Py_ssize_t count, double* tops,
                       int32_t* labels) nogil
        void moments(const Rows*, Py_ssize_t start, Py_ssize_t count, const double* r, int has_matrices,
                     double* out, double* scratch) nogil

    const estep_kernels* estep_for(int target)
    Py_ssize_t gaussians_scratch(Py_ssize_t columns, int has_matrices)

cdef extern from "mixture/cholesky.h" nogil:
    ctypedef struct cholesky_kernels:
        int invert(const double* covariance, Py_ssize_t d, double* inverse, double* upper) nogil

    const cholesky_kernels* cholesky_for(int target)
