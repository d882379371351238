"""BIRCH: the twin of reference/birch.py.

Each row's place depends on all those before it, so there is nothing for threads to share. Beyond the
reference, a node keeps its features in arrays and changes them in place, and SIMD measures the means.
"""

from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals

from twinclust.fast.accel.birch.nearest_feature cimport plan, squared_distances
from twinclust.fast.distance cimport prepare, squared_distance
from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.runtime.executor cimport Executor

from twinclust.contract.birch import Feature, check_birch


def birch(points: Any, threshold: float = 0.5, branching_factor: int = 50, tree: Any = None) -> list[Feature]:
    """Insert each point in a new tree, or in a copy of an earlier one, and return the root node."""
    cdef Table rows = prepare(points)
    check_birch(threshold, branching_factor, tree, rows.d)
    cdef TreeBuilder builder = TreeBuilder(rows, threshold, min(branching_factor, 2**62))
    cdef Node root = node_of(tree or [], rows.d)
    cdef Node new = node_of([Feature(1, np.zeros(rows.d), 0.0, [])], rows.d)  # holds each row in turn
    cdef Py_ssize_t row, column
    for row in range(rows.n):
        for column in range(rows.d):
            new.means[0, column] = rows.at(row, column)
        builder.insert(root, new)
        if root.count > builder.branching_factor:
            root = builder.split(root)
        PyErr_CheckSignals()
    return root.features()


cdef class Node:
    """`count` features, in arrays that have room for more."""

    cdef Py_ssize_t count
    cdef double[:, ::1] means
    cdef double[::1] sizes, scatters, squares  # `squares` is scratch for the distances to a point
    cdef list children  # of each feature: a node, or None

    def __init__(self, Py_ssize_t room, Py_ssize_t d):
        self.means, self.children = np.empty((room, d)), []
        self.sizes, self.scatters, self.squares = np.empty((3, room))

    cdef put(self, Py_ssize_t i, Node source, Py_ssize_t j):
        """Overwrite feature i, or add one if i is `count`, with feature j of a node."""
        cdef Py_ssize_t column
        if i == len(self.sizes):
            self.means = np.vstack([self.means, self.means])
            self.sizes, self.scatters, self.squares = np.tile([self.sizes, self.scatters, self.squares], 2)
        if i == self.count:
            self.children.append(None)
            self.count += 1
        self.sizes[i], self.scatters[i] = source.sizes[j], source.scatters[j]
        self.children[i] = source.children[j]
        for column in range(self.means.shape[1]):
            self.means[i, column] = source.means[j, column]

    cdef replace_by_two(self, Py_ssize_t i, Node pair):
        """Put the two features of a node in the place of feature i."""
        cdef Py_ssize_t j
        for j in range(self.count, i + 1, -1):
            self.put(j, self, j - 1)
        self.put(i, pair, 0)
        self.put(i + 1, pair, 1)

    cdef inline double joint_scatter(self, Py_ssize_t i, Node other, Py_ssize_t j, double square) noexcept:
        """The scatter that `merge` would give."""
        cdef double between = square * (self.sizes[i] * (other.sizes[j] / (self.sizes[i] + other.sizes[j])))
        return self.scatters[i] + other.scatters[j] + between

    cdef void merge(self, Py_ssize_t i, Node other, Py_ssize_t j, double square) noexcept:
        """Add feature j of a node to feature i. `square` is the squared distance between their means."""
        cdef Py_ssize_t column
        self.scatters[i] = self.joint_scatter(i, other, j, square)
        self.sizes[i] += other.sizes[j]
        cdef double fraction = other.sizes[j] / self.sizes[i]
        for column in range(self.means.shape[1]):
            self.means[i, column] += (other.means[j, column] - self.means[i, column]) * fraction

    cdef list features(self):
        cdef Py_ssize_t i
        means = np.array(self.means[: self.count])
        return [
            Feature(int(self.sizes[i]), means[i], self.scatters[i], (<Node>child).features() if child else [])
            for i, child in enumerate(self.children)
        ]


cdef Node node_of(list features, Py_ssize_t d):
    cdef Node node = Node(max(len(features), 8), d)
    cdef Py_ssize_t i
    for i, (size, mean, scatter, children) in enumerate(features):
        node.sizes[i], node.means.base[i], node.scatters[i] = size, mean, scatter
        node.children.append(node_of(children, d) if children else None)
    node.count = len(features)
    return node


cdef class TreeBuilder:
    """The rules by which nodes grow."""

    cdef Executor executor
    cdef bint is_plain
    cdef double threshold
    cdef Py_ssize_t branching_factor, d

    def __init__(self, Table points, double threshold, Py_ssize_t branching_factor):
        self.executor = Executor(<double>points.n * points.d * min(points.n, branching_factor))
        self.is_plain = plan(self.executor) == "plain loop"
        self.threshold, self.branching_factor, self.d = threshold, branching_factor, points.d

    cdef void measure(self, Node node, Node other, Py_ssize_t j) noexcept:
        """Fill `node.squares` with the squared distances to feature j of a node."""
        cdef Py_ssize_t i
        if self.is_plain:
            for i in range(node.count):
                node.squares[i] = squared_distance(node.means, i, other.means, j)
        else:
            squared_distances(
                self.executor, &node.means[0, 0], node.count, self.d, &other.means[j, 0], &node.squares[0]
            )

    cdef insert(self, Node node, Node new):
        """Go down by the nearest means. Join the subcluster there if it stays within the threshold."""
        cdef Py_ssize_t i = 0, j
        if not node.count:
            return node.put(0, new, 0)
        self.measure(node, new, 0)
        cdef double square = node.squares[0]
        for j in range(1, node.count):
            if node.squares[j] < square:
                i, square = j, node.squares[j]
        cdef Node child = node.children[i]
        if child is not None:
            self.insert(child, new)
            if child.count > self.branching_factor:
                node.replace_by_two(i, self.split(child))
            else:
                node.merge(i, new, 0, square)
        elif node.joint_scatter(i, new, 0, square) / (node.sizes[i] + 1) <= self.threshold * self.threshold:
            node.merge(i, new, 0, square)
        else:
            node.put(node.count, new, 0)

    cdef Node split(self, Node node):
        """Divide a full node between its two farthest features, and return a parent for each half."""
        cdef Py_ssize_t a = 0, b = 1, i, j
        cdef double widest = -1, to_a, to_b
        for i in range(node.count):
            self.measure(node, node, i)
            for j in range(i + 1, node.count):
                if node.squares[j] > widest:
                    a, b, widest = i, j, node.squares[j]
        cdef Node first = Node(node.count, self.d), second = Node(node.count, self.d), half
        for i in range(node.count):
            to_a = squared_distance(node.means, i, node.means, a)
            to_b = squared_distance(node.means, i, node.means, b)
            half = first if i == a or to_a < to_b else second
            half.put(half.count, node, i)
        cdef Node parents = Node(2, self.d)
        for i, half in enumerate([first, second]):
            parents.put(i, half, 0)
            for j in range(1, half.count):
                parents.merge(i, half, j, squared_distance(parents.means, i, half.means, j))
            parents.children[i] = half
        return parents
