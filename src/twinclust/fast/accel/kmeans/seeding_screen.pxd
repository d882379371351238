from libc.stdint cimport int32_t, uint32_t

from twinclust.fast.accel.kmeans.d2_sampler cimport Odds
from twinclust.fast.accel.kmeans.kernels cimport seeding_gain_kernels
from twinclust.fast.engine.data.dense_rows cimport Table, Weights
from twinclust.fast.engine.metric.kernels cimport to_centres_kernels
from twinclust.fast.engine.runtime.arena cimport PerThread
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.screen.quantised_rows cimport Quantiser

cdef enum:
    STRETCH = 2048  # rows whose marks are listed together


cdef class Shortlist:
    cdef Executor executor
    cdef Table points
    cdef Weights weights
    cdef Quantiser sketches
    cdef const seeding_gain_kernels* kernels
    cdef const to_centres_kernels* exact
    cdef Odds costs
    cdef double* closest
    cdef float* scaled_closest
    cdef float* scaled_weights
    cdef double scale, weight_scale
    cdef Py_ssize_t words, trials, loaded, current
    cdef list candidates
    cdef double* candidate_rows
    cdef float* candidate_sketches
    cdef uint32_t* marks
    cdef bint adopting
    cdef PerThread gains, measured, windows

    cdef int prepare_screen(self, Py_ssize_t k) except -1
    cdef int load(self, Table source, list candidates) except -1
    cdef int mark(self) except -1
    cdef list contenders(self, list candidates)
    cdef list leaders(self, list trials, double slack)
    cdef int measure(self, Py_ssize_t trial, bint adopting) except -1
    cdef void measure_shard(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil
    cdef void screen_shard(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil
    cdef void weigh(self, const int32_t* rows, const double* distances, Py_ssize_t count,
                    int worker) noexcept nogil
    cdef void keep(self, Py_ssize_t start, const int32_t* rows, const double* distances,
                   Py_ssize_t count) noexcept nogil
    cdef int adopt(self, Py_ssize_t centre) except -1
