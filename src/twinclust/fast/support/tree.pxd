# cext/tree.h describes the layout, and cext/boxes.h has the kernels' ways to measure against it.

from libc.stdint cimport int32_t

from twinclust.fast.support.crew cimport Crew
from twinclust.fast.support.kernels cimport Rows
from twinclust.fast.support.table cimport Table


cdef extern from "tree.h" nogil:
    enum:
        LEAF

    ctypedef struct KdTree:
        Py_ssize_t count, columns
        int height
        Py_ssize_t first_leaf, stride
        double* values
        int32_t* rows
        Py_ssize_t box_stride
        double* low
        double* high
        int32_t* lowest_row

    ctypedef struct tree_kernels:
        void fill(const KdTree*, const Rows*, Py_ssize_t start, Py_ssize_t stop) nogil
        void split(const KdTree*, Py_ssize_t node, int height, bint to_leaves, double* scratch) nogil

    const tree_kernels* tree_for(int target)
    Py_ssize_t node_start(const KdTree*, Py_ssize_t node, int height)
    Py_ssize_t node_stop(const KdTree*, Py_ssize_t node, int height)
    Py_ssize_t tree_scratch(Py_ssize_t count)


# Tree(crew, points) builds one. The points must have been checked, and hold no NaN.
cdef class Tree:
    cdef KdTree tree
    cdef readonly object order  # the row at each place, as an int32 array
    cdef list buffers

    cdef void* take(self, Py_ssize_t count) except NULL


cdef KdTree outline(Py_ssize_t count, Py_ssize_t columns) noexcept
cdef Tree tree_of(Crew crew, Table points)
