"""The formulas of reference/linkage.py, which every route shares. `lance_williams` is in the .pxd."""

import numpy as np

from twinclust.fast.engine.data.dense_rows cimport Table


cdef inline double difference(Centroids self, Py_ssize_t a, Py_ssize_t b, Py_ssize_t column) noexcept nogil:
    cdef double rows = self.points.at(b, column) - self.points.at(a, column)
    return rows + (self.offsets[b, column] - self.offsets[a, column])


cdef class Centroids:
    """Each is held as an offset from its cluster's lowest row."""

    def __init__(self, Table points, Method method):
        self.points, self.method = points, method
        self.offsets, self.sizes = np.zeros((points.n, points.d)), np.ones(points.n, np.intc)

    cdef double dissimilarity(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        cdef double square = 0, x, na = self.sizes[a], nb = self.sizes[b]
        cdef Py_ssize_t column
        for column in range(self.points.d):
            x = difference(self, a, b, column)
            square += x * x
        return 2 * na * nb / (na + nb) * square if self.method == WARD else square

    cdef void merge(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        cdef double f = fraction_of_b(self.method, self.sizes[a], self.sizes[b])
        cdef Py_ssize_t column
        for column in range(self.points.d):
            self.offsets[a, column] += difference(self, a, b, column) * f
        self.sizes[a] += self.sizes[b]
        self.sizes[b] = 0
