"""Mini-batch k-means: the twin of reference/mini_batch.py.

It has no routes of its own. A batch's nearest centres come from fast/kmeans.pyx, with its screens, and its
means from the engine's exact sums. Both give the reference's bits.
"""

from typing import Any

import numpy as np

from libc.stdint cimport int32_t

from twinclust.fast.distance cimport prepare_any, prepare_centres, prepare_weighted, squared_distance
from twinclust.fast.engine.data.dense_rows cimport Table, Weights, own_table
from twinclust.fast.engine.exact.accumulator cimport rounded
from twinclust.fast.engine.exact.cluster_sums cimport ClusterSums, new_cluster_sums
from twinclust.fast.engine.exact.kernels cimport Accumulator, accumulator_add, empty_accumulator
from twinclust.fast.engine.metric.to_centres cimport labelled_distances
from twinclust.fast.engine.runtime.executor cimport Executor

from twinclust.contract import inputs
from twinclust.contract.inputs import Chance, next_draw
from twinclust.contract.mini_batch import EarlyStopping, RunningMeans, Step, as_counts, check_batches
from twinclust.contract.sparse import is_sparse
from twinclust.fast.constrained import has_settled
from twinclust.fast.kmeans import nearest_centres


def mini_batch_kmeans(
    points: Any,
    centres: Any,
    rng: Chance,
    counts: Any = None,
    weights: Any = None,
    batch_size: int = 1024,
    max_iter: int = 100,
    tol: float = 0.0,
    max_no_improvement: int | None = 10,
    reassignment_ratio: float = 0.01,
) -> RunningMeans:
    """Learn from small random batches, until they stop helping or add up to `max_iter` passes."""
    check_batches(batch_size, max_iter, tol, max_no_improvement)
    inputs.check_not_negative("reassignment_ratio", reassignment_ratio)
    cdef Table table, current, old
    points, weights = prepare_weighted(points, weights, "euclidean")
    table, current = points, prepare_centres(centres, points, "euclidean")
    counts, size = np.array(as_counts(counts, current.n)), min(int(batch_size), table.n)

    totals = None if weights.array is None else weights.array.cumsum()
    stopping, steps = EarlyStopping(size, table.n, max_no_improvement), 0
    while steps < int(max_iter) * table.n // size:
        drawn = draw_rows(rng, size, table.n, totals)
        batch = table.take(drawn) if is_sparse(table) else prepare_any(table.array.take(drawn, axis=0))
        old = current
        current, inertia = learn(batch, old, counts, Weights(None, size), reassignment_ratio)
        steps += 1
        if stopping.has_stalled(inertia) or (tol and has_settled(old, current, tol)):
            break
    return RunningMeans(current.array.copy(), counts, steps)


cdef draw_rows(rng, Py_ssize_t size, Py_ssize_t n, totals):
    """Rows drawn by the running `totals` of their weights, which are None if all are 1."""
    if type(rng) in (np.random.Generator, np.random.RandomState):
        draws = rng.random(size)  # the same draws, all at once
    else:
        draws = np.array([next_draw(rng) for _ in range(size)])
    return (draws * n).astype(np.intp) if totals is None else totals.searchsorted(draws * totals[-1], "right")


def mini_batch_step(
    points: Any, centres: Any, counts: Any = None, weights: Any = None, reassignment_ratio: float = 0.01
) -> Step:
    """Learn from one batch. `counts` is the weight that each centre has been given before."""
    inputs.check_not_negative("reassignment_ratio", reassignment_ratio)
    points, weights = prepare_weighted(points, weights, "euclidean")
    centres = prepare_centres(centres, points, "euclidean")
    counts = np.array(as_counts(counts, len(centres)))
    centres, inertia = learn(points, centres, counts, weights, reassignment_ratio)
    return Step(centres.array, counts, inertia)


cdef tuple learn(Table batch, Table centres, double[::1] counts, Weights weights, double ratio):
    """The new centres and the batch's inertia. `counts` is brought up to date in place."""
    cdef Executor executor = Executor(<double>batch.n * batch.d)
    cdef const int32_t[::1] labels = nearest_centres(batch, centres)
    errors = labelled_distances(executor, batch, centres, &labels[0])
    if weights.array is not None:
        errors *= weights.array
    cdef ClusterSums sums = new_cluster_sums(executor, batch, weights, centres.n)
    cdef int32_t[::1] rows = np.arange(batch.n, dtype=np.int32), unlabelled = np.full(batch.n, -1, np.int32)
    sums.move_all(&rows[0], &unlabelled[0], batch.n, &labels[0], 0)
    sums.refresh()

    cdef double[:, ::1] moved = centres.array.copy()
    cdef const double* mean
    cdef double before, past
    cdef Py_ssize_t cluster, column
    for cluster in range(centres.n):
        if not sums.is_empty(cluster):
            before, mean = counts[cluster], sums.mean(cluster)
            counts[cluster] += sums.weight(cluster)
            past = before / counts[cluster]
            for column in range(centres.d):
                moved[cluster, column] = mean[column] + (moved[cluster, column] - mean[column]) * past

    # A starved centre goes to the row that is worst served, if it saves more there than its own rows lose.
    cdef Py_ssize_t starved = counts.base.argmin()
    if sums.is_empty(starved) and counts[starved] < ratio * counts.base.max():
        worst = errors.argmax()
        distances = [squared_distance(moved, starved, moved, j) for j in range(centres.n) if j != starved]
        if counts[starved] * min(distances) < errors[worst]:
            moved.base[starved], counts[starved] = batch[worst], weights.at(worst)
    return own_table(moved.base), exact_sum(errors)


cdef double exact_sum(const double[::1] values) except? -1:
    cdef Accumulator total = empty_accumulator()
    cdef Py_ssize_t i
    for i in range(len(values)):
        accumulator_add(&total, values[i])
    return rounded(&total)
