"""Branch and bound for natural breaks: a few of the sorted values, the knots, stand for them all.

Every other row lends its weight to the knots on either side, in the proportions that keep its mean. That
adds the same amount to the cost of any centres, except where a border between clusters falls between the two
knots; there it adds less. So cutting the knots at a place gives a lower bound for cutting the rows there.
"Place p" is the stretch between knots p − 1 and p.
"""

from itertools import accumulate

import numpy as np

from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport take_route

cdef object KNOT = np.dtype("p,p,d,d,d", align=True)
cdef Py_ssize_t FEW_ROWS = 12  # a cluster; with so few, a round of bounds costs as much as it saves
cdef double TIGHTER = 100  # how far a round lowers the looseness; halving a stretch gives about 8
cdef double LIFT = 2.0**400  # keeps the least weight × the least difference from underflowing


def plan(Executor executor, Py_ssize_t n, Py_ssize_t k):
    is_small = executor.settings.shortcuts and n <= FEW_ROWS * k
    return take_route("plain loop" if executor.plain or is_small else "branch and bound")


cdef class Knots:
    def __init__(self, Executor executor, const double[::1] values, weights, Py_ssize_t k):
        """The values are sorted. In the plain loop, every distinct one is a knot from the start."""
        self.row_values, self.row_weights, self.knots = values, weights, np.empty(16 * k, KNOT)
        cdef Knot first = self.knot_at(0), last = self.knot_at(len(values) - 1)
        cdef double most = 0
        if first.stop < last.first and plan(executor, len(values), k) != "plain loop":
            most = self.looseness(first.stop, last.first) / (2.0 * k) ** 3
        while True:
            self.count = 0
            self.append(first)
            if first.stop < last.stop:
                self.split(last, most)
            if self.count >= k or not most:
                break
            most /= TIGHTER * TIGHTER
        self.k = min(k, self.count)
        self.lows, self.highs = [0] * self.k + [self.count], [0] + [self.count] * self.k
        self.publish()

    cdef int append(self, Knot knot) except -1:
        if self.count == len(self.knots):
            self.knots = np.concatenate([self.knots.base, self.knots.base])
        self.knots[self.count] = knot
        self.count += 1
        return 0

    cdef Knot knot_at(self, Py_ssize_t row) noexcept:
        cdef Knot knot = Knot(row, row + 1, 0, 0, 0)
        while knot.first > 0 and self.row_values[knot.first - 1] == self.row_values[row]:
            knot.first -= 1
        while knot.stop < len(self.row_values) and self.row_values[knot.stop] == self.row_values[row]:
            knot.stop += 1
        for row in range(knot.first, knot.stop):
            knot.own += 1 if self.row_weights is None else self.row_weights[row]
        return knot

    cdef double looseness(self, Py_ssize_t start, Py_ssize_t stop) noexcept:
        """About how much these rows, between two knots, weaken the bound. It only steers the splitting."""
        return (stop - start) * (self.row_values[stop] - self.row_values[start - 1]) ** 2

    cdef int split(self, Knot knot, double most) except -1:
        """Append a knot, after as many new ones as bring the looseness before it under `most`."""
        cdef Py_ssize_t row, start = self.knots[self.count - 1].stop
        if start < knot.first and self.looseness(start, knot.first) >= most:
            self.split(self.knot_at((start + knot.first) // 2), most)
            return self.split(knot, most)
        cdef double left = self.row_values[start - 1], right = self.row_values[knot.first]
        cdef double weight, to_left = 0, to_right = 0
        for row in range(start, knot.first):
            weight = 1 if self.row_weights is None else self.row_weights[row]
            to_left += weight * LIFT * (right - self.row_values[row])
            to_right += weight * LIFT * (self.row_values[row] - left)
        knot.to_left, knot.to_right = to_left / ((right - left) * LIFT), to_right / ((right - left) * LIFT)
        return self.append(knot)

    cdef publish(self):
        """Lay the knots out as the dynamic programme reads them."""
        self.values, self.weights = np.empty(self.count), np.empty(self.count)
        self.lent = np.zeros(self.count + 1)
        cdef double[::1] values = self.values, weights = self.weights, lent = self.lent
        cdef Py_ssize_t i, longest_sum = self.knots[0].stop
        cdef Knot knot
        for i in range(self.count):
            knot = self.knots[i]
            values[i], weights[i] = self.row_values[knot.first], knot.own + knot.to_right
            lent[i] = knot.to_left
            if i:
                weights[i - 1] += knot.to_left
                longest_sum = max(longest_sum, knot.stop - self.knots[i - 1].stop)
        self.roundings = longest_sum + 4 * self.count + 32 * self.k

    cdef bint refine(self, list places) except -1:
        """Add knots in the places that may hold each break. False if no rows are left in any of them."""
        cdef Knot[::1] old = self.knots[: self.count].copy()
        cdef Py_ssize_t place, count = self.count
        cdef unsigned char[::1] is_open = np.zeros(count + 1, bool)
        cdef double loosest = -1
        for choices in places:
            for place in choices:
                if 0 < place < count and old[place - 1].stop < old[place].first:
                    is_open[place] = True
                    loosest = max(loosest, self.looseness(old[place - 1].stop, old[place].first))
        if loosest < 0:
            return False
        # Old place p becomes the places from renumbered[p] to renumbered[p + 1] − 1.
        cdef Py_ssize_t[::1] renumbered = np.zeros(count + 2, np.intp)
        self.count = 0
        for place in range(count):
            if is_open[place]:
                self.split(old[place], loosest / TIGHTER)
            else:
                self.append(old[place])
            renumbered[place + 1] = self.count
        renumbered[count + 1] = self.count + 1
        self.lows = list(accumulate([renumbered[<Py_ssize_t>choices[0]] for choices in places], max))
        highs = [renumbered[<Py_ssize_t>max(choices) + 1] - 1 for choices in reversed(places)]
        self.highs = list(accumulate(highs, min))[::-1]
        self.publish()
        return True

    cdef list row_numbers(self, list places):
        """For places with no rows in them: the number of rows before each."""
        cdef Py_ssize_t place
        return [[self.knots[place - 1].stop if place else 0 for place in choices] for choices in places]
