"""Precomputed distances, square or condensed, read in place and refused in the contract's words."""

import numpy as np

from libc.math cimport INFINITY, fabs

from twinclust.fast.support.crew cimport Crew, PerWorker, address, share
from twinclust.fast.support.kernels cimport Rows, value_at
from twinclust.fast.support.table cimport as_numbers

from twinclust.contract import metrics

cdef double LARGEST_DISTANCE = metrics.LARGEST_DISTANCE, ROUNDING = metrics.ROUNDING

cdef enum:
    BAND = 32  # rows compared with their mirror image at a time, so that both stay in the cache


cdef struct Findings:
    double largest  # of the finite distances
    double gap  # the most by which the halves differ, or the diagonal differs from 0
    bint broken


cdef struct Survey:
    Rows values
    Py_ssize_t n
    PerWorker findings


cdef inline bint is_distance(double value) noexcept nogil:
    return 0 <= value <= LARGEST_DISTANCE or value == INFINITY


cdef inline void note(Findings* found, double value) noexcept nogil:
    if not 0 <= value <= found.largest:
        if not is_distance(value):
            found.broken = True
        elif value != INFINITY:
            found.largest = value


cdef inline double gap(const Rows* values, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    return fabs(value_at(values, i, j) - (value_at(values, j, i) if i != j else 0))


cdef void condensed_shard(void* owner, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Survey survey = (<Survey*>owner)[0]
    cdef Findings found = (<Findings*>share(survey.findings, worker))[0]
    cdef Py_ssize_t place
    for place in range(start, stop):
        note(&found, value_at(&survey.values, 0, place))
    (<Findings*>share(survey.findings, worker))[0] = found


cdef void square_shard(void* owner, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Survey survey = (<Survey*>owner)[0]
    cdef Findings found = (<Findings*>share(survey.findings, worker))[0]
    cdef Py_ssize_t i, j
    while start < stop:
        for j in range(start, survey.n):
            for i in range(start, min(start + BAND, stop, j + 1)):
                note(&found, value_at(&survey.values, i, j))
                note(&found, value_at(&survey.values, j, i))
                if gap(&survey.values, i, j) > found.gap:
                    found.gap = gap(&survey.values, i, j)
        start += BAND
    (<Findings*>share(survey.findings, worker))[0] = found


cdef class Matrix:
    def __init__(self, distances):
        array = as_numbers(distances)
        if array is None or array.ndim not in (1, 2) or not array.size:
            array = np.array(metrics.as_matrix(distances))
        self.condensed = array.ndim == 1
        self.n = metrics.condensed_rows(len(array)) if self.condensed else len(array)
        if not self.condensed:
            metrics.check_square(len(array), array.shape[1])
        self.array = np.require(array, np.float32 if array.dtype == np.float32 else np.float64, "CA")
        self.values = Rows(address(self.array), self.n, self.n, self.array.itemsize == 4)
        self.check()

    cdef int check(self) except -1:
        cdef Crew crew = Crew(self.array.size)
        cdef Survey survey = Survey(self.values, self.n, crew.take_each(sizeof(Findings)))
        if self.condensed:
            crew.run(condensed_shard, &survey, self.array.size, 0.5)
        else:
            crew.run(square_shard, &survey, self.n, self.n, BAND)
        found = [(<Findings*>share(survey.findings, worker))[0] for worker in range(crew.threads)]
        cdef double largest = max([part["largest"] for part in found])
        for part in found:
            if part["broken"] or part["gap"] > ROUNDING * largest:
                self.refuse(largest)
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
