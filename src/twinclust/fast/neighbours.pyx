"""Nearest neighbours: the twin of reference/neighbours.py.

Beyond the reference, a `Finder` rules out most points without measuring them: by the boxes of a k-d tree in
few columns, and by int8 or float32 estimates with a proved error in many. Every other point is measured
with the reference's arithmetic, and ranked as it ranks them, so no bit can change.
"""

from typing import Any

import numpy as np

from twinclust.fast.queries cimport Queries
from twinclust.fast.support.crew cimport Crew, PerWorker, share
from twinclust.fast.support.finder cimport Answers, Neighbour, Sheet, best_clear, best_offer, best_report

from twinclust.contract.neighbours import Neighbours, check_neighbour_count
from twinclust.fast.support.finders import Finders


def nearest_neighbors(points: Any, k: int, queries: Any = None, metric: str = "euclidean") -> Neighbours:
    """The k points nearest to each query or, with no queries, to each point, leaving out itself."""
    cdef Queries asking = Queries(points, queries, metric)
    check_neighbour_count(k, asking.n, asking.are_points)
    cdef Sheet found = search(asking, k, k)
    return Neighbours(found.distances, found.rows)


def k_distances(points: Any, k: int, metric: str = "euclidean") -> np.ndarray:
    """The distance from each point to the k-th nearest of the others."""
    cdef Queries asking = Queries(points, None, metric)
    check_neighbour_count(k, asking.n, asking.are_points)
    return search(asking, k, 1).distances.ravel()


cdef void nearest(Queries asking, Py_ssize_t i, Py_ssize_t k, Neighbour* best) noexcept nogil:
    """Query i's k smallest pairs of (distance, point). Of points equally far, the lowest comes first."""
    cdef Py_ssize_t j
    best_clear(best, k)
    for j in range(asking.n):
        if not (asking.are_points and j == i):
            best_offer(best, k, Neighbour(asking.distance(i, j), j))


cdef struct Plain:
    void* asking
    const Answers* answers
    PerWorker best


cdef void nearest_shard(void* owner, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Plain* job = <Plain*>owner
    cdef Neighbour* best = <Neighbour*>share(job.best, worker)
    cdef Py_ssize_t i
    for i in range(start, stop):
        nearest(<Queries>job.asking, i, job.answers.k, best)
        best_report(best, job.answers, i)


cdef Sheet search(Queries asking, Py_ssize_t k, Py_ssize_t kept):
    """Find each query's k neighbours, and keep the farthest `kept` of them."""
    cdef Crew crew = Crew(asking.work)
    cdef Sheet sheet = Sheet(asking.count, k, kept)
    cdef Plain job
    cdef Py_ssize_t pairs = asking.count * asking.n
    if crew.plain:
        job = Plain(<void*>asking, &sheet.answers, crew.take_each(k * sizeof(Neighbour)))
        crew.run(nearest_shard, &job, asking.count, asking.n * (2 + asking.d), 1)
    else:
        Finders(crew, asking).nearest(sheet)
    crew.count(pairs, 0, pairs if crew.plain else 0)
    return sheet
