"""Building a k-d tree (cext/spatial/kdtree.h) in parallel: the top level by level, then whole subtrees."""

import numpy as np

from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.data.kernels cimport Rows
from twinclust.fast.engine.runtime.arena cimport Arena, data_ptr
from twinclust.fast.engine.runtime.cpu cimport round_up
from twinclust.fast.engine.runtime.executor cimport Executor

cdef enum:
    SUBTREE_HEIGHT = 7  # 4,096 rows stay in the cache while one thread takes them down to the leaves


cdef struct Build:
    const kdtree_kernels* kernels
    const KdTree* tree
    const Rows* rows
    int height
    bint to_leaves
    double* scratch


cdef void fill_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Build* job = <Build*>context
    job.kernels.fill(job.tree, job.rows, start, stop)


cdef void split_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Build* job = <Build*>context
    cdef Py_ssize_t first = job.tree.first_leaf >> job.height, node
    for node in range(first + start, first + stop):
        job.kernels.split(job.tree, node, job.height, job.to_leaves, job.scratch)


cdef class Tree:
    """Owns the memory that the C struct `KdTree` points into."""

    def __init__(self, Executor executor, Table points):
        cdef KdTree* tree = &self.tree
        while <Py_ssize_t>LEAF << tree.height < points.n:
            tree.height += 1
        tree.count, tree.columns, tree.first_leaf = points.n, points.d, <Py_ssize_t>1 << tree.height
        # The extra cache line keeps columns from sharing a cache set, and lets a vector read past the end.
        tree.stride, tree.box_stride = round_up(points.n, LEAF) + 8, round_up(2 * tree.first_leaf, 8) + 8
        order = np.empty(tree.stride, np.int32)
        self.order, tree.rows = order[:points.n], <int32_t*>data_ptr(order)
        self.arena = Arena()  # its own, since a tree may outlive its executor
        tree.values = <double*>self.arena.alloc(tree.stride * points.d * sizeof(double))
        tree.low = <double*>self.arena.alloc(tree.box_stride * (2 * points.d + 1) * sizeof(double))
        tree.high = tree.low + tree.box_stride * points.d
        tree.lowest_row = <int32_t*>(tree.high + tree.box_stride * points.d)
        build(executor, tree, &points.rows)


cdef int build(Executor executor, const KdTree* tree, const Rows* rows) except -1:
    """Copy the rows in, and split a level at a time. The last pass takes each subtree to its leaves."""
    scratch = np.empty(tree_scratch(rows.count))
    cdef Build job = Build(
        kdtree_for(executor.target), tree, rows, tree.height, False, <double*>data_ptr(scratch)
    )
    executor.parallel_for(fill_shard, &job, rows.count, 1 + rows.columns)
    # Threads need at least four subtrees to share.
    cdef int subtree_height = min(<int>SUBTREE_HEIGHT, tree.height - (2 if executor.threads > 1 else 0))
    cdef double nanoseconds
    while not job.to_leaves:
        job.to_leaves = job.height <= max(subtree_height, 0)
        nanoseconds = (<Py_ssize_t>LEAF << job.height) * (1 + 0.3 * rows.columns)
        nanoseconds *= 1 + job.height * job.to_leaves
        executor.parallel_for(split_shard, &job, tree.first_leaf >> job.height, nanoseconds, 1)
        job.height -= 1
    return 0


cdef Tree tree_of(Executor executor, Table points):
    """The table's tree, built on first use and then kept with it."""
    if "tree" not in points.derived:
        points.derived.setdefault("tree", Tree(executor, points))  # another thread's may be in use by now
    return points.derived["tree"]
