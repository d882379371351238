"""Canopies: the twin of reference/canopy.py.

What it does beyond the reference, and why neither can change the result:

* A row centres a canopy exactly when no earlier centre is within `tight` of it. So the candidates come in
  batches, and k-means' screened search strikes off those whose nearest earlier centre is that close.
* Where a row's nearest centre of all shares a canopy with it, that is also its nearest allowed centre. So
  k-means' screened and pruned search runs first, and `Cover.nearest` sees only the rows where it does not.

Where `executor.plain` is set, the plain loops see every row.
"""

from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, nextafter, sqrt
from libc.stdint cimport int32_t, uint64_t

from twinclust.fast.distance cimport prepare, prepare_centres
from twinclust.fast.engine.data.dense_rows cimport Table, own_table, spread, squared_distance
from twinclust.fast.engine.metric.to_centres cimport all_distances, own_distances
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.kmeans cimport Lloyd

from twinclust.contract import inputs
from twinclust.contract.kmeans import check_stopping
from twinclust.contract.results import Partition
from twinclust.contract.starts import check_canopy_count, check_member_count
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
    cdef double limit = squared_limit(tight, metric)
    if Executor(<double>rows.n * rows.d).plain:
        return np.array(strike_off(rows, np.arange(rows.n), limit), np.intp)
    centres, start, size = [], 0, FIRST_BATCH
    while start < rows.n:
        batch = rows.array[start : start + size]
        candidates = start + (beyond(batch, rows.array[centres], limit) if centres else np.arange(len(batch)))
        while len(candidates):
            found = strike_off(rows, candidates[:FEW_CANDIDATES].copy(), limit)
            centres += found
            check_canopy_count(len(centres), rows.n)
            candidates = candidates[FEW_CANDIDATES:]
            if len(candidates):
                candidates = candidates[beyond(rows.array[candidates], rows.array[found], limit)]
        start, size = start + size, min(4 * size, LARGEST_BATCH)
    return np.array(centres, np.intp)


cdef list strike_off(Table points, Py_ssize_t[::1] candidates, double limit):
    """The reference's loop. It overwrites `candidates`."""
    cdef Py_ssize_t i, centre, kept, count = len(candidates)
    centres = []
    while count:
        centre, kept = candidates[0], 0
        centres.append(centre)
        check_canopy_count(len(centres), points.n)
        for i in range(count):
            candidates[kept] = candidates[i]
            kept += squared_distance(points, candidates[i], points, centre) > limit
        count = kept
        PyErr_CheckSignals()
    return centres


cdef beyond(batch, centres, double limit):
    """The places in a batch of the rows that no centre is close enough to."""
    cdef Table rows = own_table(batch)
    centres = centres.astype(float)
    labels = nearest_centres(rows, centres)
    squares = own_distances(Executor(rows.n * rows.d), rows, <double*>data_ptr(centres), <int32_t*>data_ptr(labels))
    return np.flatnonzero(squares > limit)


cdef double squared_limit(double radius, metric) except -1:
    """The largest squared distance that the reference's `within` accepts, since its rounding keeps order."""
    cdef bint is_cosine = metric == "cosine"
    cdef double higher, limit = 2 * radius if is_cosine else radius * radius
    while (limit / 2 if is_cosine else sqrt(limit)) > radius:
        limit = nextafter(limit, 0)
    while True:
        higher = nextafter(limit, INFINITY)
        if (higher / 2 if is_cosine else sqrt(higher)) > radius:
            return limit
        limit = higher


def canopy_members(points: Any, canopies: Any, loose: float, metric: str = "euclidean") -> list[np.ndarray]:
    """The rows within `loose` of each canopy's centre."""
    cdef Cover cover = Cover(prepare(points, metric), canopies, loose, metric)
    cdef const uint64_t[:, ::1] over = cover.over_points
    cdef Py_ssize_t[::1] ends = np.zeros(cover.canopies.n + 1, np.intp)
    visit(over, ends[1:], NULL)
    bounds = np.cumsum(ends)
    ends = bounds
    check_member_count(int(ends[cover.canopies.n]))
    members = np.empty(ends[cover.canopies.n], np.int32)
    visit(over, ends, <int32_t*>data_ptr(members))
    return np.split(members, bounds[: cover.canopies.n - 1])


cdef int visit(const uint64_t[:, ::1] over, Py_ssize_t[::1] places, int32_t* members) except -1:
    """Advance a canopy's place for each row under it, having put the row there unless `members` is NULL."""
    cdef Py_ssize_t row, word, canopy
    cdef uint64_t bits
    for row in range(over.shape[0]):
        for word in range(over.shape[1]):
            bits, canopy = over[row, word], 64 * word
            while bits:
                if bits & 1:
                    if members:
                        members[places[canopy]] = row
                    places[canopy] += 1
                bits, canopy = bits >> 1, canopy + 1
        if not row % 4096:
            PyErr_CheckSignals()
    return 0


def nearest_in_canopies(
    points: Any, centres: Any, canopies: Any, loose: float, metric: str = "euclidean"
) -> np.ndarray:
    """Each point's nearest centre among those that share a canopy with it, or among all if none does."""
    cdef Cover cover = Cover(prepare(points, metric), canopies, loose, metric)
    cdef Table targets = prepare_centres(centres, cover.points, metric)
    labels = nearest_centres(cover.points, targets)
    for row, label in cover.corrections(targets, <int32_t*>data_ptr(labels)):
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
        before = fit.labels
        fit.assign()
        restrict(fit, cover)
        fit.changed = np.count_nonzero(fit.labels != before)
    return fit.partition()


cdef restrict(Lloyd fit, Cover cover):
    """Move each row whose nearest centre is not allowed to the nearest that is."""
    for row, label in cover.corrections(fit.positions, fit.label):
        fit.relabel(row, label)
    fit.sums.refresh()


cdef class Cover:
    """Some canopies, and which of them lie over each point: a bit for each, 64 to a word."""

    cdef Table points, canopies
    cdef Executor executor
    cdef double limit
    cdef Py_ssize_t words
    cdef object over_points

    def __init__(self, Table points, canopies, loose, metric):
        self.points, self.canopies = points, prepare_centres(canopies, points, metric)
        inputs.check_not_negative("loose", loose)
        check_canopy_count(self.canopies.n, points.n)
        self.executor = Executor(<double>points.n * self.canopies.n * points.d)
        self.limit, self.words = squared_limit(loose, metric), (self.canopies.n + 63) // 64
        self.over_points = self.over(points)

    cdef over(self, Table rows):
        result = np.zeros((rows.n, self.words), "<u8")
        size = max(BAND // self.canopies.n, 16)
        for start in range(0, rows.n, size):
            squares = all_distances(self.executor, own_table(rows.array[start : start + size]), self.canopies)
            bits = np.packbits(squares <= self.limit, axis=1, bitorder="little")
            result.view("u1")[start : start + size, : bits.shape[1]] = bits
        return result.astype(np.uint64, copy=False)

    cdef list corrections(self, Table centres, const int32_t* labels):
        """(row, its nearest allowed centre), wherever that is not its label, the nearest centre of all."""
        over_centres = self.over(centres)
        cdef const uint64_t* theirs = <const uint64_t*>data_ptr(over_centres)
        cdef const uint64_t* ours = <const uint64_t*>data_ptr(self.over_points)
        cdef Py_ssize_t row, label
        found = []
        for row in range(self.points.n):
            if self.executor.plain or not meet(ours, theirs + labels[row] * self.words, self.words):
                label = self.nearest(row, ours, centres, theirs)
                if label >= 0 and label != labels[row]:
                    found.append((row, label))
                PyErr_CheckSignals()
            ours += self.words
        return found

    cdef Py_ssize_t nearest(self, Py_ssize_t row, const uint64_t* over, Table centres,
                            const uint64_t* over_centres) noexcept:
        """The nearest centre that shares a canopy with the row; −1 if none does."""
        cdef double distance, least = INFINITY
        cdef Py_ssize_t centre, found = -1
        for centre in range(centres.n):
            if meet(over, over_centres + centre * self.words, self.words):
                distance = squared_distance(self.points, row, centres, centre)
                if distance < least:
                    least, found = distance, centre
        return found


cdef inline bint meet(const uint64_t* a, const uint64_t* b, Py_ssize_t words) noexcept:
    cdef Py_ssize_t word
    for word in range(words):
        if a[word] & b[word]:
            return True
    return False
