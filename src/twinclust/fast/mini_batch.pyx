"""Mini-batch k-means: the twin of reference/mini_batch.py.

It has no routes of its own. A batch's nearest centres come from the screens of k-means, and its means from
the engine's exact sums. Both give the reference's bits. The centres move in place, and a sparse batch has
sums only for the columns that each cluster uses.
"""

from typing import Any

import numpy as np

from libc.stdint cimport int32_t

from twinclust.fast.distance cimport prepare_any, prepare_centres, prepare_weighted, squared_distance
from twinclust.fast.engine.data.dense_rows cimport Table, Weights, own_table
from twinclust.fast.engine.exact.accumulator cimport rounded
from twinclust.fast.engine.exact.cluster_sums cimport ClusterSums, labelled_sums
from twinclust.fast.engine.exact.kernels cimport Accumulator, accumulator_add, empty_accumulator
from twinclust.fast.engine.metric.to_centres cimport labelled_distances
from twinclust.fast.engine.runtime.executor cimport Executor

from twinclust.contract import inputs
from twinclust.contract.inputs import Chance, next_draw
from twinclust.contract.mini_batch import EarlyStopping, RunningMeans, Step, as_counts, check_batches
from twinclust.contract.sparse import is_sparse
from twinclust.fast.constrained import has_settled
from twinclust.fast.engine.metric.sparse_targets import SparseTargets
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
    cdef Table table
    points, weights = prepare_weighted(points, weights, "euclidean")
    table, centres = points, prepare_centres(centres, points, "euclidean").array.copy()
    counts, size = np.array(as_counts(counts, len(centres))), min(int(batch_size), table.n)

    totals = None if weights.array is None else weights.array.cumsum()
    stopping, steps = EarlyStopping(size, table.n, max_no_improvement), 0
    while steps < int(max_iter) * table.n // size:
        drawn = draw_rows(rng, size, table.n, totals)
        batch = table.take(drawn) if is_sparse(table) else prepare_any(table.array.take(drawn, axis=0))
        old = centres.copy() if tol else None
        inertia = learn(batch, centres, counts, Weights(None, size), reassignment_ratio)
        steps += 1
        if stopping.has_stalled(inertia) or (tol and has_settled(own_table(old), own_table(centres), tol)):
            break
    return RunningMeans(centres, counts, steps)


cdef draw_rows(rng, Py_ssize_t size, Py_ssize_t n, totals):
    """Rows drawn by the running `totals` of their weights, which are None if all are 1."""
    if type(rng) in (np.random.Generator, np.random.RandomState):
        draws = rng.random(size)  # the same draws, all at once
    else:
        draws = np.array([next_draw(rng) for _ in range(size)])
    if totals is None:
        return (draws * n).astype(np.intp)
    return totals.searchsorted(draws * totals[len(totals) - 1], "right")


def mini_batch_step(
    points: Any, centres: Any, counts: Any = None, weights: Any = None, reassignment_ratio: float = 0.01
) -> Step:
    """Learn from one batch. `counts` is the weight that each centre has been given before."""
    inputs.check_not_negative("reassignment_ratio", reassignment_ratio)
    points, weights = prepare_weighted(points, weights, "euclidean")
    centres = prepare_centres(centres, points, "euclidean").array.copy()
    counts = np.array(as_counts(counts, len(centres)))
    inertia = learn(points, centres, counts, weights, reassignment_ratio)
    return Step(centres, counts, inertia)


cdef double learn(Table batch, double[:, ::1] centres, double[::1] counts, Weights weights,
                  double ratio) except? -1:
    """Bring `centres` and `counts` up to date in place, and return the batch's inertia."""
    cdef Executor executor = Executor(<double>batch.n * batch.d)
    cdef Py_ssize_t cluster, k = len(centres)
    labels, errors = labels_and_costs(executor, batch, own_table(centres.base))
    if weights.array is not None:
        errors *= weights.array
    narrow, columns = batch.narrowed(labels, k) if is_sparse(batch) else (batch, None)
    cdef ClusterSums sums = labelled_sums(executor, narrow, labels, k, weights)
    cdef double before
    for cluster in range(k):
        if not sums.is_empty(cluster):
            before = counts[cluster]
            counts[cluster] += sums.weight(cluster)
            if columns is None:
                blend(centres[cluster], sums.mean(cluster), before / counts[cluster])
            else:
                blend_sparse(centres[cluster], sums.mean(cluster), columns[cluster], before / counts[cluster])

    # A starved centre goes to the row that is worst served, if it saves more there than its own rows lose.
    cdef Py_ssize_t starved = counts.base.argmin()
    if sums.is_empty(starved) and counts[starved] < ratio * counts.base.max():
        worst = errors.argmax()
        distances = [squared_distance(centres, starved, centres, j) for j in range(k) if j != starved]
        if counts[starved] * min(distances) < errors[worst]:
            centres.base[starved], counts[starved] = batch[worst], weights.at(worst)
    return exact_sum(errors)


cdef tuple labels_and_costs(Executor executor, Table batch, Table centres):
    """Each row's nearest centre, and the squared distance to it."""
    cdef const int32_t[::1] labels
    if is_sparse(batch):
        targets = SparseTargets(executor, batch).load_centres(centres)  # dear, so once for both questions
        labels = targets.nearest()
        return labels.base, targets.listed(labels)
    labels = nearest_centres(batch, centres)
    return labels.base, labelled_distances(executor, batch, centres, &labels[0])


cdef void blend(double[::1] centre, const double* mean, double past) noexcept:
    """The running mean, of which the old centre makes up the part `past`."""
    cdef Py_ssize_t column
    for column in range(len(centre)):
        centre[column] = mean[column] + (centre[column] - mean[column]) * past


cdef blend_sparse(double[::1] centre, const double* mean, const int32_t[::1] columns, double past):
    """`blend`, with a mean that is given for these columns and is 0 in the rest."""
    cdef double[::1] blended = np.empty(len(columns))
    cdef Py_ssize_t i
    for i in range(len(columns)):
        blended[i] = centre[columns[i]]
    blend(blended, mean, past)
    for i in range(len(centre)):
        centre[i] = 0.0 + centre[i] * past  # the sum turns −0.0 into 0.0, as in `blend`
    for i in range(len(columns)):
        centre[columns[i]] = blended[i]


cdef double exact_sum(const double[::1] values) except? -1:
    cdef Accumulator total = empty_accumulator()
    cdef Py_ssize_t i
    for i in range(len(values)):
        accumulator_add(&total, values[i])
    return rounded(&total)
