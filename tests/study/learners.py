"""Functions as a learner might write them."""

NEAREST = """
def square(a, b):
    total = 0.0
    for x, y in zip(a, b):
        total += (x - y) * (x - y)
    return total


def nearest(rows, middles):
    squares = [[square(a, b) for b in middles] for a in rows]
    return [row.index(min(row)) for row in squares]
"""

UNTYPED_CYTHON = """
import numpy as np

cdef square(double[:, :] a, double[:, :] b, int i, int c):
    cdef double total = 0
    for j in range(a.shape[1]):
        total += (a[i, j] - b[c, j]) * (a[i, j] - b[c, j])
    return total

def nearest(double[:, :] points, double[:, :] centres):
    cdef int i, c
    labels = np.zeros(points.shape[0], dtype=np.intp)
    for i in range(points.shape[0]):
        best = np.inf
        for c in range(centres.shape[0]):
            found = square(points, centres, i, c)
            if found < best:
                best = found
                labels[i] = c
    return labels
"""
