"""What a scan (scan.pyx) is asked. Each row meets the targets in rising order, on one thread at a time."""

from math import log

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

from twinclust.fast.engine.exact.integer_weights cimport Masses, Weighing, is_enough, mass_add_row, mass_start
from twinclust.fast.engine.graph.union_find cimport find_root, separate, unite
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.spatial.index cimport Neighbour, Sheet, best_clear, best_offer, best_report

cdef double DONE = -1


cdef class Question:
    cdef double radius(self, int32_t row) noexcept nogil:
        """How near a target must be to matter to this row; negative if no more can."""
        return self.eps

    cdef int32_t row_side(self, int32_t row) noexcept nogil:
        """A row need not meet a target on its own side. Unless more is known, that is just itself."""
        return row

    cdef int32_t target_side(self, int32_t target) noexcept nogil:
        return target

    cdef void meet(self, int32_t row, int32_t target, double distance) noexcept nogil:
        """Take note of a pair. It may turn out to be beyond the radius."""

    cdef bint is_answered(self) noexcept:
        return False


cdef class WhichAreNearest(Question):
    """The k nearest points to queries start..stop."""

    cdef Py_ssize_t start, stop, k
    cdef bint are_points
    cdef object array, guessed
    cdef Neighbour* best
    cdef const double* guesses  # if not NULL, each query looks no farther than its own

    def __init__(self, Space space, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t k):
        self.start, self.stop, self.k, self.are_points = start, stop, k, not space.has_queries
        self.allowance = 16 + 2 * k * (1 + log(<double>space.n / k))
        self.array = np.empty((stop - start, k, 2))  # a Neighbour is a distance and 8 more bytes
        self.best = <Neighbour*>data_ptr(self.array)
        best_clear(self.best, (stop - start) * k)

    cdef double radius(self, int32_t row) noexcept nogil:
        cdef double worst = self.best[(row - self.start) * self.k].distance
        if not worst:
            return DONE  # a later row loses a tie at 0
        return min(worst, self.guesses[row - self.start]) if self.guesses else worst

    cdef int32_t row_side(self, int32_t row) noexcept nogil:
        return row if self.are_points else -1

    cdef void meet(self, int32_t row, int32_t target, double distance) noexcept nogil:
        best_offer(self.best + (row - self.start) * self.k, self.k, Neighbour(distance, target))

    def guess_from(self, WhichAreNearest other):
        self.guessed = other.array[:, 0, 0].copy()
        self.guesses = <double*>data_ptr(self.guessed)

    def forget_wrong_guesses(self):
        """Start afresh, with no guess, the queries that found fewer than k within theirs. Returns them."""
        wrong = np.flatnonzero(self.array[:, 0, 0] > self.guessed)
        cdef Py_ssize_t place
        for place in wrong:
            best_clear(self.best + place * self.k, self.k)
        self.guesses = NULL
        return (wrong + self.start).astype(np.int32)

    def report(self, Sheet sheet):
        cdef Py_ssize_t row
        for row in range(self.start, self.stop):
            best_report(self.best + (row - self.start) * self.k, &sheet.answers, row)


cdef class WhichAreCores(Question):
    cdef readonly object result
    cdef object array
    cdef Masses masses
    cdef int64_t* totals
    cdef uint8_t* is_core

    def __init__(self, double eps, Weighing weighing, Py_ssize_t n):
        self.eps, self.masses, self.allowance = eps, weighing.masses, 16 + 2 * weighing.typical_count
        self.array, self.result = np.empty((n, self.masses.limbs), np.int64), np.zeros(n, bool)
        self.totals, self.is_core = <int64_t*>data_ptr(self.array), <uint8_t*>data_ptr(self.result)
        cdef int32_t row
        for row in range(n):
            mass_start(self.totals + row * self.masses.limbs, &self.masses)
            self.meet(row, row, 0)  # a scan leaves that pair out

    cdef double radius(self, int32_t row) noexcept nogil:
        return DONE if self.is_core[row] else self.eps

    cdef void meet(self, int32_t row, int32_t target, double distance) noexcept nogil:
        cdef int64_t* total = self.totals + row * self.masses.limbs
        if distance <= self.eps:
            mass_add_row(total, &self.masses, target)
            self.is_core[row] = is_enough(total, self.masses.limbs)


cdef class WhichAreLinked(Question):
    cdef object array
    cdef int32_t* parents
    cdef const int32_t[::1] cores

    def __init__(self, double eps, cores, Py_ssize_t n):
        self.eps, self.cores, self.is_mutual, self.allowance = eps, cores, True, 16
        self.array = np.empty(n, np.int32)
        self.parents = <int32_t*>data_ptr(self.array)
        separate(self.parents, n)

    cdef int32_t row_side(self, int32_t row) noexcept nogil:
        return find_root(self.parents, row)

    cdef int32_t target_side(self, int32_t target) noexcept nogil:
        return find_root(self.parents, target)

    cdef void meet(self, int32_t row, int32_t target, double distance) noexcept nogil:
        if distance <= self.eps:
            unite(self.parents, row, target)

    cdef bint is_answered(self) noexcept:
        cdef Py_ssize_t i
        for i in range(len(self.cores)):
            if find_root(self.parents, self.cores[i]) != self.cores[0]:
                return False
        return True

    def report(self, int32_t[::1] sets):
        cdef Py_ssize_t i
        for i in range(len(self.cores)):
            sets[self.cores[i]] = find_root(self.parents, self.cores[i])


cdef class WhichReaches(Question):
    """Labels are compared without their sign, which puts −1 above all the others."""

    cdef const uint32_t* labels
    cdef uint32_t* reached

    def __init__(self, double eps, labels, reached):
        self.eps, self.allowance = eps, 16
        self.labels, self.reached = <uint32_t*>data_ptr(labels), <uint32_t*>data_ptr(reached)

    cdef double radius(self, int32_t row) noexcept nogil:
        return self.eps if self.reached[row] else DONE

    cdef int32_t row_side(self, int32_t row) noexcept nogil:
        return self.reached[row]

    cdef int32_t target_side(self, int32_t target) noexcept nogil:
        return self.labels[target]

    cdef void meet(self, int32_t row, int32_t target, double distance) noexcept nogil:
        if distance <= self.eps:
            self.reached[row] = min(self.reached[row], self.labels[target])
