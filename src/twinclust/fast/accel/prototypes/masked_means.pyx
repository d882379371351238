"""Each cluster's exact means over the numbers that are present.

The complete columns share one `ClusterSums`. A column with gaps has its own, in which a gap weighs nothing.
"""

import numpy as np

from libc.stdint cimport int32_t
from libc.string cimport memcpy

from twinclust.fast.engine.data.dense_rows cimport Weights, own_table
from twinclust.fast.engine.data.mixed_rows cimport Moves, Records
from twinclust.fast.engine.exact.cluster_sums cimport ClusterSums
from twinclust.fast.engine.runtime.executor cimport Executor

cdef enum:
    RUN = 512  # moves copied to the stack at a time, because `ClusterSums` overwrites its lists


cdef void move_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef int32_t rows[RUN]
    cdef int32_t was[RUN]
    memcpy(rows, (<PresentMeans>context).moves.rows + start, (stop - start) * sizeof(int32_t))
    memcpy(was, (<PresentMeans>context).moves.was + start, (stop - start) * sizeof(int32_t))
    (<PresentMeans>context).sums.move_all(rows, was, stop - start, (<PresentMeans>context).labels, worker)


cdef list column_groups(Records points):
    """For each group: its columns, their table with 0 in the gaps, and the rows present (None for all)."""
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


cdef class PresentMeans:
    def __init__(self, Executor executor, Records points, Weights weights, Py_ssize_t k):
        self.executor, self.k, self.columns, self.groups = executor, k, points.rows.number_columns, []
        for columns, table, present in column_groups(points):
            if present is None:
                self.groups.append((columns, ClusterSums(executor, table, weights, k)))
                continue
            its_weights = present * weights.array if weights.values else present
            if its_weights.any():
                self.groups.append((columns, ClusterSums(executor, table, Weights(its_weights, points.n), k)))

    cdef int move(self, Moves moves, const int32_t* labels) except -1:
        self.moves, self.labels = moves, labels
        for columns, self.sums in self.groups:
            self.executor.parallel_for(move_shard, <void*>self, moves.count, 4 + 0.5 * len(columns), 1, RUN)
        return 0

    cdef int write(self, double* centres) except -1:
        """Write each cluster's means, row by row, leaving alone those that have no weight."""
        cdef ClusterSums sums
        cdef const double* mean
        cdef Py_ssize_t cluster, place, column
        cdef list columns
        for columns, sums in self.groups:
            sums.refresh()
            for cluster in range(self.k):
                mean = sums.mean(cluster)
                if mean:
                    for place, column in enumerate(columns):
                        centres[cluster * self.columns + column] = mean[place]
        return 0
