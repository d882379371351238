# cython: boundscheck=False, wraparound=False, cdivision=True
"""Rung 3: k-means in typed Cython.

What changed: the loops of rung 1 are back, and every variable in them has a C type. A `double[:, ::1]` is a
view of an array whose rows are contiguous. The first line stops Cython from checking each index.
What it bought: the largest step of all. No object is made in the inner loop, and a square stays in a
register, where NumPy wrote it to memory.
The bits: kept. A C double is a Python float, and the operations are the same, in the same order. That holds
only while the compiler may not fuse a multiply with an add: build with -ffp-contract=off.
"""

import numpy as np

from libc.math cimport INFINITY


def lloyd(const double[:, ::1] points, start, int max_iter=300):
    centres = np.array(start, dtype=np.float64)
    labels = np.full(points.shape[0], -1, dtype=np.intc)
    assign(points, centres, labels)
    for _ in range(max_iter):
        move(points, labels, centres)
        if not assign(points, centres, labels):
            break
    return centres, labels


cdef Py_ssize_t assign(const double[:, ::1] points, const double[:, ::1] centres, int[::1] labels):
    """Give each point to its nearest centre, the lowest if several tie. Count the labels that change."""
    cdef Py_ssize_t row, column, changed = 0
    cdef int cluster, nearest
    cdef double step, square, least
    for row in range(points.shape[0]):
        nearest, least = 0, INFINITY
        for cluster in range(centres.shape[0]):
            square = 0
            for column in range(points.shape[1]):
                step = points[row, column] - centres[cluster, column]
                square += step * step
            if square < least:
                nearest, least = cluster, square
        changed += labels[row] != nearest
        labels[row] = nearest
    return changed


cdef void move(const double[:, ::1] points, int[::1] labels, double[:, ::1] centres):
    """Put each centre at the mean of its points, if it has any."""
    cdef double[:, ::1] sums = np.zeros_like(centres)
    cdef Py_ssize_t[::1] sizes = np.bincount(labels, minlength=centres.shape[0])
    cdef Py_ssize_t row, cluster, column
    for row in range(points.shape[0]):
        for column in range(points.shape[1]):
            sums[labels[row], column] += points[row, column]
    for cluster in range(centres.shape[0]):
        if sizes[cluster]:
            for column in range(points.shape[1]):
                centres[cluster, column] = sums[cluster, column] / sizes[cluster]
