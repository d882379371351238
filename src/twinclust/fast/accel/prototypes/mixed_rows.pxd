from libc.stdint cimport int32_t, int64_t

from twinclust.fast.engine.data.dense_rows cimport Weights
from twinclust.fast.engine.exact.kernels cimport Accumulator
from twinclust.fast.engine.runtime.executor cimport Executor


cdef extern from "prototypes/mixed_distance.h" nogil:
    enum:
        MIXED_TILE

    ctypedef struct MixedRows:
        const double* numbers
        const void* codes
        Py_ssize_t stride, number_columns, code_columns
        int width, has_gaps

    ctypedef struct MixedCentres:
        const double* numbers
        const int32_t* codes
        Py_ssize_t k
        double gamma

    ctypedef struct Moves:
        int32_t* rows
        int32_t* was
        int32_t* now
        Py_ssize_t count

    ctypedef struct mixed_distance_kernels:
        void nearest(const MixedRows*, Py_ssize_t start, Py_ssize_t stop, const MixedCentres*,
                     int32_t* labels, double* costs) nogil
        void to_all(const MixedRows*, Py_ssize_t start, Py_ssize_t stop, const MixedCentres*,
                    double* out) nogil
        void add_costs(const double* costs, const double* weights, Py_ssize_t start, Py_ssize_t stop,
                       Accumulator*) nogil
        void find_moves(const int32_t* labels, int32_t* previous, Py_ssize_t count, Moves*) nogil
        void vote(const MixedRows*, Py_ssize_t column, const Moves*, const int32_t* weights, int64_t* votes,
                  Py_ssize_t size) nogil

    const mixed_distance_kernels* mixed_distance_for(int target)


cdef class MixedTable:
    cdef MixedRows rows
    cdef Py_ssize_t n
    cdef object numbers, codes, levels
    cdef dict derived

    cdef double work(self, Py_ssize_t k) noexcept
    cdef double nanoseconds(self, Py_ssize_t k) noexcept


cdef class CentreTable:
    cdef MixedTable points
    cdef Py_ssize_t k
    cdef double gamma
    cdef object numbers, codes, narrow

    cdef MixedCentres for_kernels(self) except *


cdef MixedTable as_mixed_table(table, str name)
cdef str plan(Executor executor)
cdef all_in_tiles(Executor executor, CentreTable centres)
cdef double nearest_in_tiles(
    Executor executor, CentreTable centres, Weights weights, labels, costs
) except? -1
