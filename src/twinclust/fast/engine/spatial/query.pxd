# cext/spatial/query.h and k_best.h, which document these.

from libc.stdint cimport int32_t, int64_t, uint8_t

from twinclust.fast.engine.exact.integer_weights cimport IntegerWeights


cdef extern from "spatial/query.h" nogil:
    enum:
        NO_LABEL, NO_ROW

    ctypedef enum QueryKind:
        NEAREST, COUNT, LIST, CONNECT, LEAST_LABEL

    ctypedef struct Neighbour:
        double distance
        int64_t row

    ctypedef struct Answers:
        Py_ssize_t k, kept
        double* distances
        int64_t* rows

    ctypedef struct Query:
        QueryKind kind
        double radius, expected_visits
        bint is_self_join
        Answers answers
        Neighbour* best
        Py_ssize_t first
        IntegerWeights weights
        int64_t* totals
        uint8_t* is_reached
        const int64_t* starts
        int64_t* pairs
        const uint8_t* is_member
        int32_t* parents
        const int32_t* labels
        int32_t* found

    bint query_takes_part(const Query*, int32_t i)
    bint point_takes_part(const Query*, int32_t j)
    double search_radius(const Query*, int32_t i)
    int32_t query_key(const Query*, int32_t i)
    int32_t point_key(const Query*, int32_t j)
    void visit(const Query*, int32_t i, int32_t j, double distance)
    Neighbour* best_of(const Query*, int32_t i)
    void best_report(Neighbour* best, const Answers*, Py_ssize_t i)
