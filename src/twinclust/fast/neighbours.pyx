"""Nearest neighbours: the twin of reference/neighbours.py.

Beyond the reference, a `Finder` rules out most points without measuring them: by the boxes of a k-d tree in
few columns, and by int8 or float32 estimates with a proved error in many. Every other point is measured
with the reference's arithmetic, and ranked as it ranks them, so no bit can change.
"""

from typing import Any

import numpy as np

from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.arena cimport PerThread, thread_local
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances
from twinclust.fast.engine.spatial.index cimport (
    Answers, Neighbour, Sheet, best_clear, best_offer, best_report
)

from twinclust.contract.neighbours import Neighbours, check_neighbour_count
from twinclust.fast.engine.spatial.planner import Finders


def nearest_neighbors(points: Any, k: int, queries: Any = None, metric: str = "euclidean") -> Neighbours:
    """The k points nearest to each query or, with no queries, to each point, leaving out itself."""
    cdef Space space = Space(points, metric, queries)
    check_neighbour_count(k, space.n, not space.has_queries)
    cdef Sheet found = search(space, k, k)
    return Neighbours(found.distances, found.rows)


def k_distances(points: Any, k: int, metric: str = "euclidean") -> np.ndarray:
    """The distance from each point to the k-th nearest of the others."""
    cdef Space space = Space(points, metric)
    check_neighbour_count(k, space.n, not space.has_queries)
    return search(space, k, 1).distances.ravel()


cdef void nearest(Space space, Py_ssize_t i, Py_ssize_t k, Neighbour* best) noexcept nogil:
    """Query i's k smallest pairs of (distance, point). Of points equally far, the lowest comes first."""
    cdef Py_ssize_t j
    best_clear(best, k)
    for j in range(space.n):
        if space.has_queries or j != i:
            best_offer(best, k, Neighbour(space.distance(i, j), j))


cdef struct Plain:
    void* space
    const Answers* answers
    PerThread best


cdef void nearest_shard(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Plain* job = <Plain*>context
    cdef Neighbour* best = <Neighbour*>thread_local(job.best, worker)
    cdef Py_ssize_t i
    for i in range(start, stop):
        nearest(<Space>job.space, i, job.answers.k, best)
        best_report(best, job.answers, i)


cdef Sheet search(Space space, Py_ssize_t k, Py_ssize_t kept):
    """Find each query's k neighbours, and keep the farthest `kept` of them."""
    cdef Executor executor = Executor(space.work)
    cdef Sheet sheet = Sheet(space.n_queries, k, kept)
    cdef Plain job
    cdef Py_ssize_t pairs = space.n_queries * space.n
    if executor.plain:
        job = Plain(<void*>space, &sheet.answers, executor.arena.per_thread(k * sizeof(Neighbour)))
        executor.parallel_for(nearest_shard, &job, space.n_queries, space.n * (2 + space.d), 1)
    else:
        Finders(executor, space).nearest(sheet)
    count_distances(pairs, 0, pairs if executor.plain else 0)
    return sheet
