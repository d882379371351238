"""Lloyd's algorithm on chunks: what one chunk's fit reports, and the fit that merges the reports.

Every chunk cuts its values into limbs on the same grid, so plain addition merges their sums exactly.
"""

from typing import NamedTuple

import numpy as np

from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from twinclust.fast.engine.data.dense_rows cimport Table, Weights, own_table, spread
from twinclust.fast.engine.exact.cluster_sums cimport bit_range
from twinclust.fast.engine.exact.kernels cimport cluster_size
from twinclust.fast.engine.metric.to_centres cimport own_distances
from twinclust.fast.engine.runtime.arena cimport data_ptr, thread_local
from twinclust.fast.kmeans cimport Lloyd

from twinclust.contract import inputs


class Whole(NamedTuple):
    """What sets the grid: the number of rows, and the highest and lowest bit of any term in their sums."""

    rows: int
    top: int
    bottom: int


def measure_whole(Table points not None, weights) -> Whole:
    return Whole(points.n, *bit_range(points, Weights(weights, points.n, is_part=True)))


def as_part(Table points not None, whole: Whole) -> Table:
    """Mark these rows as part of a greater table."""
    points.whole = whole
    return points


def check_spread(rows) -> None:
    inputs.check_spread(spread(own_table(np.array(rows, np.float64, order="C"))))


def limbs(Lloyd fit not None) -> np.ndarray:
    """Each cluster's exact sums."""
    result = np.empty((fit.k, cluster_size(&fit.sums.grid)))
    memcpy(data_ptr(result), fit.sums.cluster(0, 0), result.nbytes)
    return result


def follow(Lloyd fit not None, centres) -> int:
    """Assign every row to these centres, and count the rows that changed cluster."""
    fit.move_to(centres)
    fit.assign()
    return fit.changed


def relabel(Lloyd fit not None, Py_ssize_t row, int32_t cluster) -> None:
    if not (0 <= row < fit.points.n and 0 <= cluster < fit.k):
        raise IndexError(f"there is no row {row}, or no cluster {cluster}")
    fit.relabel(row, cluster)
    fit.sums.refresh()


def members(Lloyd fit not None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each cluster: its first row that has weight, whether another differs, and its farthest such row.

    Rows are numbers, −1 for none. The farthest come with their costs, as the second column of a pair.
    """
    cdef const double[::1] costs = own_distances(
        fit.executor, fit.points, <const double*>fit.positions.rows.data, fit.label
    )
    cdef Py_ssize_t[::1] first = np.full(fit.k, -1, np.intp)
    cdef unsigned char[::1] varied = np.zeros(fit.k, np.uint8)
    cdef double[:, ::1] farthest = np.full((fit.k, 2), -1.0)
    cdef Py_ssize_t row, cluster
    for row in range(fit.points.n):
        cluster = fit.label[row]
        if fit.weights.at(row) > 0:
            if first[cluster] < 0:
                first[cluster] = row
            varied[cluster] = varied[cluster] or fit.points.differ(row, first[cluster])
            if costs[row] > farthest[cluster, 1]:
                farthest[cluster, 0], farthest[cluster, 1] = row, costs[row]
    return np.asarray(first), np.asarray(varied, bool), np.asarray(farthest)


cdef class Merger(Lloyd):
    """The half of a fit that needs only the sums. Its own rows are a stand-in, and are never assigned."""

    def assign(self) -> None:
        pass

    cdef refill(self):
        pass

    def load(self, const double[:, ::1] sums not None, Py_ssize_t changed) -> None:
        """Take the sums of all the chunks, and the number of rows that changed cluster."""
        if (sums.shape[0], sums.shape[1]) != (self.k, cluster_size(&self.sums.grid)):
            raise ValueError("the sums do not belong to this fit")
        memcpy(self.sums.cluster(0, 0), &sums[0, 0], sums.nbytes)
        memset(thread_local(self.sums.touched, 0), True, self.k)
        self.sums.refresh()
        self.changed = changed

    def sizes(self) -> list[float]:
        return [self.sums.weight(cluster) for cluster in range(self.k)]
