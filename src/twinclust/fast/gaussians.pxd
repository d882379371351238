from twinclust.fast.accel.mixture.kernels cimport Gaussians, estep_kernels
from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.runtime.arena cimport PerThread
from twinclust.fast.engine.runtime.executor cimport Executor


cdef class Density:
    cdef Table points
    cdef Executor executor
    cdef Gaussians model
    cdef tuple arrays  # which `model` points into
    cdef estep_kernels steps
    cdef PerThread tables, scratch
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
