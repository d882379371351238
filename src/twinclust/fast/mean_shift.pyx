"""Mean shift: the twin of reference/mean_shift.py.

Beyond the reference, accel/mean_shift moves many windows at once, and tests rows against each with SIMD.
A window's sums are exact, so a step adds and subtracts only the rows that entered or left it.
"""

from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport sqrt
from libc.stdint cimport int32_t

from twinclust.fast.distance cimport prepare, prepare_centres, squared_distance
from twinclust.fast.engine.data.dense_rows cimport Table
from twinclust.fast.engine.exact.cluster_sums cimport cluster_means
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances

from twinclust.contract.mean_shift import TOLERANCE, Modes, as_bandwidth, no_modes
from twinclust.fast.accel.mean_shift.windows import climb_together, plan
from twinclust.fast.canopy import canopy_centres


def mean_shift(points: Any, bandwidth: float, seeds: Any = None, max_iter: int = 300) -> Modes:
    """Climb from each seed, or from every point, and keep the highest mode within each bandwidth."""
    bandwidth = as_bandwidth(bandwidth, max_iter)
    cdef Table rows = prepare(points)
    starts = (rows if seeds is None else prepare_centres(seeds, rows, "euclidean")).float64()
    cdef Executor executor = Executor(<double>rows.n * rows.d * len(starts))
    max_iter = min(max_iter, 2**62)  # it must fit a C integer
    if plan(executor) == "plain loop":
        climbs = [climb(rows, start[None], bandwidth, max_iter) for start in starts]
        centres, sizes, steps = map(np.array, zip(*climbs))
    else:
        centres, sizes, steps = climb_together(executor, rows, starts, bandwidth, max_iter)
    order = np.lexsort((*centres.T[::-1], sizes))[::-1]  # falling, by (size, centre)
    modes = order[: np.count_nonzero(sizes)]
    if not len(modes):
        raise no_modes(bandwidth)
    kept = modes[canopy_centres(centres[modes], bandwidth)]
    return Modes(centres[kept], sizes[kept], int(steps.max()))


cdef tuple climb(Table rows, const double[:, ::1] centre, double bandwidth, Py_ssize_t max_iter):
    """Where a window comes to rest, the rows in it, and its steps beyond the tolerance."""
    cdef const double[:, ::1] points = rows.float64(), previous
    cdef int32_t[::1] labels = np.empty(rows.n, np.int32)  # 0 inside the window, and −1 outside
    cdef Py_ssize_t row, size, steps = 0
    while True:
        size = 0
        for row in range(rows.n):
            labels[row] = 0 if sqrt(squared_distance(points, row, centre, 0)) <= bandwidth else -1
            size += labels[row] == 0
        count_distances(rows.n, 0, rows.n)
        PyErr_CheckSignals()
        if not size:
            break
        previous, centre = centre, cluster_means(Executor(0), rows, labels, 1)
        if sqrt(squared_distance(centre, 0, previous, 0)) <= TOLERANCE * bandwidth or steps == max_iter:
            break
        steps += 1
    return np.asarray(centre[0]), size, steps
