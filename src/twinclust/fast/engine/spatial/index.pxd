from libc.stdint cimport int64_t

from twinclust.fast.engine.metric.kernels cimport Metric
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.executor cimport Executor


cdef extern from "spatial/k_best.h" nogil:
    ctypedef struct Neighbour:
        double distance
        int64_t row

    ctypedef struct Answers:
        Py_ssize_t k, kept
        double* distances
        int64_t* rows

    void best_clear(Neighbour* best, Py_ssize_t k)
    void best_offer(Neighbour* best, Py_ssize_t k, Neighbour newcomer)
    void best_report(Neighbour* best, const Answers*, Py_ssize_t query)


cdef class Sheet:
    cdef Answers answers
    cdef object distances, rows


cdef class Finder:
    cdef Executor executor
    cdef Space space
    cdef Metric metric
    cdef double patience
