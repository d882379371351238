"""DIANA: the twin of reference/divisive.py.

Beyond the reference: each row keeps its two sums of distances from move to move, and from a cluster to its
parts (accel/linkage/diana_sums.pyx). The sums are exact, so their order does not matter; where one might not be,
and its row might be the keenest, the plain loop decides. Diameters come from each row's farthest row.
"""

from heapq import heappop, heappush
from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY

from twinclust.fast.accel.linkage.diana_sums cimport Member, Remoteness, Sum
from twinclust.fast.dendrogram cimport linkage_matrix
from twinclust.fast.engine.data.distance_matrix cimport pair_place
from twinclust.fast.engine.exact.accumulator cimport rounded
from twinclust.fast.engine.exact.kernels cimport Accumulator, accumulator_add, empty_accumulator
from twinclust.fast.engine.graph.edges cimport Pair, new_pairs
from twinclust.fast.engine.metric.pairwise cimport distance_matrix
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.lance_williams cimport space_of

from twinclust.contract import linkage as rules


def diana(points: Any, metric: str | None = None) -> np.ndarray:
    """The splits as a linkage matrix, the last first. A split's height is the diameter of what it splits."""
    cdef Space space = space_of(points, metric)
    rules.check_matrix_fits("divisive", space.n)
    cdef Division division = Division(Executor(<double>space.n * space.n * space.d), space)
    result = new_pairs(space.n - 1)
    cdef Pair* splits = <Pair*>data_ptr(result)
    cdef Py_ssize_t step, start, middle, stop
    clusters = [(-division.diameter(0, space.n), 0, 0, space.n)]  # a heap: the widest, then the lowest row
    if clusters[0][0] == -INFINITY:
        division.refuse()
    for step in reversed(range(space.n - 1)):
        negated_diameter, _, start, stop = heappop(clusters)
        middle = division.split(start, stop, -negated_diameter)
        splits[step] = Pair(-negated_diameter, division.members[start].row, division.members[middle].row)
        for start, stop in ((start, middle), (middle, stop)):
            if stop - start > 1:
                lowest_row = division.members[start].row
                heappush(clusters, (-division.diameter(start, stop), lowest_row, start, stop))
    return linkage_matrix(result)


cdef class Division:
    """Each cluster is a run of `members`, in the order of their rows."""

    cdef Executor executor
    cdef object matrix
    cdef const double* distances
    cdef Py_ssize_t n
    cdef Member* members
    cdef Remoteness remoteness

    def __init__(self, Executor executor, Space space):
        self.executor, self.n, self.matrix = executor, space.n, distance_matrix(executor, space, True)
        self.distances, self.remoteness = <double*>data_ptr(self.matrix), Remoteness(self.matrix, space.n)
        self.members = <Member*>executor.arena.alloc(2 * space.n * sizeof(Member))  # the second half is scratch
        cdef Py_ssize_t row
        for row in range(space.n):
            self.members[row].row, self.members[row].far_row, self.members[row].farthest = row, -1, INFINITY

    cdef double distance(self, Py_ssize_t i, Py_ssize_t j) noexcept:
        return self.distances[pair_place(self.n, min(i, j), max(i, j))] if i != j else 0

    cdef int refuse(self) except -1:
        cdef Py_ssize_t i, j
        for i in range(self.n):
            for j in range(i + 1, self.n):
                if self.distance(i, j) == INFINITY:
                    raise rules.too_far_apart(i, j)

    cdef double diameter(self, Py_ssize_t start, Py_ssize_t stop) except -1:
        if not self.executor.plain:
            return self.remoteness.diameter(self.members + start, stop - start)
        cdef double diameter = 0
        cdef Py_ssize_t i, j
        for i in range(start, stop):
            for j in range(i + 1, stop):
                diameter = max(diameter, self.distance(self.members[i].row, self.members[j].row))
            PyErr_CheckSignals()
        return diameter

    cdef Py_ssize_t split(self, Py_ssize_t start, Py_ssize_t stop, double diameter) except -1:
        """The most remote row leaves. Others follow, the keenest first, while any prefers the leavers."""
        cdef Member* members = self.members + start
        cdef Py_ssize_t count = stop - start, leavers = 0, keenest
        if not self.executor.plain:
            self.remoteness.add_up(members, count, diameter)
        while count - leavers > 1:
            keenest = self.keenest(members, count, leavers)
            if leavers and members[keenest].keenness <= 0:
                break
            members[keenest].has_left, leavers = True, leavers + 1
            if not self.executor.plain:
                self.remoteness.move(members, count, keenest)
        self.part(members, count, leavers)
        return start + leavers

    cdef Py_ssize_t keenest(self, Member* members, Py_ssize_t count, Py_ssize_t leavers) except -1:
        cdef double least = -INFINITY
        if not self.executor.plain:
            least = self.remoteness.estimate(members, count, leavers) - self.remoteness.doubt(members)
        cdef Py_ssize_t keenest = -1, i
        for i in range(count):
            if members[i].keenness >= least and not members[i].has_left:
                if self.executor.plain or members[i].is_rough:
                    members[i].keenness = self.keenness(members, count, leavers, members[i].row)
                if keenest < 0 or members[i].keenness > members[keenest].keenness:
                    keenest = i
        PyErr_CheckSignals()
        return keenest

    cdef double keenness(self, const Member* members, Py_ssize_t count, Py_ssize_t leavers,
                         Py_ssize_t row) except? -1:
        cdef Accumulator to_rest = empty_accumulator(), to_splinter = empty_accumulator()
        cdef Py_ssize_t i
        for i in range(count):
            accumulator_add(&to_splinter if members[i].has_left else &to_rest, self.distance(row, members[i].row))
        PyErr_CheckSignals()
        return rounded(&to_rest) / (count - leavers - 1) - rounded(&to_splinter) / max(leavers, 1)

    cdef void part(self, Member* members, Py_ssize_t count, Py_ssize_t leavers) noexcept:
        """Put the splinter group before the rest. Each row keeps its sum to its own side."""
        cdef Member* scratch = self.members + self.n
        cdef Py_ssize_t i, left = 0, stayed = leavers
        for i in range(count):
            if members[i].has_left:
                members[i].to_rest = members[i].to_splinter
                scratch[left], left = members[i], left + 1
            else:
                scratch[stayed], stayed = members[i], stayed + 1
        for i in range(count):
            members[i] = scratch[i]
            members[i].to_splinter, members[i].has_left = Sum(0, 0), False
