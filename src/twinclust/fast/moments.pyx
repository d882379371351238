"""One component's weight, mean and scatter: the twin of reference/moments.py.

The kernel in cext/mixture/moments.h skips the rows whose r is 0, which would add only zeros, and gives each
lane one of these sums. Threads call `merge`, so that is in accel/mixture/summaries.pyx.
"""

import numpy as np


def moments(const double[:, ::1] points, const double[::1] r, bint has_matrices):
    """N = Σ r, μ = Σ r·x / N and S = Σ r·(x − μ)(x − μ)ᵀ, with x measured from the heaviest row."""
    cdef Py_ssize_t row, i, j, cell, d = points.shape[1], origin = np.argmax(r)
    cdef double[::1] x = np.empty(d), sums = np.zeros(d), offset = np.empty(d), mean = np.zeros(d)
    cdef double[::1] scatter = np.zeros(d * (d + 1) // 2 if has_matrices else d)
    cdef double weight = 0
    for row in range(points.shape[0]):
        weight, cell = weight + r[row], 0
        for i in range(d):
            x[i] = points[row, i] - points[origin, i]
            sums[i] += r[row] * x[i]
            for j in range(0 if has_matrices else i, i + 1):
                scatter[cell] += r[row] * x[i] * x[j]
                cell += 1
    if not weight:
        return weight, mean.base, scatter.base
    cell = 0
    for i in range(d):
        offset[i] = sums[i] / weight
        mean[i] = points[origin, i] + offset[i]
        for j in range(0 if has_matrices else i, i + 1):
            scatter[cell] -= sums[i] * offset[j]
            cell += 1
    return weight, mean.base, scatter.base
