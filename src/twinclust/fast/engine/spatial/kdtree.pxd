# cext/spatial/kdtree.h describes the layout.

from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.data.kernels cimport Rows
from twinclust.fast.engine.runtime.arena cimport Arena
from twinclust.fast.engine.runtime.executor cimport Executor


cdef extern from "spatial/kdtree.h" nogil:
    enum:
        LEAF, FAN_HEIGHT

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

    ctypedef struct kdtree_kernels:
        void fill(const KdTree*, const Rows*, Py_ssize_t start, Py_ssize_t stop) nogil
        void split(const KdTree*, Py_ssize_t node, int height, bint to_leaves, double* scratch) nogil

    const kdtree_kernels* kdtree_for(int target)
    Py_ssize_t node_start(const KdTree*, Py_ssize_t node, int height)
    Py_ssize_t node_stop(const KdTree*, Py_ssize_t node, int height)
    Py_ssize_t tree_scratch(Py_ssize_t count)


# Tree(executor, points) builds one. The points must have been checked, and hold no NaN.
cdef class Tree:
    cdef KdTree tree
    cdef readonly object order  # the row at each position, as an int32 array
    cdef Arena arena


cdef Tree tree_of(Executor executor, Table points)
