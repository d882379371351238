"""Building a k-d tree (cext/spatial/kdtree.h) on every thread: the top level by level, then whole subtrees."""

import numpy as np

from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.data.kernels cimport Rows
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.cpu cimport round_up
from twinclust.fast.engine.runtime.executor cimport Executor

cdef enum:
    SUBTREE_HEIGHT = 7  # 4,096 rows stay in the cache while one thread takes them down to the leaves
    LINE = 64


cdef struct Building:
    const kdtree_kernels* kernels
    const KdTree* tree
    const Rows* rows
    int height
    bint to_leaves
    double* scratch


cdef void fill_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Building* job = <Building*>context
    job.kernels.fill(job.tree, job.rows, start, stop)


cdef void split_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Building* job = <Building*>context
    cdef Py_ssize_t first = job.tree.first_leaf >> job.height, node
    for node in range(first + start, first + stop):
        job.kernels.split(job.tree, node, job.height, job.to_leaves, job.scratch)


cdef KdTree outline(Py_ssize_t count, Py_ssize_t columns) noexcept:
    """The shape of the tree over so many rows, with no arrays yet."""
    cdef int height = 0
    while <Py_ssize_t>LEAF << height < count:
        height += 1
    cdef Py_ssize_t leaves = <Py_ssize_t>1 << height
    # The extra line keeps columns from sharing a cache set, and lets a vector read past the last node.
    return KdTree(count, columns, height, leaves, round_up(count, LEAF) + 8, NULL, NULL,
                  round_up(2 * leaves, 8) + 8, NULL, NULL, NULL)


cdef class Tree:
    def __init__(self, Executor executor, Table points):
        cdef KdTree* tree = &self.tree
        self.tree, self.buffers = outline(points.n, points.d), []
        order, scratch = np.empty(tree.stride, np.int32), np.empty(tree_scratch(points.n))
        self.order, tree.rows = order[:points.n], <int32_t*>data_ptr(order)
        tree.values = <double*>self.take(tree.stride * points.d)
        tree.low = <double*>self.take(tree.box_stride * (2 * points.d + 1))
        tree.high = tree.low + tree.box_stride * points.d
        tree.lowest_row = <int32_t*>(tree.high + tree.box_stride * points.d)

        cdef Building job = Building(
            kdtree_for(executor.target), tree, &points.rows, tree.height, False, <double*>data_ptr(scratch)
        )
        executor.parallel_for(fill_shard, &job, points.n, 1 + points.d)
        cdef int subtree = min(<int>SUBTREE_HEIGHT, tree.height - (2 if executor.threads > 1 else 0))
        cdef double nanoseconds
        while not job.to_leaves:
            job.to_leaves = job.height <= max(subtree, 0)
            nanoseconds = (<Py_ssize_t>LEAF << job.height) * (1 + 0.3 * points.d)
            executor.parallel_for(split_shard, &job, tree.first_leaf >> job.height,
                     nanoseconds * (1 + job.height * job.to_leaves), 1)
            job.height -= 1

    cdef void* take(self, Py_ssize_t count) except NULL:
        """Doubles that start on a cache line and last as long as the tree, which may outlive its executor."""
        self.buffers.append(buffer := np.empty(count + LINE // 8))
        return <void*>round_up(<Py_ssize_t>data_ptr(buffer), LINE)


cdef Tree tree_of(Executor executor, Table points):
    """The table's tree, built on first use and then kept with it."""
    if "tree" not in points.derived:
        points.derived.setdefault("tree", Tree(executor, points))  # another thread's may be in use by now
    return points.derived["tree"]
