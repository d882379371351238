# The C kernels of the Gaussian mixture. cext/mixture/estep.h documents them.

from libc.stdint cimport int32_t

from twinclust.fast.engine.data.kernels cimport Rows


cdef extern from "mixture/estep.h" nogil:
    enum:
        EM_BLOCK, EM_PANEL, EM_STRIDE

    ctypedef struct Gaussians:
        Py_ssize_t count, columns
        int has_matrices
        const double* peaks
        const double* means
        const double* whiteners
        const double* origin
        double farthest, negligible
        Py_ssize_t glance
        const double* glance_peaks

    ctypedef struct Combination:
        const double* values
        const double* factors
        double* out
        Py_ssize_t stride, first, stop, width
        int is_lower

    ctypedef struct estep_kernels:
        void log_joints(const Gaussians*, const Rows*, Py_ssize_t start, Py_ssize_t count, double* table,
                        double* scratch) noexcept nogil
        void posteriors(double* table, Py_ssize_t k, Py_ssize_t count, double negligible,
                        double* densities) noexcept nogil
        void likeliest(const double* table, Py_ssize_t k, Py_ssize_t count, double* tops,
                       int32_t* labels) noexcept nogil
        void moments(const Rows*, Py_ssize_t start, Py_ssize_t count, const double* shares, int has_matrices,
                     double* out, double* scratch) noexcept nogil
        void combine(Combination, int is_panel) noexcept nogil

    const estep_kernels* estep_for(int target)
    Py_ssize_t gaussians_scratch(Py_ssize_t columns, int has_matrices)
