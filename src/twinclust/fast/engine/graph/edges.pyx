"""Arrays of pairs (cext/graph/edge.h): making them, sorting them, and the merges of rows with their copies."""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy

from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.data.duplicate_rows cimport first_copies
from twinclust.fast.engine.runtime.arena cimport data_ptr

cdef object PAIR = np.dtype([("gap", "f8"), ("own", "i4"), ("other", "i4")])
# If no value but 0 is smaller, rows that differ do so by at least 1e-147, whose square does not vanish.
cdef double SMALLEST_DISTINCT = 1e-130
cdef Py_ssize_t MOST_INSERTED = 40  # pairs; so few are sorted before NumPy could start


cdef new_pairs(Py_ssize_t count):
    return np.empty(count, PAIR)


cdef inline uint64_t bits_of(double value) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &value, sizeof(bits))
    return bits


cdef int compare(const void* a, const void* b) noexcept nogil:
    return -1 if precedes((<const Pair*>a)[0], (<const Pair*>b)[0]) else 1


cdef inserted_in_order(pairs):
    cdef Pair* values = <Pair*>data_ptr(pairs)
    cdef Py_ssize_t i, hole
    cdef Pair pair
    for i in range(len(pairs)):
        pair, hole = in_order(values[i]), i
        while hole and precedes(pair, values[hole - 1]):
            values[hole], hole = values[hole - 1], hole - 1
        values[hole] = pair
    return pairs


cdef sorted_pairs(pairs):
    """The pairs in the reference's order. NumPy sorts on each gap's leading bits, and `precedes` the rest."""
    cdef Py_ssize_t count = len(pairs), i, start = 0
    if count <= MOST_INSERTED:
        return inserted_in_order(pairs)
    cdef uint64_t low_bits = (1 << len(pairs).bit_length()) - 1
    keys, result = np.empty(count, np.uint64), new_pairs(count)
    cdef uint64_t* key = <uint64_t*>data_ptr(keys)
    cdef const Pair* source = <Pair*>data_ptr(pairs)
    cdef Pair* target = <Pair*>data_ptr(result)
    for i in range(count):
        key[i] = bits_of(source[i].gap) & ~low_bits | i  # floats that are not negative sort as their bits do
    keys.sort()
    for i in range(count):
        target[i] = in_order(source[key[i] & low_bits])
    for i in range(1, count + 1):
        if i == count or key[i] ^ key[start] > low_bits:
            if i - start > 1:
                sort_run(result, target, start, i)
            start = i
    return result


cdef int sort_run(pairs, Pair* values, Py_ssize_t start, Py_ssize_t stop) except -1:
    cdef Py_ssize_t i = start
    while i < stop and values[i].gap == values[start].gap:
        i += 1
    if i < stop or stop - start < 100:
        qsort(values + start, stop - start, sizeof(Pair), compare)
    else:  # a long tie, as on a grid
        run = pairs[start:stop]
        names = np.sort(run["own"].astype(np.int64) << 32 | run["other"])
        run["own"], run["other"] = names >> 32, names & 0xffffffff
    return PyErr_CheckSignals()


cdef distinct_rows(Table points, Pair* merges):
    """The rows that copy no earlier one. Writes the merges of the others, which come first, at height 0.

    Without this, every copy would tie with every other, and each tie takes an exact distance.
    """
    if 0 < points.magnitudes.smallest < SMALLEST_DISTINCT:
        return np.arange(points.n, dtype=np.int32)
    kept = first_copies(points)
    cdef int32_t* rows = <int32_t*>data_ptr(kept)
    cdef Py_ssize_t count = 0, row
    for row in range(points.n):
        if rows[row] == row:
            rows[count], count = row, count + 1
        else:
            merges[row - count] = Pair(0, rows[row], row)
    if count < points.n:
        copies = new_pairs(points.n - count)
        memcpy(data_ptr(copies), merges, copies.nbytes)
        copies = sorted_pairs(copies)
        memcpy(merges, data_ptr(copies), copies.nbytes)
    return kept[:count]
