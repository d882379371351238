# cython: boundscheck=False, wraparound=False, cdivision=True
"""Rung 7: k-means with Hamerly's bounds (2010).

What changed: each row of rung 3 keeps an upper bound on the distance to its own centre, and a lower bound
on the distance to any other. When centres move, the triangle inequality loosens both by no more than the
moves. While upper < lower the label cannot have changed, and the row is skipped.
What it bought: nothing in the first iterations, and most of the work in the last, when centres hardly move.
It pays best on few columns, where a row's second-nearest centre is well behind its nearest.
The bits: kept. Every bound is widened by far more than rounding could shift it, so a row is skipped only
where the plain loop is sure to agree. A tie is never skipped.
"""

import numpy as np

from libc.math cimport INFINITY, sqrt

# A distance over d columns is off by under (d + 2) × 2⁻⁵³ of itself: less than this, up to a million columns.
cdef double UP = 1 + 2.0 ** -30, DOWN = 1 - 2.0 ** -30


def lloyd(const double[:, ::1] points, start, int max_iter=300):
    centres = np.array(start, dtype=np.float64)
    labels = np.zeros(points.shape[0], dtype=np.intc)
    upper, lower = np.full(points.shape[0], np.inf), np.zeros(points.shape[0])
    assign(points, centres, labels, upper, lower)
    for _ in range(max_iter):
        before = centres.copy()
        move(points, labels, centres)
        loosen(np.linalg.norm(centres - before, axis=1) * UP, labels, upper, lower)
        if not assign(points, centres, labels, upper, lower):
            break
    return centres, labels


cdef void loosen(const double[::1] moves, int[::1] labels, double[::1] upper, double[::1] lower):
    """Keep both bounds true, now that each centre has gone at most as far as `moves` says."""
    cdef double[::1] others = np.array([np.delete(moves, own).max(initial=0) for own in range(len(moves))])
    cdef Py_ssize_t row
    for row in range(labels.shape[0]):
        upper[row] = (upper[row] + moves[labels[row]]) * UP
        lower[row] = (lower[row] - others[labels[row]]) * DOWN


cdef Py_ssize_t assign(
    const double[:, ::1] points, double[:, ::1] centres, int[::1] labels, double[::1] upper, double[::1] lower
):
    """Search anew, and set both bounds, for each row that they do not settle. Count the changed labels."""
    cdef Py_ssize_t row, changed = 0, d = points.shape[1]
    cdef int cluster, nearest
    cdef double square, least, second
    for row in range(points.shape[0]):
        if upper[row] < lower[row]:
            continue
        upper[row] = sqrt(squared_distance(&points[row, 0], &centres[labels[row], 0], d)) * UP
        if upper[row] < lower[row]:  # one distance tightened it enough
            continue
        nearest, least, second = 0, INFINITY, INFINITY
        for cluster in range(centres.shape[0]):
            square = squared_distance(&points[row, 0], &centres[cluster, 0], d)
            if square < least:
                nearest, least, second = cluster, square, least
            elif square < second:
                second = square
        upper[row], lower[row] = sqrt(least) * UP, sqrt(second) * DOWN
        changed += labels[row] != nearest
        labels[row] = nearest
    return changed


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
