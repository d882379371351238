# The C of cext/kmeans/. Each header documents its own.

from libc.stdint cimport int32_t, uint32_t

from twinclust.fast.engine.metric.kernels cimport Nearest
from twinclust.fast.engine.screen.kernels cimport Codes


cdef extern from "kmeans/hamerly.h" nogil:
    ctypedef struct Motion:
        float drift, near_drift, near_gap, far_gap

    ctypedef struct Surroundings:
        double near_gap, far_gap, near_drift
        Py_ssize_t nearest

    ctypedef struct hamerly_kernels:
        Surroundings survey(const double* gaps, const double* drifts, Py_ssize_t count,
                            Py_ssize_t wanted) nogil
        Py_ssize_t loosen(Nearest, Py_ssize_t start, Py_ssize_t stop, const Motion*, Py_ssize_t k,
                          float largest_drift, int32_t* list) nogil

    const hamerly_kernels* hamerly_for(int target)

cdef extern from "kmeans/seeding_gain.h" nogil:
    enum:
        MARK_BITS

    ctypedef struct Gain:
        double least, most

    ctypedef struct seeding_gain_kernels:
        void screen(const Codes*, Py_ssize_t count, const float* closest,
                    const float* weights, const float* candidates, Py_ssize_t trials, uint32_t* marks,
                    Py_ssize_t marks_stride, Gain*) nogil
        Py_ssize_t marked(const uint32_t* marks, Py_ssize_t start, Py_ssize_t stop, int32_t* list) nogil
        double rough_sum(const double* values, const double* weights, Py_ssize_t count) nogil

    const seeding_gain_kernels* seeding_gain_for(int target)
