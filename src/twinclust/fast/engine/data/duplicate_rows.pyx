"""Finding the rows that are copies of earlier ones, with a hash table."""

from numpy import empty

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.runtime.arena cimport data_ptr

cdef uint64_t MIXER = 0x9e3779b97f4a7c15ULL


cdef inline uint64_t mixed(double value, uint64_t place) noexcept:
    """One value's term in its row's hash. The terms are added up, so none waits for the last."""
    cdef uint64_t bits
    value += 0.0  # turns −0 into 0
    memcpy(&bits, &value, sizeof(bits))
    bits = ((bits ^ bits >> 32) + place * MIXER) * MIXER
    return (bits ^ bits >> 29) * MIXER


cdef first_copies(Table points, const int32_t* tags=NULL, Py_ssize_t tags_each=0):
    """For each row, the first that has the same values and the same `tags_each` tags."""
    cdef int bits = (3 * len(points) // 2).bit_length()
    cdef Py_ssize_t last_slot = (<Py_ssize_t>1 << bits) - 1, width = tags_each * sizeof(int32_t), row, i
    originals, table = empty(points.n, "i4"), empty(last_slot + 1, "i4")
    cdef int32_t* original = <int32_t*>data_ptr(originals)
    cdef int32_t* seen = <int32_t*>data_ptr(table)
    cdef uint64_t slot
    memset(seen, -1, (last_slot + 1) * sizeof(int32_t))
    for row in range(points.n):
        slot = 0
        for i in range(points.d):
            slot += mixed(points.at(row, i), i)
        for i in range(tags_each):
            slot += mixed(tags[row * tags_each + i], points.d + i)
        slot >>= 64 - bits
        while seen[slot] >= 0 and (
            points.differ(row, seen[slot])
            or (width and memcmp(tags + seen[slot] * tags_each, tags + row * tags_each, width))
        ):
            slot = (slot + 1) & last_slot
        if seen[slot] < 0:
            seen[slot] = row
        original[row] = seen[slot]
        if row % 1024 == 0:
            PyErr_CheckSignals()
    return originals
