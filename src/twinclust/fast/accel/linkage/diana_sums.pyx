"""What DIANA keeps for each row from step to step: its sums of distances, and its farthest higher row.

A sum is held in two limbs (docs/same-bits.md), so taking a distance out undoes putting it in, and high + low
is rounded once, as fsum is. Only a distance under about 2⁻²⁷ of the diameter can have bits below the limbs.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, frexp, ldexp

from twinclust.fast.engine.data.distance_matrix cimport pair_place
from twinclust.fast.engine.graph.edges cimport AHEAD, prefetch
from twinclust.fast.engine.runtime.arena cimport data_ptr

# A cluster whose diameter is this much smaller than the one its grid was made for gets a new grid.
cdef double SHRINKAGE = 2.0 ** -10


cdef inline Sum limbs_of(double distance, double rounder, double limb) noexcept nogil:
    cdef double high = (distance + rounder) - rounder
    return Sum(high, (distance - high + rounder * limb) - rounder * limb)


cdef inline void add(Sum* total, Sum term, double sign) noexcept nogil:
    total.high += sign * term.high
    total.low += sign * term.low


cdef inline void meet(Member* member, double distance, Sum term) noexcept nogil:
    add(&member.to_rest, term, 1)
    member.is_rough |= distance - term.high != term.low


cdef class Remoteness:
    def __init__(self, distances, n):
        """`distances` is a condensed matrix, which the caller keeps."""
        self.distances, self.n, self.storage = <double*>data_ptr(distances), n, bytearray(n)
        self.is_inside = self.storage
        self.limb = ldexp(1, n.bit_length() - 51)  # n terms of so many bits add up without rounding

    cdef int add_up(self, Member* members, Py_ssize_t count, double diameter) except -1:
        """Work out a cluster's sums afresh, unless those that it inherited are on a fine enough grid."""
        cdef int exponent
        frexp(max(diameter, 2.0 ** -900), &exponent)
        cdef double rounder = ldexp(1.5, exponent + 52) * self.limb, distance
        if rounder > members[0].rounder * SHRINKAGE > 0:
            return 0
        cdef Py_ssize_t i, j
        cdef const double* line
        cdef Member own
        cdef Sum term
        for i in range(count):
            members[i].to_rest, members[i].rounder, members[i].is_rough = Sum(0, 0), rounder, False
        for i in range(count):
            own, line = members[i], self.distances + pair_place(self.n, members[i].row, 0)
            for j in range(i + 1, count):
                distance = line[members[j].row]
                term = limbs_of(distance, rounder, self.limb)
                meet(&own, distance, term)
                meet(&members[j], distance, term)
            members[i] = own
            PyErr_CheckSignals()
        return 0

    cdef double estimate(self, Member* members, Py_ssize_t count, Py_ssize_t leavers) noexcept nogil:
        """Set the keenness of each row that stays, and return the greatest. A rough row's is in doubt."""
        cdef double others = count - leavers - 1, splinter = max(leavers, 1), greatest = -INFINITY
        cdef Member* member
        cdef Py_ssize_t i
        for i in range(count):
            member = members + i
            if not member.has_left:
                member.keenness = (member.to_rest.high + member.to_rest.low) / others - (
                    member.to_splinter.high + member.to_splinter.low
                ) / splinter
                greatest = max(greatest, member.keenness)
        return greatest

    cdef double doubt(self, const Member* member) noexcept nogil:
        """More than twice any keenness's error in this row's cluster: the grid's, and five roundings."""
        return member.rounder / self.limb * 2.0 ** -52 * (2.0 ** -49 + 4 * self.limb * self.limb)

    cdef void move(self, Member* members, Py_ssize_t count, Py_ssize_t place) noexcept nogil:
        """A row leaves for the splinter group."""
        cdef Py_ssize_t row = members[place].row, i
        cdef Sum term
        for i in range(count):
            if i + AHEAD < place:
                prefetch(self.distances + pair_place(self.n, members[i + AHEAD].row, row))
            if i != place:
                term = limbs_of(
                    self.distances[pair_place(self.n, min(row, members[i].row), max(row, members[i].row))],
                    members[i].rounder, self.limb,
                )
                add(&members[i].to_rest, term, -1)
                add(&members[i].to_splinter, term, 1)

    cdef double diameter(self, Member* members, Py_ssize_t count) except -1:
        """Of a new cluster. A row looks for its farthest again only if the old one could be the diameter."""
        cdef Py_ssize_t i, j
        cdef double diameter = 0, distance
        cdef Member* member
        for i in range(count):
            self.is_inside[members[i].row] = True
        for i in range(count):
            member = members + i
            if member.far_row >= 0 and self.is_inside[member.far_row]:
                diameter = max(diameter, member.farthest)
        for i in range(count):
            member = members + i
            if member.farthest > diameter:
                member.farthest, member.far_row = 0, member.row
                for j in range(i + 1, count):
                    distance = self.distances[pair_place(self.n, member.row, members[j].row)]
                    if distance > member.farthest:
                        member.farthest, member.far_row = distance, members[j].row
                diameter = max(diameter, member.farthest)
                PyErr_CheckSignals()
        for i in range(count):
            self.is_inside[members[i].row] = False
        return diameter
