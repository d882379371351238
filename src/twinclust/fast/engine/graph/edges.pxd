from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport Table


cdef extern from "graph/edge.h" nogil:
    ctypedef struct Pair:
        double gap
        int32_t own, other

    const int32_t NOBODY
    Pair no_pair()
    Pair in_order(Pair pair)
    bint precedes(Pair a, Pair b)

cdef extern from "simd/vector.h" nogil:
    void prefetch(const void*)
    int lowest_bit(unsigned)
    int count_bits(unsigned)

cdef enum:
    AHEAD = 48  # rows of a matrix to prefetch; enough to cover the wait for memory


cdef inline Py_ssize_t place_in(const int32_t* rows, Py_ssize_t count, int32_t row) noexcept nogil:
    """Where a row is in a rising list."""
    cdef Py_ssize_t low = 0
    while count > 1:
        low += count // 2 * (rows[low + count // 2] <= row)
        count -= count // 2
    return low


cdef new_pairs(Py_ssize_t count)
cdef sorted_pairs(pairs)
cdef distinct_rows(Table points, Pair* merges)
