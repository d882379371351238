"""Affinity propagation: the twin of reference/affinity_propagation.py.

Beyond the reference, `add_or_drop` adds up only the rows that a change affects. accel/medoids/messages.pyx
updates both kinds of message in one pass through memory, many to a SIMD vector. Each message takes the
reference's steps, and each column's support is added from top to bottom, so no bit can change.
"""

from typing import Any

import numpy as np

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport uint8_t

from twinclust.fast.distance cimport prepare
from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.exact.accumulator cimport rounded
from twinclust.fast.engine.exact.kernels cimport Accumulator, accumulator_add, empty_accumulator

from twinclust.contract.affinity_propagation import SIMILARITIES, TIED, Exemplars, check_matrix, check_options
from twinclust.contract.metrics import BYTES_IN_ARRAY
from twinclust.fast.accel.medoids.messages import plan


def affinity_propagation(
    similarities: Any, damping: float = 0.5, max_iter: int = 200, convergence_iter: int = 15
) -> Exemplars:
    """Choose exemplars by passing messages. s[i][k] is how well k suits i, and s[k][k] is k's preference."""
    check_options(damping, max_iter, convergence_iter)
    cdef Table table = prepare(similarities, "euclidean", SIMILARITIES)
    check_matrix(table.n, table.d, BYTES_IN_ARRAY)
    s = np.asarray(table.float64())
    messages = plan(s, damping) or Messages(s, damping)
    is_exemplar, iterations, steady, converged = np.zeros(table.n, bool), 0, 0, False
    while not converged and iterations < max_iter:
        evidence = messages.update()
        previous, is_exemplar = is_exemplar, evidence > 0
        iterations, steady = iterations + 1, steady + 1 if is_exemplar.tobytes() == previous.tobytes() else 1
        converged = bool(steady >= convergence_iter and iterations > convergence_iter and is_exemplar.any())
    del messages  # frees two n × n matrices
    exemplars = is_exemplar.nonzero()[0] if is_exemplar.any() else np.zeros(1, np.intp)
    exemplars = recentre(s, exemplars)
    if not converged or has_ties(s, evidence):
        exemplars = add_or_drop(s, exemplars)
    return Exemplars(exemplars, assign(s, exemplars), evidence, iterations, converged)


@cython.final
cdef class Messages:
    cdef const double[:, ::1] s
    cdef double[:, ::1] r, a
    cdef double damping

    def __init__(self, s, double damping):
        self.s, self.r, self.a, self.damping = s, np.zeros(s.shape), np.zeros(s.shape), damping

    def update(self):
        """Pass every message once, and return the evidence that each row is an exemplar."""
        self.update_responsibilities()
        self.update_availabilities()
        PyErr_CheckSignals()
        return self.a.base.diagonal() + self.r.base.diagonal()

    cdef update_responsibilities(self):
        """r(i, k): how much better k suits i than the best of its rivals does."""
        cdef Py_ssize_t n = self.s.shape[0], i, k
        cdef double best, second, offer, rival
        for i in range(n):
            best = second = -INFINITY
            for k in range(n):
                offer = self.a[i, k] + self.s[i, k]
                best, second = max(best, offer), max(second, min(best, offer))
            for k in range(n):
                rival = best if self.a[i, k] + self.s[i, k] < best else second
                self.r[i, k] = self.damping * self.r[i, k] + (1 - self.damping) * (self.s[i, k] - rival)

    cdef update_availabilities(self):
        """a(i, k): how ready k is to be an exemplar, given its support from rows other than i."""
        cdef Py_ssize_t n = self.s.shape[0], i, k
        cdef double[::1] support = np.zeros(n), own = self.r.base.diagonal().copy()
        cdef double message
        for i in range(n):  # row by row, as the matrix lies in memory
            for k in range(n):
                support[k] += max(self.r[i, k], 0.0) if i != k else 0.0
        for i in range(n):
            for k in range(n):
                message = support[k] if i == k else min(own[k] + support[k] - max(self.r[i, k], 0.0), 0.0)
                self.a[i, k] = self.damping * self.a[i, k] + (1 - self.damping) * message


cdef assign(s, exemplars):
    """An exemplar is in its own cluster, and any other row in that of the exemplar that suits it best."""
    labels = s.take(exemplars, axis=1).argmax(axis=1).astype(np.int32)
    labels[exemplars] = np.arange(len(exemplars))
    return labels


cdef recentre(const double[:, ::1] s, exemplars):
    """In each cluster, the member that suits the members best."""
    cdef Py_ssize_t[::1] members
    cdef Py_ssize_t i, k
    cdef Accumulator total
    labels, centres = assign(s.base, exemplars), []
    for cluster in range(len(exemplars)):
        members, totals = (labels == cluster).nonzero()[0], []
        for k in range(members.shape[0]):
            total = empty_accumulator()
            for i in range(members.shape[0]):
                accumulator_add(&total, s[members[i], members[k]])
            totals.append(rounded(&total))
        centres.append(members[totals.index(max(totals))])
    return np.sort(centres)


cdef bint has_ties(s, evidence) except -1:
    """Rows that tie get the same messages, and so the messages choose all of them or none."""
    scale = (abs(evidence) + abs(s.diagonal())).max()
    return (np.diff(np.sort(evidence)) <= TIED * scale).any()


cdef add_or_drop(const double[:, ::1] s, exemplars):
    """Add or drop one exemplar at a time, in row order, while that raises the total similarity."""
    cdef Py_ssize_t n = s.shape[0], i, k
    cdef uint8_t[::1] is_exemplar = np.bincount(exemplars, minlength=n).astype(np.uint8)
    # For each row, what its best exemplar gives it: here a similarity alone, with no availability.
    cdef double[::1] offers = np.array([best_offer(s, i, is_exemplar) for i in range(n)])
    cdef bint has_changed = True, was_exemplar
    cdef double gain
    while has_changed:
        has_changed = False
        for k in range(n):
            was_exemplar, is_exemplar[k] = is_exemplar[k], False  # take k out, and see what it would add
            if was_exemplar:
                for i in range(n):
                    if offers[i] == s[i, k]:
                        offers[i] = best_offer(s, i, is_exemplar)
            gain = gain_from(s, k, is_exemplar, offers)
            is_exemplar[k] = gain > 0 or (gain == 0 and was_exemplar)
            has_changed |= is_exemplar[k] != was_exemplar
            if is_exemplar[k]:
                for i in range(n):
                    if i != k:
                        offers[i] = max(offers[i], s[i, k])
            PyErr_CheckSignals()
    return is_exemplar.base.nonzero()[0]


cdef double best_offer(const double[:, ::1] s, Py_ssize_t i, const uint8_t[::1] is_exemplar) noexcept:
    """Row i's greatest similarity to an exemplar other than itself."""
    cdef double best = -INFINITY
    cdef Py_ssize_t k
    for k in range(s.shape[0]):
        if is_exemplar[k] and k != i:
            best = max(best, s[i, k])
    return best


cdef double gain_from(const double[:, ::1] s, Py_ssize_t k, const uint8_t[::1] is_exemplar,
                      const double[::1] offers) except? -1:
    """How much the total similarity would rise if k became an exemplar."""
    cdef Accumulator total = empty_accumulator()
    cdef Py_ssize_t i
    if offers[k] == -INFINITY:  # there is no other
        return INFINITY
    for i in range(s.shape[0]):
        if i == k or (s[i, k] > offers[i] and not is_exemplar[i]):
            accumulator_add(&total, s[i, k])
            accumulator_add(&total, -offers[i])
    return rounded(&total)
