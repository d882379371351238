# cython: boundscheck=False, wraparound=False, cdivision=True
"""Rung 4: k-means on every core, with `nogil` and `prange`.

What changed: a row's search became a function that touches no Python object, so it needs no GIL, and
`prange` shares the rows among OpenMP's threads.
What it bought: up to the number of cores, once there are enough rows to pay for waking them.
The bits: kept, because each label is worked out by one thread, and the only sum across threads is of whole
numbers. The means stay on one thread: floats added in the order that threads arrive differ from run to run.

The library uses a pool of its own instead. Apple's compiler has no OpenMP; two packages that each bring a
copy of it can clash in one process; GNU's hangs in the child of a fork; and no `prange` hears Ctrl-C.
"""

import numpy as np

from cython.parallel cimport prange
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
    cdef Py_ssize_t row, changed = 0
    cdef int label
    for row in prange(points.shape[0], nogil=True, schedule="static"):
        label = nearest(&points[row, 0], &centres[0, 0], centres.shape[0], points.shape[1])
        changed += labels[row] != label  # in a prange, += makes a total for each thread, and adds them up
        labels[row] = label
    return changed


cdef int nearest(const double *point, const double *centres, Py_ssize_t k, Py_ssize_t d) noexcept nogil:
    """The number of the nearest of k centres, which lie end to end, d numbers each."""
    cdef int cluster, best = 0
    cdef double square, least = INFINITY
    for cluster in range(k):
        square = squared_distance(point, centres + cluster * d, d)
        if square < least:
            best, least = cluster, square
    return best


cdef inline double squared_distance(const double *a, const double *b, Py_ssize_t d) noexcept nogil:
    cdef double square = 0
    cdef Py_ssize_t column
    for column in range(d):
        square += (a[column] - b[column]) * (a[column] - b[column])
    return square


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
