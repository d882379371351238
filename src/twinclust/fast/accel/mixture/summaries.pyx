"""A `Summary` packed into one array, so that threads can make and merge summaries without Python:

    log-likelihood | the first component's weight, mean and scatter | the second's | ...
"""

import numpy as np

from libc.string cimport memcpy

from twinclust.fast.engine.runtime.arena cimport data_ptr

from twinclust.contract.mixture import Summary


cdef class SummaryLayout:
    def __init__(self, Py_ssize_t k, Py_ssize_t d, bint has_matrices):
        self.k, self.d, self.has_matrices = k, d, has_matrices
        self.moments_size = 1 + d + (d * (d + 1) // 2 if has_matrices else d)
        self.size, self.last = 1 + k * self.moments_size, object()

    cdef views(self, packed):
        rows = packed[1:].reshape(self.k, -1)
        return Summary(packed.item(0), rows[:, 0], rows[:, 1 : 1 + self.d], rows[:, 1 + self.d :])

    cdef unpack(self, packed):
        """The summary is remembered, because it usually comes straight back and then needs no packing."""
        self.last, self.last_packed = self.views(packed), packed
        return self.last

    cdef pack(self, summary):
        if summary is self.last:
            return self.last_packed
        packed = np.empty(self.size)
        packed[0] = summary[0]
        for view, part in zip(self.views(packed)[1:], summary[1:], strict=True):
            if np.shape(part) != view.shape:
                raise ValueError(f"a part of the summary has the shape {np.shape(part)}, not {view.shape}")
            view[:] = part
        return packed

    cdef as_arrays(self, summary):
        """Any caller's summary, with its parts as float64 arrays of the right shapes."""
        return summary if summary is self.last else self.unpack(self.pack(summary))

    cdef merge(self, a, b):
        both, other, step = self.pack(a).copy(), self.pack(b), np.empty(self.d)
        self.merge_packed(<double*>data_ptr(both), <double*>data_ptr(other), <double*>data_ptr(step))
        return self.unpack(both)

    cdef void merge_packed(self, double* into, const double* other, double* step) noexcept nogil:
        """`step` is scratch for d numbers."""
        cdef Py_ssize_t component, start
        into[0] += other[0]
        for component in range(self.k):
            start = 1 + component * self.moments_size
            if not into[start]:  # it has no weight so far
                memcpy(into + start, other + start, self.moments_size * sizeof(double))
            elif other[start]:
                merge_moments(into + start, other + start, self.d, self.has_matrices, step)


cdef void merge_moments(double* into, const double* other, Py_ssize_t d, bint has_matrices,
                        double* step) noexcept nogil:
    """`merge` of reference/moments.py. The weight is at [0], the mean from [1], the scatter from [1 + d]."""
    cdef const double* a = into
    cdef const double* b = other
    if a[0] < b[0]:  # start from the heavier mean
        a, b = b, a
    cdef double part = b[0] / (a[0] + b[0]), weight_between = a[0] * part, row_factor
    cdef Py_ssize_t i, j, cell = 1 + d
    for i in range(d):
        step[i] = b[1 + i] - a[1 + i]
        into[1 + i] = a[1 + i] + part * step[i]
        row_factor = weight_between * step[i]
        for j in range(0 if has_matrices else i, i + 1):
            into[cell] = into[cell] + other[cell] + row_factor * step[j]
            cell += 1
    into[0] += other[0]
