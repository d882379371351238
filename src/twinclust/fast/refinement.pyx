"""The two questions that refinement asks: the twin of reference/refinement.py.

Beyond the reference, the survey runs on every thread, with its distances several to a vector. Errors are
exact sums and a draw is a maximum, with ties to the lowest row, so neither depends on who saw which rows.
The clusters' weights are read from the exact sums that the fit already keeps.
"""

from typing import Any

import numpy as np

from libc.stdint cimport uint32_t

from twinclust.fast.distance cimport prepare, squared_distance
from twinclust.fast.kmeans cimport Lloyd
from twinclust.fast.support.crew cimport Crew, PerWorker, address, share
from twinclust.fast.support.kernels cimport Surroundings, Total, exact_for, total_add
from twinclust.fast.support.measuring cimport surroundings
from twinclust.fast.support.table cimport Table
from twinclust.fast.support.totals cimport exact, gathered, rounded

from twinclust.contract import inputs
from twinclust.contract.refinement import STRIDE, TICKETS, Mergers, Survey, as_sizes
from twinclust.fast.support.stepwise import step

cdef enum:
    RUN = 256  # distances held on the stack at a time


cdef struct Findings:  # of one thread about one cluster
    Total error
    double priority
    Py_ssize_t row


cdef void survey_shard(void* owner, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    (<RefinableLloyd>owner).survey_rows(start, stop, worker)


cdef class RefinableLloyd(Lloyd):
    """A fit that can report on its clusters. `twinclust.models.refinement` acts on the reports."""

    cdef PerWorker findings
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
        memory = np.zeros((self.crew.threads, self.k * sizeof(Findings)), np.uint8)
        self.findings = PerWorker(<char*>address(memory), self.k * sizeof(Findings))
        self.crew.run(survey_shard, <void*>self, self.points.n, 3 + 0.2 * self.points.d)
        errors, drawn, priorities = [], self.centres, []
        cdef double* values = <double*>address(drawn)
        cdef Findings* best
        cdef Total error
        cdef Py_ssize_t cluster, column
        for cluster in range(self.k):
            best = <Findings*>self.findings.start + cluster
            error = gathered(PerWorker(<char*>&best.error, self.findings.stride), self.crew.threads)
            errors.append(rounded(&error) if self.points.whole is None else exact(&error))
            best = self.winner(cluster)
            priorities.append(best.priority)
            if best.priority:
                for column in range(self.points.d):
                    values[cluster * self.points.d + column] = self.points.at(best.row, column)
        return Survey(errors, drawn, priorities)

    cdef void survey_rows(self, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
        cdef Findings* findings = <Findings*>share(self.findings, worker)
        cdef Findings* found
        cdef double costs[RUN]
        cdef double error, priority
        cdef Py_ssize_t row, end
        while start < stop:
            end = min(start + RUN, stop)
            self.measure(start, end, costs)
            for row in range(start, end):
                found, error = findings + self.label[row], self.weights.at(row) * costs[row - start]
                total_add(&found.error, error)
                priority = error / (1.0 + <uint32_t>(self.first + <uint32_t>row * self.stride))
                if priority > found.priority or (priority == found.priority and row < found.row):
                    found.priority, found.row = priority, row
            start = end

    cdef void measure(self, Py_ssize_t start, Py_ssize_t stop, double* costs) noexcept nogil:
        """The squared distances from these rows to their own centres."""
        cdef const double* centres = <const double*>self.positions.rows.data
        cdef Py_ssize_t row
        if self.crew.plain:
            for row in range(start, stop):
                costs[row - start] = squared_distance(self.points, row, self.positions, self.label[row])
        else:
            exact_for(self.crew.target).to_own(
                &self.points.rows, NULL, start, stop - start, centres, self.label, costs
            )

    cdef Findings* winner(self, Py_ssize_t cluster) noexcept:
        """The findings of the thread that saw a cluster's highest priority."""
        cdef Findings* best = <Findings*>self.findings.start + cluster
        cdef Findings* found
        for worker in range(1, self.crew.threads):
            found = <Findings*>share(self.findings, worker) + cluster
            if found.priority > best.priority or (found.priority == best.priority and found.row < best.row):
                best = found
        return best


def mergers(centres: Any, sizes: Any) -> Mergers:
    """Price the joining of each cluster to its nearest, by Ward's formula: gap² × a·b / (a + b)."""
    cdef Table table = prepare(centres, "euclidean", "centres")
    cdef list weights = as_sizes(sizes, table.n), partners = [], costs = []
    buffer = surroundings(Crew(<double>table.n * table.n * table.d), table)
    cdef const Surroundings* around = <Surroundings*>address(buffer)
    cdef double a, b
    cdef Py_ssize_t centre
    for centre in range(table.n):
        partners.append(around[centre].nearest)
        a, b = weights[centre], weights[around[centre].nearest]
        costs.append(around[centre].near_gap * (a * b / (a + b)) if a else 0.0)
    return Mergers(partners, costs)
