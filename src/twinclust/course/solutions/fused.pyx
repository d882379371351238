"""Distances in Cython, with the bits of a plain loop."""

import numpy as np

from libc cimport math


def centre_distances(const double[:, ::1] points, const double[:, ::1] centres):
    cdef double[:, ::1] distances = np.empty((points.shape[0], centres.shape[0]))
    cdef Py_ssize_t row, cluster, column
    cdef double step, square
    for row in range(points.shape[0]):
        for cluster in range(centres.shape[0]):
            square = 0
            for column in range(points.shape[1]):
                step = points[row, column] - centres[cluster, column]
                square += step * step
            distances[row, cluster] = math.sqrt(square)
    return np.asarray(distances)
