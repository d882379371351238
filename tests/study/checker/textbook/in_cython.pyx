# cython: boundscheck=False, wraparound=False
"""The algorithms as a student might write them in Cython; and two that step outside their arrays."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, sqrt


cdef double square(double[:, ::1] a, int i, double[:, ::1] b, int j) noexcept nogil:
    cdef double total = 0
    cdef int c
    for c in range(a.shape[1]):
        total += (a[i, c] - b[j, c]) ** 2
    return total


def kmeans(double[:, ::1] X, double[:, ::1] C):
    cdef long[::1] labels = np.full(X.shape[0], -1, "l")
    cdef int i, j, c, count, best
    cdef bint changed = True
    while changed:
        changed = False
        for i in range(X.shape[0]):
            best = 0
            for j in range(C.shape[0]):
                if square(X, i, C, j) < square(X, i, C, best):
                    best = j
            changed |= labels[i] != best
            labels[i] = best
        for j in set(labels):
            for c in range(X.shape[1]):
                C[j, c], count = 0, 0
                for i in range(X.shape[0]):
                    if labels[i] == j:
                        C[j, c] += X[i, c]
                        count += 1
                C[j, c] /= count
    return C, labels


def dbscan(double[:, ::1] X, double eps, int min_samples):
    cdef int i, j, n = X.shape[0]
    near = [[j for j in range(n) if sqrt(square(X, i, X, j)) <= eps] for i in range(n)]
    labels = [-1] * n
    for i in range(n):
        stack = [i] if len(near[i]) >= min_samples else []
        while stack:
            j = stack.pop()
            if labels[j] == -1:
                labels[j] = i
                stack += near[j] if len(near[j]) >= min_samples else []
    return labels


@cython.boundscheck(False)
def one_centre_too_many(double[:, ::1] X, double[:, ::1] C):
    cdef int j
    return [np.argmin([square(X, i, C, j) for j in range(C.shape[0] + 1)]) for i in range(X.shape[0])]


def behind_a_pointer(double[:, ::1] X, double[:, ::1] C):
    cdef double *values = &X[0, 0]
    return [values[X.shape[0] * X.shape[1]] < INFINITY] * X.shape[0]
