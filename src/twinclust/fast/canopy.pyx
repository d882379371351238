"""Canopies: the twin of reference/canopy.py.

Unless `plan` says "plain loop", k-means' search for nearest centres does most of the work:

* A row centres a canopy exactly when no earlier centre is within `tight` of it. So the candidates come in
  batches, and those whose nearest earlier centre is that close are struck off together.
* Where a row's nearest centre of all shares a canopy with it, that is also its nearest allowed centre. So
  `Cover.nearest` searches again only for the rows where it does not.
"""

from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint64_t

from twinclust.fast.distance cimport prepare, prepare_centres, squared_distance
from twinclust.fast.engine.data.dense_rows cimport Table, own_table, spread
from twinclust.fast.engine.metric.kernels cimport exact_limit
from twinclust.fast.engine.metric.space cimport formula_of
from twinclust.fast.engine.metric.to_centres cimport all_distances, labelled_distances
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.kmeans cimport Lloyd

from twinclust.contract import inputs
from twinclust.contract.kmeans import check_stopping
from twinclust.contract.metrics import find_metric
from twinclust.contract.results import Partition
from twinclust.contract.starts import check_canopy_count, check_member_count
from twinclust.fast.accel.kmeans.plan import PLAIN, plan
from twinclust.fast.kmeans import nearest_centres

# Small batches find the first centres, which strike off most rows; large ones keep the threads busy.
cdef Py_ssize_t FIRST_BATCH = 64, LARGEST_BATCH = 32768
cdef Py_ssize_t FEW_CANDIDATES = 512  # the plain loop is quadratic, so it takes no more of a batch than this
cdef Py_ssize_t BAND = 1 << 17  # distances held at a time: they should stay in the cache


def canopy_centres(points: Any, tight: float, metric: str = "euclidean") -> np.ndarray:
    """The rows that centre a canopy: take the first candidate, strike off all within `tight`, and repeat."""
    cdef Table rows = prepare(points, metric)
    inputs.check_not_negative("tight", tight)
    inputs.check_spread(spread(rows))
    # The least squared distance that is not within the radius, so that no square root is needed.
    cdef double limit = exact_limit(tight, formula_of(find_metric(metric)))
    if plan(Executor(<double>rows.n * rows.d), rows) == PLAIN:
        return strike_off(rows.float64(), limit)
    return strike_off_in_batches(rows.array, limit)


cdef strike_off(const double[:, ::1] points, double limit):
    cdef Py_ssize_t[::1] candidates = np.arange(len(points), dtype=np.intp)
    cdef Py_ssize_t i, centre, kept, count = len(points)
    centres = []
    while count:
        centre, kept = candidates[0], 0
        centres.append(centre)
        check_canopy_count(len(centres), len(points))
        for i in range(1, count):
            candidates[kept] = candidates[i]
            kept += squared_distance(points, candidates[i], points, centre) >= limit
        count = kept
        PyErr_CheckSignals()
    return np.array(centres, np.intp)


cdef strike_off_in_batches(points, double limit):
    centres, start, size = [], 0, FIRST_BATCH
    while start < len(points):
        batch = points[start : start + size]
        candidates = start + (beyond(batch, points[centres], limit) if centres else np.arange(len(batch)))
        while len(candidates):
            few, candidates = candidates[:FEW_CANDIDATES], candidates[FEW_CANDIDATES:]
            found = few[strike_off(points[few].astype(float, copy=False), limit)]
            centres += found.tolist()
            check_canopy_count(len(centres), len(points))
            if len(candidates):
                candidates = candidates[beyond(points[candidates], points[found], limit)]
        start, size = start + size, min(4 * size, LARGEST_BATCH)
    return np.array(centres, np.intp)


cdef beyond(batch, centres, double limit):
    """The places in a batch of the rows that no centre is close enough to."""
    cdef Table rows = own_table(batch), others = own_table(centres.astype(float))
    cdef const int32_t[::1] labels = nearest_centres(rows, others)
    return np.flatnonzero(labelled_distances(Executor(batch.size), rows, others, &labels[0]) >= limit)


def canopy_members(points: Any, canopies: Any, loose: float, metric: str = "euclidean") -> list[np.ndarray]:
    """The rows within `loose` of each canopy's centre."""
    cdef Cover cover = Cover(prepare(points, metric), canopies, loose, metric)
    check_member_count(cover.memberships)
    members = []
    for first in range(0, cover.canopies.n, 8):
        byte = cover.over_points.view(np.uint8)[:, first // 8].copy()
        for bit in range(min(8, cover.canopies.n - first)):
            members.append(np.flatnonzero(byte & (1 << bit) != 0).astype(np.int32))
    return members


def nearest_in_canopies(
    points: Any, centres: Any, canopies: Any, loose: float, metric: str = "euclidean"
) -> np.ndarray:
    """Each point's nearest centre among those that share a canopy with it, or among all if none does."""
    cdef Cover cover = Cover(prepare(points, metric), canopies, loose, metric)
    cdef Table targets = prepare_centres(centres, cover.points, metric)
    labels = nearest_centres(cover.points, targets)
    for row, label in cover.nearest(targets, labels):
        labels[row] = label
    return labels


def canopy_lloyd(
    points: Any,
    centres: Any,
    canopies: Any,
    loose: float,
    weights: Any = None,
    metric: str = "euclidean",
    max_iter: int = 300,
    tol: float = 0.0,
) -> Partition:
    """Lloyd's algorithm, comparing a point only with the centres that share a canopy with it."""
    check_stopping(max_iter, tol)
    cdef Cover cover = Cover(prepare(points, metric), canopies, loose, metric)
    cdef Lloyd fit = Lloyd(cover.points, centres, weights, metric)
    restrict(fit, cover)
    while fit.iterations < max_iter and not fit.converged(tol):
        fit.update()
        old_labels = fit.labels
        fit.assign()
        restrict(fit, cover)
        fit.changed = np.count_nonzero(fit.labels != old_labels)
    return fit.partition()


cdef restrict(Lloyd fit, Cover cover):
    """Move each row whose nearest centre is not allowed to the nearest that is."""
    for row, label in cover.nearest(fit.centre_table, fit.label):
        fit.relabel(row, label)


cdef class Cover:
    """Some canopies, and which of them lie over each point: a bit for each, 64 to a word."""

    cdef Table points, canopies
    cdef double limit
    cdef object over_points, memberships

    def __init__(self, Table points, canopies, loose, metric):
        self.points, self.canopies = points, prepare_centres(canopies, points, metric)
        inputs.check_not_negative("loose", loose)
        check_canopy_count(self.canopies.n, points.n)
        self.limit = exact_limit(loose, formula_of(find_metric(metric)))
        self.over_points, self.memberships = self.over(points)

    cdef tuple over(self, Table rows):
        """The rows' bits, and how many are set."""
        words, count = np.zeros((rows.n, (self.canopies.n + 63) // 64), np.uint64), 0
        size, executor = max(BAND // self.canopies.n, 16), Executor(<double>rows.n * self.canopies.n * rows.d)
        for start in range(0, rows.n, size):
            band = own_table(rows.array[start : start + size])
            is_within = all_distances(executor, band, self.canopies) < self.limit
            bits = np.packbits(is_within, axis=1, bitorder="little")
            words.view(np.uint8)[start : start + size, : bits.shape[1]] = bits
            count += int(np.count_nonzero(is_within))
        return words, count

    cdef list nearest(self, Table centres, const int32_t[::1] labels):
        """(row, its nearest allowed centre), wherever that is not its label, the nearest centre of all."""
        cdef const uint64_t[:, ::1] over_points = self.over_points, over_centres = self.over(centres)[0]
        cdef const double[:, ::1] targets = centres.array
        cdef double[:, ::1] point = np.empty((1, centres.d))
        cdef Py_ssize_t row, column, centre, label
        cdef double distance, least
        found = []
        for row in range(self.points.n):
            if overlap(over_points, row, over_centres, labels[row]):
                continue
            for column in range(centres.d):
                point[0, column] = self.points.at(row, column)
            least, label = INFINITY, -1
            for centre in range(centres.n):
                if overlap(over_points, row, over_centres, centre):
                    distance = squared_distance(point, 0, targets, centre)
                    if distance < least:
                        least, label = distance, centre
            if label >= 0:
                found.append((row, label))
            PyErr_CheckSignals()
        return found


cdef inline bint overlap(const uint64_t[:, ::1] a, size_t i, const uint64_t[:, ::1] b, size_t j) noexcept:
    """Whether the sets a[i] and b[j] have a canopy in common."""
    cdef Py_ssize_t word
    for word in range(a.shape[1]):
        if a[i, word] & b[j, word]:
            return True
    return False
