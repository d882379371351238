from libc.stdint cimport int64_t

from twinclust.fast.queries cimport Queries
from twinclust.fast.support.crew cimport Crew


cdef extern from "best.h" nogil:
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

cdef extern from "radius.h" nogil:
    double distance_of(double square, bint is_cosine)
    double loose_limit(double radius, bint is_cosine)
    double exact_limit(double radius, bint is_cosine)


cdef class Sheet:
    cdef Answers answers
    cdef object distances, rows


cdef class Finder:
    cdef Crew crew
    cdef Queries asking
    cdef bint is_cosine
    cdef double patience
