"""One chunk's part in k-means++, when the other rows are elsewhere.

Sums come back exact, as Fractions, so that adding up the chunks' answers gives the reference's sums.
"""

from bisect import bisect_right
from fractions import Fraction

import numpy as np

from libc.stdint cimport int32_t
from libc.string cimport memset

from twinclust.fast.accel.kmeans.assign cimport new_search
from twinclust.fast.accel.kmeans.d2_sampler cimport Odds
from twinclust.fast.accel.kmeans.seeding_screen cimport STRETCH, Shortlist
from twinclust.fast.distance cimport prepare
from twinclust.fast.engine.data.dense_rows cimport Table, Weights, own_table
from twinclust.fast.engine.exact.accumulator cimport exact, gathered
from twinclust.fast.engine.exact.kernels cimport Accumulator, accumulator_add
from twinclust.fast.engine.metric.to_centres cimport own_distances
from twinclust.fast.engine.runtime.arena cimport PerThread, data_ptr, thread_local
from twinclust.fast.engine.runtime.executor cimport Executor


cdef class ChunkSeeding(Shortlist):
    """The rows' squared distances to the centres chosen so far, which may be any chunk's rows."""

    cdef Odds by_weight
    cdef PerThread totals
    cdef Py_ssize_t adopted
    cdef object last_candidates

    def __init__(self, points, weights, Py_ssize_t k, Py_ssize_t trials):
        cdef Table rows = prepare(points)
        cdef Weights row_weights = Weights(weights, rows.n, is_part=True)
        cdef Executor executor = Executor(<double>rows.n * trials * rows.d)
        Shortlist.__init__(self, executor, rows, Odds(executor, row_weights, rows.n, with_factors=True), k, trials)
        self.by_weight = Odds(executor, row_weights, rows.n, with_factors=False)
        self.totals, self.last_candidates = executor.arena.per_thread(sizeof(Accumulator)), np.empty((0, rows.d))

    def total(self, chosen) -> Fraction:
        """The sum of the costs about the chosen centres, or of the weights if `chosen` is None."""
        cdef Accumulator total = self.odds(chosen).running_total(self.points.n)
        return exact(&total)

    def locate(self, chosen, before: Fraction, total: Fraction, double target) -> int:
        """The first row whose running sum, begun at `before`, rounds to more than the target."""
        cdef Odds odds = self.odds(chosen)
        # Sums round up to the next float64 from half-way there, so that is the mark to pass.
        mark = (Fraction(target) + Fraction(np.nextafter(target, np.inf))) / 2
        cdef Py_ssize_t row = odds.locate(float((mark - before) / total))
        if row >= 0:
            return row
        return bisect_right(range(odds.n), target, key=lambda row: float(before + running(odds, row + 1)))

    def savings(self, chosen, candidates) -> list[Fraction]:
        """How far each of these distinct candidates would lower the sum of the costs."""
        self.odds(chosen)
        self.last_candidates = candidates = np.array(candidates, np.float64, order="C")
        if candidates.shape[1] != self.points.d or len(candidates) > self.trials:
            raise ValueError("the candidates do not belong to this seeding")
        self.load(own_table(candidates), list(range(len(candidates))))
        self.mark()
        savings = []
        cdef Accumulator total
        for trial in range(self.loaded):
            memset(self.totals.start, 0, self.totals.stride * self.executor.threads)
            self.measure(trial, False)
            total = gathered(self.totals, self.executor.threads)
            savings.append(exact(&total))
        return savings

    cdef void weigh(self, const int32_t* rows, const double* distances, Py_ssize_t count,
                    int worker) noexcept nogil:
        cdef Accumulator* total = <Accumulator*>thread_local(self.totals, worker)
        cdef Py_ssize_t i
        for i in range(count):
            if distances[i] < self.closest[rows[i]]:
                accumulator_add(total, self.costs.at(rows[i]))
                accumulator_add(total, -(self.weights.at(rows[i]) * distances[i]))

    cdef Odds odds(self, chosen):
        """Catch up with the centres chosen: by the marks if one last candidate was, and otherwise afresh."""
        if chosen is None:
            return self.by_weight
        if len(chosen) > self.adopted:
            matches = np.flatnonzero((self.last_candidates == chosen[len(chosen) - 1]).all(axis=1))
            if len(chosen) == self.adopted + 1 and len(matches):
                self.adopt(matches[0])
            else:
                self.adopt_all(own_table(np.array(chosen, np.float64, order="C")))
            self.adopted, self.last_candidates = len(chosen), self.last_candidates[:0]
        return self.costs

    cdef int adopt_all(self, Table centres) except -1:
        if centres.d != self.points.d:
            raise ValueError("the centres do not belong to this seeding")
        labels = np.zeros(self.points.n, np.int32)
        cdef Executor executor = Executor(<double>self.points.n * centres.n * centres.d)
        new_search(executor, self.points, centres.n, <int32_t*>data_ptr(labels), None).assign(centres)
        cdef const double[::1] distances = own_distances(
            executor, self.points, <const double*>centres.rows.data, <int32_t*>data_ptr(labels)
        )
        cdef int32_t[::1] rows = np.arange(self.points.n, dtype=np.int32)
        cdef Py_ssize_t start
        for start in range(0, self.points.n, STRETCH):
            self.keep(start, &rows[start], &distances[start], min(<Py_ssize_t>STRETCH, self.points.n - start))
        self.costs.accumulate()
        return 0


cdef running(Odds odds, Py_ssize_t rows):
    cdef Accumulator total = odds.running_total(rows)
    return exact(&total)
