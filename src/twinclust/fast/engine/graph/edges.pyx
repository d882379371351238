"""Arrays of edges (cext/graph/edge.h): making them, sorting them, and joining rows to their copies."""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, uint64_t
from libc.stdlib cimport qsort

from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.data.duplicate_rows cimport first_copies
from twinclust.fast.engine.runtime.arena cimport data_ptr

cdef object EDGE = np.dtype([("weight", "f8"), ("row", "i4"), ("partner", "i4")])
cdef Py_ssize_t LONG_TIE = 100  # edges; fewer are sorted before NumPy could start


cdef new_edges(Py_ssize_t count):
    return np.empty(count, EDGE)


cdef int compare(const void* a, const void* b) noexcept nogil:
    return -1 if precedes((<const Edge*>a)[0], (<const Edge*>b)[0]) else 1


cdef sorted_edges(edges):
    """In the reference's order. NumPy sorts by each weight's leading bits, and `precedes` does the rest."""
    cdef Py_ssize_t count = len(edges), i, start = 0
    cdef uint64_t low_bits = (1 << len(edges).bit_length()) - 1
    keys, result = np.empty(count, np.uint64), new_edges(count)
    cdef uint64_t* key = <uint64_t*>data_ptr(keys)
    cdef const Edge* source = <Edge*>data_ptr(edges)
    cdef Edge* target = <Edge*>data_ptr(result)
    for i in range(count):  # floats that are not negative sort as their bits do
        key[i] = (<const uint64_t*>&source[i].weight)[0] & ~low_bits | i
    keys.sort()
    for i in range(count):
        target[i] = lower_row_first(source[key[i] & low_bits])
    for i in range(1, count + 1):
        if i == count or key[i] ^ key[start] > low_bits:
            if i - start > 1:
                sort_run(result, target, start, i)
            start = i
    return result


cdef int sort_run(edges, Edge* values, Py_ssize_t start, Py_ssize_t stop) except -1:
    if stop - start < LONG_TIE or (edges["weight"][start:stop] != values[start].weight).any():
        qsort(values + start, stop - start, sizeof(Edge), compare)
    else:  # as on a grid
        run = edges[start:stop]
        ends = np.sort(run["row"].astype(np.int64) << 32 | run["partner"])
        run["row"], run["partner"] = ends >> 32, ends & 0xffffffff
    return PyErr_CheckSignals()


cdef distinct_rows(Table points, const double* cores, Edge* edges):
    """The rows that copy no earlier one. Writes an edge to each other row from its original, at their core
    distance, or at 0 if `cores` is NULL. Left in a search, every copy would tie with every other."""
    originals = first_copies(points, <const int32_t*>cores, 2 if cores else 0)  # a double is two tags
    cdef int32_t* rows = <int32_t*>data_ptr(originals)
    cdef Py_ssize_t count = 0, row
    for row in range(points.n):
        if rows[row] == row:
            rows[count] = row
            count += 1
        else:
            edges[row - count] = Edge(cores[row] if cores else 0, rows[row], row)
    return originals[:count]
