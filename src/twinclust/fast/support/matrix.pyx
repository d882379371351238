"""Precomputed distances, square or condensed, read in place and refused in the contract's words."""

import numpy as np

from libc.math cimport INFINITY, fabs

from twinclust.fast.metrics cimport Findings, pairs_for
from twinclust.fast.support.crew cimport Crew, PerWorker, address, share
from twinclust.fast.support.kernels cimport MOST_LANES, SCALAR, Rows, value_at
from twinclust.fast.support.table cimport as_numbers
from twinclust.fast.support.triangle cimport triangle_for

from twinclust.contract import metrics

cdef double LARGEST_DISTANCE = metrics.LARGEST_DISTANCE, ROUNDING = metrics.ROUNDING
cdef object FLOAT32 = np.dtype("f4"), FLOAT64 = np.dtype("f8")

cdef enum:
    BAND = 32  # rows compared with their mirror image at a time, so that both stay in the cache


cdef struct Survey:
    Rows values
    int target
    PerWorker findings


cdef inline bint is_distance(double value) noexcept nogil:
    return 0 <= value <= LARGEST_DISTANCE or value == INFINITY


cdef inline double gap(const Rows* values, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    return fabs(value_at(values, i, j) - (value_at(values, j, i) if i != j else 0))


cdef void condensed_shard(void* owner, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Survey* job = <Survey*>owner
    if not triangle_for(job.target).are_distances(&job.values, start, stop, LARGEST_DISTANCE):
        (<Findings*>share(job.findings, worker)).broken = True


cdef void square_shard(void* owner, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Survey* job = <Survey*>owner
    cdef Findings* found = <Findings*>share(job.findings, worker)
    while start < stop:
        pairs_for(job.target).survey(&job.values, start, min(start + BAND, stop), found)
        start += BAND


cdef as_floats(array):
    """An array of numbers as aligned float32 or float64, end to end. It is copied only if it must be."""
    array = np.ascontiguousarray(array, FLOAT32 if array.dtype == FLOAT32 else FLOAT64)
    return array if array.flags.aligned else array.copy()


cdef class Matrix:
    def __init__(self, distances):
        array = as_numbers(distances)
        if array is None or array.ndim not in (1, 2) or not array.size:
            array = np.array(metrics.as_matrix(distances))
        self.condensed = array.ndim == 1
        self.n = metrics.condensed_rows(len(array)) if self.condensed else len(array)
        if not self.condensed:
            metrics.check_square(len(array), array.shape[1])
        self.array = as_floats(array)
        self.values = Rows(address(self.array), self.n, self.n, self.array.itemsize == 4)
        self.check()

    cdef int check(self) except -1:
        cdef Crew crew = Crew(self.array.size)
        cdef int target = crew.target if self.n >= MOST_LANES else SCALAR
        cdef Survey survey = Survey(self.values, target, crew.take_each(sizeof(Findings)))
        if self.condensed:
            crew.run(condensed_shard, &survey, self.array.size, 0.15)
        else:
            crew.run(square_shard, &survey, self.n, 0.3 * self.n, BAND)
        cdef Findings found = Findings(0, 0, False), part
        for worker in range(crew.threads):
            part = (<Findings*>share(survey.findings, worker))[0]
            found.largest, found.gap = max(found.largest, part.largest), max(found.gap, part.gap)
            found.broken |= part.broken
        if found.broken or found.largest > LARGEST_DISTANCE or found.gap > ROUNDING * found.largest:
            self.refuse(found.largest)
        return 0

    cdef int refuse(self, double largest) except -1:
        """Find the fault that the reference meets first, and have the contract name it."""
        cdef Py_ssize_t i, j
        cdef double value
        for i in range(self.n):
            for j in range(i + 1 if self.condensed else 0, self.n):
                value = self.above(i, j)
                if not is_distance(value):
                    metrics.as_distance(value, i, j)
        for i in range(self.n):
            for j in range(i, self.n):
                if gap(&self.values, i, j) > ROUNDING * largest:
                    metrics.check_mirrored(i, j, self.above(i, j), self.above(j, i), largest)
        return 0
