"""The exact weight of each category in each cluster, kept up to date as rows come and go.

A weight is cut into whole-number limbs on one grid, so votes add and subtract without rounding.
Threads take different columns, so there is nothing to merge.
"""

from math import frexp, fsum, ldexp

import numpy as np

from libc.stdint cimport int32_t, int64_t

from twinclust.fast.engine.data.dense_rows cimport Weights
from twinclust.fast.engine.data.mixed_rows cimport Moves, Records, mixed_distance_for
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.executor cimport Executor

cdef int LIMB_BITS = 31  # a limb of 2³¹ rows' weights fits an int64


cdef void move_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Py_ssize_t column, limb, size
    for column in range(start, stop):
        size = (<Votes>context).sizes[column]
        for limb in range((<Votes>context).limbs):
            (<Votes>context).kernels.vote(
                &(<Votes>context).points.rows, column, &(<Votes>context).moves,
                (<Votes>context).weights + limb * (<Votes>context).points.n if (<Votes>context).weights else NULL,
                (<Votes>context).columns[column] + limb * (<Votes>context).k * size, size,
            )


cdef void elect_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Py_ssize_t column
    for column in range(start, stop):
        (<Votes>context).elect_column(column)


cdef inline bint outweighs(const int64_t* a, const int64_t* b, Py_ssize_t limbs,
                           Py_ssize_t apart) noexcept nogil:
    """Whether a > b, or a > 0 if b is NULL: b − a is negative once the lower limbs have carried."""
    cdef int64_t difference = 0
    cdef Py_ssize_t limb
    for limb in range(limbs - 1, -1, -1):
        difference = (difference >> LIMB_BITS) + (b[limb * apart] if b else 0) - a[limb * apart]
    return difference < 0


cdef class Votes:
    def __init__(self, Executor executor, Records points, Weights weights, Py_ssize_t k):
        self.executor, self.points, self.k, self.kernels = executor, points, k, mixed_distance_for(executor.target)
        self.sizes = <Py_ssize_t*>data_ptr(points.sizes)
        self.split(weights)
        # Each column's votes are indexed [limb, cluster, code + 1].
        self.columns = <int64_t**>executor.arena.alloc(points.rows.code_columns * sizeof(int64_t*))
        cdef Py_ssize_t column
        for column in range(points.rows.code_columns):
            self.columns[column] = <int64_t*>executor.arena.alloc(self.limbs * k * self.sizes[column] * sizeof(int64_t))

    cdef int split(self, Weights weights) except -1:
        """Cut limbs off the weights, the largest first, until nothing is left."""
        self.limbs, self.units = 1, [1.0]
        if not weights.values or not self.points.rows.code_columns:
            return 0
        rest, top, limbs, self.units = weights.array, frexp(weights.magnitudes.largest)[1], [], []
        while rest.any():
            top -= LIMB_BITS
            self.units.append(ldexp(1, top))
            limbs.append(np.floor(rest / ldexp(1, top)))
            rest = rest - limbs[len(limbs) - 1] * ldexp(1, top)
        self.limbs, self.weight_limbs = len(limbs), np.array(limbs, np.int32)
        self.weights = <int32_t*>data_ptr(self.weight_limbs)
        return 0

    cdef int move(self, Moves moves) except -1:
        self.moves = moves
        cdef double nanoseconds = 1 + 0.7 * moves.count * self.limbs
        return self.executor.parallel_for(move_shard, <void*>self, self.points.rows.code_columns, nanoseconds, 1)

    cdef int elect(self, int32_t* modes) except -1:
        """Write each cluster's modes, row by row, leaving alone those for which nobody votes."""
        cdef Py_ssize_t column, categories = 0, q = self.points.rows.code_columns
        for column in range(q):
            categories += self.sizes[column]
        self.modes = modes
        return self.executor.parallel_for(elect_shard, <void*>self, q, 1 + <double>self.k * categories / max(q, 1), 1)

    cdef void elect_column(self, Py_ssize_t column) noexcept nogil:
        cdef Py_ssize_t cluster, code, size = self.sizes[column]
        cdef const int64_t* votes
        cdef const int64_t* most
        for cluster in range(self.k):
            votes, most = self.columns[column] + cluster * size + 1, NULL
            for code in range(size - 1):
                if outweighs(votes + code, most, self.limbs, self.k * size):
                    most = votes + code
            if most:
                self.modes[cluster * self.points.rows.code_columns + column] = most - votes

    cdef totals(self, Py_ssize_t column):
        """The first cluster's weight for "missing" (0) and for each code, rounded once."""
        cdef Py_ssize_t code, limb, size = self.sizes[column]
        cdef const int64_t* votes = self.columns[column]
        result = np.zeros(size)
        cdef double* totals = <double*>data_ptr(result)
        cdef int64_t count
        for code in range(1, size):
            if self.limbs == 1:
                totals[code] = <double>votes[code] * <double>self.units[0]
                continue
            terms = []
            for limb in range(self.limbs):  # half a limb's total fits a double exactly
                count = votes[limb * self.k * size + code]
                terms += [(count & 0xFFFFFFF) * self.units[limb], (count >> 28 << 28) * self.units[limb]]
            totals[code] = fsum(terms)
        return result
