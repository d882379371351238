"""The weight, mean and scatter of some rows: the twin of reference/moments.py.

One component's moments lie end to end in memory, in that order. `moments` is the plain loop. The kernel of
the same name in cext/mixture/moments.h skips the rows whose share is 0, which would add only zeros, and
gives each lane one sum, which it adds up in the same order.
"""

import numpy as np

from libc.string cimport memcpy, memset

from twinclust.fast.engine.data.kernels cimport Rows, value_at

from twinclust.contract.inputs import SMALLEST_SPREAD
from twinclust.contract.mixture import LAST_BITS, RUN, sample_numbers
from twinclust.fast.accel.mixture.constant_columns import constant_columns, first_others


cdef void moments(const Rows* rows, Py_ssize_t start, Py_ssize_t count, const double* shares,
                  int has_matrices, double* out, double* scratch) noexcept nogil:
    """Add up the deviations from the heaviest row, then move the sums to the mean."""
    cdef Py_ssize_t row, i, j, cell, pivot = 0, d = rows.columns
    cdef double* sums = out + 1
    cdef double* products = sums + d
    cdef double* deviation = scratch
    cdef double* shift = scratch
    for row in range(count):
        if shares[row] > shares[pivot]:
            pivot = row
    memset(out, 0, moments_size(d, has_matrices) * sizeof(double))
    for row in range(count):
        out[0] += shares[row]
        cell = 0
        for i in range(d):
            deviation[i] = value_at(rows, start + row, i) - value_at(rows, start + pivot, i)
            sums[i] += shares[row] * deviation[i]
            for j in range(0 if has_matrices else i, i + 1):
                products[cell] += shares[row] * deviation[i] * deviation[j]
                cell += 1
    if not out[0]:
        return
    cell = 0
    for i in range(d):
        shift[i] = sums[i] / out[0]
        for j in range(0 if has_matrices else i, i + 1):
            products[cell] -= sums[i] * shift[j]
            cell += 1
        sums[i] = value_at(rows, start + pivot, i) + shift[i]


cdef void merge(double* into, const double* other, Py_ssize_t d, bint has_matrices,
                double* gap) noexcept nogil:
    """The moments of two sets of rows together: their own scatters, and that of their two means."""
    if not into[0]:
        memcpy(into, other, moments_size(d, has_matrices) * sizeof(double))
        return
    if not other[0]:
        return
    cdef const double* a = into
    cdef const double* b = other
    if a[0] < b[0]:  # step from the heavier mean
        a, b = b, a
    cdef double part = b[0] / (a[0] + b[0]), pull = a[0] * part, line
    cdef Py_ssize_t i, j, cell = 1 + d
    for i in range(d):
        gap[i] = b[1 + i] - a[1 + i]
        into[1 + i] = a[1 + i] + part * gap[i]
        line = pull * gap[i]
        for j in range(0 if has_matrices else i, i + 1):
            into[cell] = into[cell] + other[cell] + line * gap[j]
            cell += 1
    into[0] += other[0]


cdef spreads(rows, weights):
    """A scale for each column that neither outliers nor the space between clusters can inflate."""
    if weights is None:
        sample = rows[sample_numbers(len(rows))]
    else:
        weighty = np.flatnonzero(weights)
        sample = rows[weighty[sample_numbers(len(weighty))]]
    if len(sample) < len(rows):
        sample = np.vstack([sample, first_others(rows, weights, constant_columns(sample), sample[0])])
    columns = np.array(sample.T, float, order="C")
    columns.sort()
    gaps = np.diff(columns, prepend=columns[:, :1])
    gaps[gaps <= LAST_BITS * abs(columns)] = 0
    distinct = np.sort(np.where(gaps > 0, columns, np.nan))  # NaN sorts last, and `fmin` passes over it
    tightest = np.fmin.reduce(distinct[:, RUN:] - distinct[:, :-RUN], axis=1, initial=np.inf)
    gaps.sort()  # the zeros between equal values come first
    counts = np.count_nonzero(gaps, axis=1)
    if not counts.any():
        return np.ones(len(columns))
    medians = gaps[np.arange(len(gaps)), len(sample) - counts + (counts - 1) // 2]
    found = np.maximum(np.minimum(medians, tightest) * counts / 2, SMALLEST_SPREAD)
    return np.where(counts, found, found[counts > 0].min())
