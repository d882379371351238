"""A checked cluster number for each row, and each cluster's rows."""

import numpy as np

from libc.stdint cimport int32_t

from twinclust.fast.engine.data.dense_rows cimport as_numbers
from twinclust.fast.engine.runtime.arena cimport data_ptr

from twinclust.contract.labels import NOISE, as_labels


cdef bint in_range(array) except -1:
    """Whether whole numbers are all labels. In a short array, finding the extremes' places is quickest."""
    return array[array.argmin()] >= NOISE and array[array.argmax()] < len(array)


cdef class Labelling:
    """Its clusters are 0 to k − 1, where k is at least `fewest`. Some may be empty. Noise is in none."""

    def __init__(self, labels, Py_ssize_t n, Py_ssize_t fewest=0):
        array = as_numbers(labels)
        if array is None or array.shape != (n,) or array.dtype.kind not in "iu" or not in_range(array):
            array = as_labels(labels, n)
        self.array = np.array(array, np.int32)
        self.labels, self.n = <int32_t*>data_ptr(self.array), n
        cdef Py_ssize_t row, cluster
        self.k = fewest
        for row in range(n):
            self.k = max(self.k, self.labels[row] + 1)
        # A counting sort. Each cluster's cursor ends where the next cluster starts.
        self.buffer = np.zeros(self.k + 2 + n, np.int32)
        self.starts = <int32_t*>data_ptr(self.buffer)
        self.rows = self.starts + self.k + 2
        for row in range(n):
            self.starts[self.labels[row] + 2] += self.labels[row] >= 0
        for cluster in range(self.k):
            self.starts[cluster + 2] += self.starts[cluster + 1]
        for row in range(n):
            if self.labels[row] >= 0:
                self.rows[self.starts[self.labels[row] + 1]] = row
                self.starts[self.labels[row] + 1] += 1

    cdef Py_ssize_t used(self) noexcept:
        """The number of clusters that have rows."""
        cdef Py_ssize_t cluster, count = 0
        for cluster in range(self.k):
            count += self.size(cluster) > 0
        return count
