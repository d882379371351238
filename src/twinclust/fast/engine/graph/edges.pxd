from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport Table


cdef extern from "graph/edge.h" nogil:
    ctypedef struct Edge:
        double weight
        int32_t row, partner

    const int32_t NO_ROW
    Edge no_edge()
    Edge lower_row_first(Edge edge)
    bint precedes(Edge a, Edge b)


cdef new_edges(Py_ssize_t count)
cdef sorted_edges(edges)
cdef distinct_rows(Table points, const double* cores, Edge* edges)
