"""Each cluster's exact means and modes, kept up to date as rows come and go.

Exact totals do not depend on their order and can be subtracted from, so an iteration touches only the rows
that changed cluster.
"""

from math import fsum, ldexp

import numpy as np

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from twinclust.fast.accel.prototypes.mixed_rows cimport MixedTable, Moves, mixed_distance_for
from twinclust.fast.engine.data.dense_rows cimport Weights, own_table
from twinclust.fast.engine.exact.cluster_sums cimport ClusterSums
from twinclust.fast.engine.exact.integer_weights cimport LIMB_BITS, split_into_limbs, total_is_less
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.cpu cimport MOST_LANES
from twinclust.fast.engine.runtime.executor cimport Executor

cdef enum:
    BATCH = 512  # moves copied to the stack at a time, because `ClusterSums` overwrites its lists


cdef class ClusterTotals:
    cdef readonly Py_ssize_t[::1] sizes  # the rows that give each cluster its weight
    cdef Executor executor
    cdef MixedTable points
    cdef Weights weights
    cdef Py_ssize_t k
    cdef const int32_t* labels
    cdef int32_t* previous
    cdef Moves moves

    cdef list groups  # of columns of numbers, each with its `ClusterSums`
    cdef ClusterSums sums  # the group at work

    cdef int64_t** votes  # for each column of codes, indexed [limb, cluster, code + 1]
    cdef const Py_ssize_t* levels
    cdef const int32_t[:, ::1] limbs  # of each row's weight, the lowest first
    cdef list units  # what 1 in each limb stands for
    cdef int32_t[:, ::1] modes

    def __init__(self, Executor executor, MixedTable points, Weights weights, Py_ssize_t k):
        self.executor, self.points, self.weights, self.k = executor, points, weights, k
        self.sizes, self.levels = np.zeros(k, np.intp), <Py_ssize_t*>data_ptr(points.levels)
        cdef Py_ssize_t size = points.rows.stride + MOST_LANES, column, row
        self.previous = <int32_t*>executor.arena.alloc(4 * size * sizeof(int32_t))
        self.moves = Moves(self.previous + size, self.previous + 2 * size, self.previous + 3 * size, 0)
        for row in range(size):
            self.previous[row] = -1
        self.groups = []
        for columns, table, present in column_groups(points):
            its_weights = weights if present is None else Weights(
                present if weights.array is None else present * weights.array, points.n, is_part=True
            )
            self.groups.append((columns, ClusterSums(executor, table, its_weights, k)))
        if weights.array is None:
            self.limbs, unit = np.ones((1, 1), np.int32), 0
        else:
            self.limbs, unit = split_into_limbs(weights.array, weights.magnitudes.largest)
        self.units = [ldexp(1, unit + limb * LIMB_BITS) for limb in range(len(self.limbs))]
        self.votes = <int64_t**>executor.arena.alloc(points.rows.code_columns * sizeof(int64_t*))
        for column in range(points.rows.code_columns):
            size = len(self.units) * k * self.levels[column] * sizeof(int64_t)
            self.votes[column] = <int64_t*>executor.arena.alloc(size)

    def relabel(self, labels):
        """Move the rows whose labels, in an array of `stride` places, have changed. Returns their number."""
        self.labels = <int32_t*>data_ptr(labels)
        mixed_distance_for(self.executor.target).find_moves(
            self.labels, self.previous, self.points.n, &self.moves
        )
        cdef Py_ssize_t count = self.moves.count, i
        for i in range(count):
            if self.weights.at(self.moves.rows[i]) > 0:
                self.sizes[self.moves.now[i]] += 1
                if self.moves.was[i] >= 0:
                    self.sizes[self.moves.was[i]] -= 1
        for columns, self.sums in self.groups:
            self.executor.parallel_for(sum_shard, <void*>self, count, 4 + 0.5 * len(columns), 1, BATCH)
        cdef double nanoseconds = 1 + 0.7 * count * len(self.units)
        self.executor.parallel_for(vote_shard, <void*>self, self.points.rows.code_columns, nanoseconds, 1)
        return count

    def write_centres(self, double[:, ::1] means, int32_t[:, ::1] modes):
        """In a column that all of a cluster's rows miss, its centre is left as it is."""
        cdef Py_ssize_t cluster, i, column
        cdef const double* mean
        for columns, self.sums in self.groups:
            self.sums.refresh()
            for cluster in range(self.k):
                mean = self.sums.mean(cluster)
                for i, column in enumerate(<list>columns if mean else []):
                    means[cluster, column] = mean[i]
        self.modes = modes
        cdef double nanoseconds = 1 + self.k * (self.levels[0] if modes.shape[1] else 0)
        self.executor.parallel_for(mode_shard, <void*>self, modes.shape[1], nanoseconds, 1)

    def category_weights(self, Py_ssize_t column):
        """The first cluster's weight for "missing" (0) and for each code, each rounded once."""
        cdef Py_ssize_t levels = self.levels[column]
        votes = np.asarray(<int64_t[: len(self.units), : self.k * levels]>self.votes[column])[:, 1:levels]
        units = np.array(self.units)[:, None]
        if len(units) == 1:
            return np.append(0.0, votes * units)
        halves = np.vstack([(votes & 0xFFFFFFF) * units, (votes >> 28 << 28) * units])  # each fits a double
        return np.array([0.0, *map(fsum, halves.T.tolist())])

    cdef void add_rows(self, Py_ssize_t start, Py_ssize_t count, int worker) noexcept nogil:
        cdef int32_t rows[BATCH]
        cdef int32_t was[BATCH]
        memcpy(rows, self.moves.rows + start, count * sizeof(int32_t))
        memcpy(was, self.moves.was + start, count * sizeof(int32_t))
        self.sums.move_all(rows, was, count, self.labels, worker)

    cdef void add_votes(self, Py_ssize_t column) noexcept nogil:
        """Threads take different columns, so there is nothing to merge."""
        cdef Py_ssize_t levels = self.levels[column], limb
        for limb in range(self.limbs.shape[0]):
            mixed_distance_for(self.executor.target).vote(
                &self.points.rows, column, &self.moves, &self.limbs[limb, 0] if self.weights.values else NULL,
                self.votes[column] + limb * self.k * levels, levels,
            )

    cdef void find_modes(self, Py_ssize_t column) noexcept nogil:
        """Each cluster's heaviest code; the lowest, if several tie. With no votes, its mode stays."""
        cdef Py_ssize_t cluster, code, limb, levels = self.levels[column]
        cdef Py_ssize_t limbs = self.limbs.shape[0], step = self.k * levels
        cdef const int64_t* votes
        cdef const int64_t* most
        if levels == 1:  # every value is missing
            return
        for cluster in range(self.k):
            votes = most = self.votes[column] + cluster * levels + 1
            for code in range(1, levels - 1):
                if total_is_less(most, votes + code, limbs, step):
                    most = votes + code
            for limb in range(limbs):
                if most[limb * step]:
                    self.modes[cluster, column] = most - votes


cdef void sum_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    (<ClusterTotals>context).add_rows(start, stop - start, worker)


cdef void vote_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Py_ssize_t column
    for column in range(start, stop):
        (<ClusterTotals>context).add_votes(column)


cdef void mode_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int _worker) noexcept nogil:
    cdef Py_ssize_t column
    for column in range(start, stop):
        (<ClusterTotals>context).find_modes(column)


cdef list column_groups(MixedTable points):
    """The complete columns together, and each other alone: (columns, table, rows present or None)."""
    if "groups" not in points.derived:
        numbers = points.numbers[:, : points.n]
        gaps = np.isnan(numbers)
        has_gaps, groups = gaps.any(axis=1), []
        if not has_gaps.all():
            table = own_table(np.ascontiguousarray(numbers[~has_gaps].T))
            groups.append((np.flatnonzero(~has_gaps).tolist(), table, None))
        for column in np.flatnonzero(has_gaps).tolist():
            table = own_table(np.where(gaps[column], 0.0, numbers[column])[:, None])
            groups.append(([column], table, ~gaps[column]))
        points.derived["groups"] = groups
    return points.derived["groups"]
