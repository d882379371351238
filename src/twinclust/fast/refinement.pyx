"""The two questions that refinement asks: the twin of reference/refinement.py.

Beyond the reference, the survey runs on every thread, with its distances several to a vector. Errors are
exact sums and a draw is a maximum, with ties to the lowest row, so neither depends on who saw which rows.
The clusters' weights are read from the exact sums that the fit already keeps.
"""

from typing import Any

import numpy as np

from libc.stdint cimport uint32_t

from twinclust.fast.accel.kmeans.kernels cimport Surroundings
from twinclust.fast.distance cimport prepare
from twinclust.fast.engine.data.dense_rows cimport Table, squared_distance
from twinclust.fast.engine.exact.accumulator cimport exact, gathered, rounded
from twinclust.fast.engine.exact.kernels cimport Accumulator, accumulator_add
from twinclust.fast.engine.metric.kernels cimport to_centres_for
from twinclust.fast.engine.metric.to_centres cimport surroundings
from twinclust.fast.engine.runtime.arena cimport PerThread, data_ptr, thread_local
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.kmeans cimport Lloyd

from twinclust.contract import inputs
from twinclust.contract.refinement import STRIDE, TICKETS, Mergers, Survey, as_sizes
from twinclust.fast.engine.runtime.step_guard import step

cdef enum:
    RUN = 256  # distances held on the stack at a time


cdef struct Findings:  # of one thread about one cluster
    Accumulator error
    double priority
    Py_ssize_t row


cdef void survey_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    (<RefinableLloyd>context).survey_rows(start, stop, worker)


cdef class RefinableLloyd(Lloyd):
    """A fit that can report on its clusters. `twinclust.models.refinement` acts on the reports."""

    cdef PerThread findings
    cdef uint32_t first, stride  # 32-bit arithmetic is modulo TICKETS

    @step
    def sizes(self) -> list[float]:
        """The weight of each cluster."""
        return [self.sums.weight(cluster) for cluster in range(self.k)]

    @step
    def survey(self, first_ticket: Any) -> Survey:
        """Add up each cluster's error, and draw one of its rows about in proportion to its share."""
        inputs.check_count("first_ticket", first_ticket, least=0)
        self.first, self.stride = int(first_ticket) % TICKETS, STRIDE
        memory = np.zeros((self.executor.threads, self.k * sizeof(Findings)), np.uint8)
        self.findings = PerThread(<char*>data_ptr(memory), self.k * sizeof(Findings))
        self.executor.parallel_for(survey_shard, <void*>self, self.points.n, 3 + 0.2 * self.points.d)
        errors, drawn, priorities = [], self.centres, []
        cdef double* values = <double*>data_ptr(drawn)
        cdef Findings* best
        cdef Accumulator error
        cdef Py_ssize_t cluster, column
        for cluster in range(self.k):
            best = <Findings*>self.findings.start + cluster
            error = gathered(PerThread(<char*>&best.error, self.findings.stride), self.executor.threads)
            errors.append(rounded(&error) if self.points.whole is None else exact(&error))
            best = self.winner(cluster)
            priorities.append(best.priority)
            if best.priority:
                for column in range(self.points.d):
                    values[cluster * self.points.d + column] = self.points.at(best.row, column)
        return Survey(errors, drawn, priorities)

    cdef void survey_rows(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
        cdef Findings* findings = <Findings*>thread_local(self.findings, worker)
        cdef Findings* found
        cdef double costs[RUN]
        cdef double error, priority
        cdef Py_ssize_t row, end
        while start < stop:
            end = min(start + RUN, stop)
            self.measure(start, end, costs)
            for row in range(start, end):
                found, error = findings + self.label[row], self.weights.at(row) * costs[row - start]
                accumulator_add(&found.error, error)
                priority = error / (1.0 + <uint32_t>(self.first + <uint32_t>row * self.stride))
                if priority > found.priority or (priority == found.priority and row < found.row):
                    found.priority, found.row = priority, row
            start = end

    cdef void measure(self, Py_ssize_t start, Py_ssize_t stop, double* costs) noexcept nogil:
        """The squared distances from these rows to their own centres."""
        cdef const double* centres = <const double*>self.positions.rows.data
        cdef Py_ssize_t row
        if self.executor.plain:
            for row in range(start, stop):
                costs[row - start] = squared_distance(self.points, row, self.positions, self.label[row])
        else:
            to_centres_for(self.executor.target).to_own(
                &self.points.rows, NULL, start, stop - start, centres, self.label, costs
            )

    cdef Findings* winner(self, Py_ssize_t cluster) noexcept:
        """The findings of the thread that saw a cluster's highest priority."""
        cdef Findings* best = <Findings*>self.findings.start + cluster
        cdef Findings* found
        for worker in range(1, self.executor.threads):
            found = <Findings*>thread_local(self.findings, worker) + cluster
            if found.priority > best.priority or (found.priority == best.priority and found.row < best.row):
                best = found
        return best


def mergers(centres: Any, sizes: Any) -> Mergers:
    """Price the joining of each cluster to its nearest, by Ward's formula: gap² × a·b / (a + b)."""
    cdef Table table = prepare(centres, "euclidean", "centres")
    cdef list weights = as_sizes(sizes, table.n), partners = [], costs = []
    buffer = surroundings(Executor(<double>table.n * table.n * table.d), table)
    cdef const Surroundings* around = <Surroundings*>data_ptr(buffer)
    cdef double a, b
    cdef Py_ssize_t centre
    for centre in range(table.n):
        partners.append(around[centre].nearest)
        a, b = weights[centre], weights[around[centre].nearest]
        costs.append(around[centre].near_gap * (a * b / (a + b)) if a else 0.0)
    return Mergers(partners, costs)
