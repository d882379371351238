"""DIANA with running sums: a row keeps its two sums of distances from move to move, and split to split.

A sum is held in two limbs (docs/same-bits.md), so taking a distance out undoes putting it in, and high + low
is rounded once, as fsum is. Bits below the limbs leave a score in an interval; if that holds more than one
number, and the row could win, an exact sum decides.
"""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, frexp, ldexp
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from twinclust.fast.accel.linkage.matrix cimport AHEAD, prefetch
from twinclust.fast.engine.data.distance_matrix cimport pair_place
from twinclust.fast.engine.exact.accumulator cimport rounded
from twinclust.fast.engine.exact.kernels cimport Accumulator, accumulator_add, empty_accumulator
from twinclust.fast.engine.graph.edges cimport Edge, new_edges
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.executor cimport Executor

# Inexact sums that have fallen to this fraction of their capacity are added up again, in finer limbs.
cdef double SHRINKAGE = 2.0 ** -16, LEAST_CAPACITY = 2.0 ** -900


cdef struct Limbs:
    double high, low


cdef struct Member:
    Limbs to_rest, to_splinter
    double score
    int32_t row
    bint has_left, is_inexact  # inexact: one of its distances has bits below the limbs


cdef struct Cluster:
    Member* members  # in the order of their rows
    Py_ssize_t count, leavers, parent
    double capacity  # a power of two that no sum exceeds


cdef inline Limbs limbs_of(double distance, Limbs rounders) noexcept nogil:
    cdef double high = (distance + rounders.high) - rounders.high
    return Limbs(high, (distance - high + rounders.low) - rounders.low)


cdef inline void add(Limbs* total, Limbs term, double sign) noexcept nogil:
    total.high += sign * term.high
    total.low += sign * term.low


cdef inline double score_of(const Member* member, const Cluster* cluster, double error) noexcept nogil:
    """The splinter score, were each distance to the rest so much longer, and each to the splinter shorter."""
    cdef double others = cluster.count - cluster.leavers - 1, leavers = cluster.leavers
    cdef double to_rest = member.to_rest.high + (member.to_rest.low + others * error)
    cdef double to_splinter = member.to_splinter.high + (member.to_splinter.low - leavers * error)
    return to_rest / others - to_splinter / max(leavers, 1)


cdef class RunningSums:
    cdef const double* distances  # condensed
    cdef Py_ssize_t n
    cdef double resolution  # the low limb's last place, as a fraction of the capacity
    cdef Member* scratch

    cdef inline double distance(self, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
        return self.distances[pair_place(self.n, min(i, j), max(i, j))] if i != j else 0

    cdef inline Limbs rounders(self, const Cluster* cluster) noexcept nogil:
        """Adding one of these, and taking it away again, rounds to its limb's last place."""
        return Limbs(2 * cluster.capacity, 1.5 * 2.0 ** 52 * self.resolution * cluster.capacity)

    cdef int add_up(self, Cluster* cluster, double largest_sum) except -1:
        cdef int exponent
        frexp(max(largest_sum, LEAST_CAPACITY), &exponent)
        cluster.capacity = ldexp(1, exponent)
        cdef Limbs rounders = self.rounders(cluster), term
        cdef Member* members = cluster.members
        cdef Member own
        cdef const double* line
        cdef Py_ssize_t i, j
        for i in range(cluster.count):
            members[i].to_rest, members[i].is_inexact = Limbs(0, 0), False
        for i in range(cluster.count):
            own, line = members[i], self.distances + pair_place(self.n, members[i].row, 0)
            for j in range(i + 1, cluster.count):
                term = limbs_of(line[members[j].row], rounders)
                if line[members[j].row] - term.high != term.low:
                    own.is_inexact = members[j].is_inexact = True
                add(&own.to_rest, term, 1)
                add(&members[j].to_rest, term, 1)
            members[i] = own
            PyErr_CheckSignals()
        return 0

    cdef int refine(self, Cluster* cluster) except -1:
        cdef double largest = 0
        cdef bint is_inexact = False
        cdef Py_ssize_t i
        for i in range(cluster.count):
            largest = max(largest, cluster.members[i].to_rest.high + cluster.members[i].to_rest.low)
            is_inexact |= cluster.members[i].is_inexact
        largest += cluster.count * self.resolution * cluster.capacity
        if is_inexact and max(largest, LEAST_CAPACITY) < SHRINKAGE * cluster.capacity:
            self.add_up(cluster, largest)
            self.refine(cluster)
        return 0

    cdef Member* highest_score(self, const Cluster* cluster) except NULL:
        cdef double highest = -INFINITY, ulp = self.resolution * cluster.capacity
        cdef Member* best = NULL
        cdef Member* member
        for member in cluster.members[:cluster.count]:
            if not member.has_left:
                member.score = score_of(member, cluster, 0)
                highest = max(highest, member.score)
        highest -= 2.0 ** -48 * cluster.capacity + 4 * ulp  # over twice what any score can be wrong by
        for member in cluster.members[:cluster.count]:
            if member.score >= highest and not member.has_left:
                if member.is_inexact and score_of(member, cluster, -ulp) != score_of(member, cluster, ulp):
                    member.score = self.exact_score(member.row, cluster)
                if not best or member.score > best.score:
                    best = member
        PyErr_CheckSignals()
        return best

    cdef double exact_score(self, Py_ssize_t row, const Cluster* cluster) except? -1:
        cdef Accumulator to_rest = empty_accumulator(), to_splinter = empty_accumulator()
        cdef Member* other
        for other in cluster.members[:cluster.count]:
            accumulator_add(&to_splinter if other.has_left else &to_rest, self.distance(row, other.row))
        cdef Py_ssize_t others = cluster.count - cluster.leavers - 1
        return rounded(&to_rest) / others - rounded(&to_splinter) / max(cluster.leavers, 1)

    cdef double move(self, Cluster* cluster, Member* leaver) noexcept nogil:
        """A row leaves for the splinter group. Returns its greatest distance to a row of the cluster."""
        cdef Limbs rounders = self.rounders(cluster), term
        cdef double distance, farthest = 0
        cdef Py_ssize_t row = leaver.row
        cdef Member* member
        leaver.has_left = True
        cluster.leavers += 1
        for member in cluster.members[:cluster.count]:
            if leaver - member > AHEAD:
                prefetch(self.distances + pair_place(self.n, member[AHEAD].row, row))
            distance = self.distance(row, member.row)
            farthest = max(farthest, distance)
            term = limbs_of(distance, rounders)
            add(&member.to_rest, term, -1)
            add(&member.to_splinter, term, 1)
        return farthest

    cdef Edge split(self, Cluster* cluster) except *:
        """Put the splinter group before the rest. The edge's weight is the longest distance from a leaver."""
        cdef double farthest = 0
        cdef Member* member
        self.refine(cluster)
        while cluster.count - cluster.leavers > 1:
            member = self.highest_score(cluster)
            if cluster.leavers and member.score <= 0:
                break
            farthest = max(farthest, self.move(cluster, member))
        cdef Py_ssize_t[2] filled = [cluster.leavers, 0]  # the next place for a row that stays, or leaves
        for member in cluster.members[:cluster.count]:
            self.scratch[filled[member.has_left]] = Member(
                member.to_splinter if member.has_left else member.to_rest, Limbs(0, 0), 0, member.row, False,
                member.is_inexact,
            )
            filled[member.has_left] += 1
        memcpy(cluster.members, self.scratch, cluster.count * sizeof(Member))
        return Edge(farthest, cluster.members[0].row, cluster.members[cluster.leavers].row)


cdef split_with_running_sums(Executor executor, distances, Py_ssize_t n, double largest):
    """The splits, the last first. A split does not depend on when it is made, so sorting can wait."""
    cdef RunningSums sums = RunningSums()
    sums.distances, sums.n = <double*>data_ptr(distances), n
    sums.resolution = ldexp(1, int(n).bit_length() - 103)
    sums.scratch = <Member*>executor.arena.alloc(n * sizeof(Member))
    cdef Cluster* clusters = <Cluster*>executor.arena.alloc(n * sizeof(Cluster))
    clusters[0] = Cluster(<Member*>executor.arena.alloc(n * sizeof(Member)), n, 0, 0, 0)
    cdef Py_ssize_t i, rest, found = 1
    for i in range(n):
        clusters[0].members[i].row = i
    sums.add_up(clusters, n * largest)
    result = new_edges(n - 1)
    cdef Edge* splits = <Edge*>data_ptr(result)
    cdef Cluster whole
    for i in range(n - 1):
        splits[i] = sums.split(clusters + i)
        whole, rest = clusters[i], clusters[i].count - clusters[i].leavers
        clusters[found] = Cluster(whole.members, whole.leavers, 0, i, whole.capacity)
        found += clusters[found].count > 1
        clusters[found] = Cluster(whole.members + whole.leavers, rest, 0, i, whole.capacity)
        found += clusters[found].count > 1
    for i in range(n - 2, 0, -1):  # a diameter either starts at a leaver, or is that of the rest
        splits[clusters[i].parent].weight = max(splits[clusters[i].parent].weight, splits[i].weight)
    # The widest first, then by lowest row. The sort is stable, so a cluster stays before its parts.
    return result[np.lexsort((np.minimum(result["row"], result["partner"]), -result["weight"]))[::-1]]
