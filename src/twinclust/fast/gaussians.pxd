from twinclust.fast.support.crew cimport Crew, PerWorker
from twinclust.fast.support.gaussian_kernels cimport Gaussians, gaussians_kernels
from twinclust.fast.support.table cimport Table


cdef class Density:
    cdef Table points
    cdef Crew crew
    cdef Gaussians model
    cdef tuple arrays  # which `model` points into
    cdef gaussians_kernels steps
    cdef PerWorker tables, scratch
    cdef double nanoseconds  # for a row, roughly
    cdef bint too_far

    cdef int adopt(self, weights, means, whiteners, double negligible) except -1
    cdef double* log_peaks(self, const double* weights, Py_ssize_t columns) except NULL
    cdef int whiten_means(self) except -1
    cdef double* log_joints(self, Py_ssize_t start, Py_ssize_t count, int worker) noexcept nogil
    cdef void notice(self, const double* logs, Py_ssize_t count) noexcept nogil
    cdef int check(self) except -1


cdef tuple as_components(weights, means, shapes, str name)
cdef whiteners_of(covariances)
