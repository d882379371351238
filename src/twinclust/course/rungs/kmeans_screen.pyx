# cython: boundscheck=False, wraparound=False, cdivision=True
"""Rung 8: k-means with a float32 screen and an exact recheck.

What changed: ‖x − c‖² is ‖x‖² + ‖c‖² − 2 x·c, and ‖x‖² is the same for every centre. So one product of
float32 matrices estimates every comparison. Centres whose estimates are too close to call are then measured
as in rung 3.
What it bought: twice the numbers in each instruction, fused multiply-adds, and a tuned BLAS. The gain grows
with the columns and the centres.
The bits: kept, though the estimates have none of them. In any order of operations an estimate is off by less
than (d + 4) × 2⁻²³ × (‖x‖ + ‖c‖)², so the nearest centre is within twice that of the least estimate.
"""

import numpy as np

from libc.math cimport INFINITY

cdef Py_ssize_t BLOCK = 512  # rows whose estimates fit in the cache together
cdef double UNDERFLOW = 1e-30  # more than float32 can lose among its smallest numbers


def lloyd(points, start, int max_iter=300):
    centres = np.array(start, dtype=np.float64)
    labels = np.full(len(points), -1, dtype=np.intc)
    # The error grows with the rows' lengths, so the screen sees them about their mean, and at most 1 wide.
    origin = points.mean(axis=0)
    scale = max(np.abs(points - origin).max(), np.abs(centres - origin).max()) or 1.0
    rough = ((points - origin) / scale).astype(np.float32)
    lengths = np.linalg.norm(rough, axis=1)
    for iteration in range(max_iter + 1):
        if iteration:
            move(points, labels, centres)
        rough_centres = ((centres - origin) / scale).astype(np.float32)
        squares = (rough_centres * rough_centres).sum(axis=1)
        errors = (points.shape[1] + 4) * 2.0 ** -23 * (lengths + np.sqrt(squares.max())) ** 2 + UNDERFLOW
        factors, changed = -2 * rough_centres.T, 0
        for first in range(0, len(points), BLOCK):
            rows = slice(first, first + BLOCK)
            estimates = rough[rows] @ factors + squares
            changed += recheck(points[rows], centres, estimates, errors[rows], labels[rows])
        if not changed:
            break
    return centres, labels


cdef Py_ssize_t recheck(
    const double[:, ::1] points, double[:, ::1] centres, float[:, ::1] estimates, float[:] errors,
    int[::1] labels,
):
    """Label each row exactly, given estimates each off by at most the row's error. Count the changes."""
    cdef Py_ssize_t[::1] likeliest = np.argmin(estimates, axis=1)
    cdef Py_ssize_t row, changed = 0
    cdef int cluster, nearest, candidates
    cdef float limit
    cdef double square, least
    for row in range(points.shape[0]):
        nearest, least, candidates = likeliest[row], INFINITY, 0
        limit = estimates[row, nearest] + 2 * errors[row]
        for cluster in range(centres.shape[0]):
            candidates += estimates[row, cluster] <= limit
        if candidates > 1:
            for cluster in range(centres.shape[0]):
                if estimates[row, cluster] <= limit:
                    square = squared_distance(&points[row, 0], &centres[cluster, 0], points.shape[1])
                    if square < least:
                        nearest, least = cluster, square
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
