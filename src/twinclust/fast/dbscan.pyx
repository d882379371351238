"""DBSCAN: the twin of reference/dbscan.py.

What it does beyond the reference, and why none of that can change a label:

* It asks three questions that need no list of neighbours and have no order: which rows are core rows,
  which core rows are linked, and what is the lowest cluster that reaches each other row. Numbering the
  linked sets by their lowest rows then gives what growing them one at a time does.
* A `Finder` answers each with a k-d tree or a screen. It skips only the pairs that are proved to be beyond
  `eps`, or whose answer is known already, and measures the others with the reference's arithmetic.
* `Weighing` adds weights exactly, so a row can stop counting as soon as it has enough.

Where `executor.plain` is set (tiny inputs, or `settings(simd=False)`), the plain loops below run instead.
"""

from typing import Any

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, int64_t, uint8_t

from twinclust.fast.engine.data.dense_rows cimport Weights, as_numbers
from twinclust.fast.engine.exact.integer_weights cimport (
    MOST_LIMBS, Weighing, is_enough, mass_add_row, mass_start
)
from twinclust.fast.engine.metric.space cimport Space
from twinclust.fast.engine.runtime.arena cimport data_ptr
from twinclust.fast.engine.runtime.executor cimport Executor
from twinclust.fast.engine.runtime.tally cimport count_distances

from twinclust.contract.neighbours import LARGEST_LABEL, DenseClusters, as_core_labels, as_eps, as_min_samples
from twinclust.fast.engine.spatial.planner import Finders

cdef int32_t NOISE = -1


def dbscan(
    points: Any, eps: float, min_samples: int = 5, weights: Any = None, metric: str = "euclidean"
) -> DenseClusters:
    """Find the rows that have `min_samples` rows within `eps`, and grow clusters from them."""
    eps, min_samples = as_eps(eps), as_min_samples(min_samples)
    cdef Space rows = Space(points, metric)
    cdef Weighing weighing = Weighing(Weights(weights, rows.n), min_samples)
    cdef Executor executor = Executor(rows.work)
    count_distances(rows.n * rows.n, 0, rows.n * rows.n if executor.plain else 0)
    if executor.plain:
        is_core = find_cores(rows, weighing, eps)
        return DenseClusters(grow_clusters(rows, is_core, eps), is_core)
    finders = Finders(executor, rows)
    is_core = finders.cores(eps, weighing)
    labels = np.full(rows.n, NOISE, np.int32)
    cores = np.count_nonzero(is_core)
    if cores:
        finders.link(eps, is_core, labels)
        number_in_order(labels)
        if cores < rows.n:
            finders.reach(eps, labels.copy(), labels)
    return DenseClusters(labels, is_core)


cdef find_cores(Space rows, Weighing weighing, double eps):
    """Whether the weights within `eps` of each row add up to `min_samples`."""
    result = np.empty(rows.n, bool)
    cdef uint8_t* is_core = <uint8_t*>data_ptr(result)
    cdef int64_t total[MOST_LIMBS]
    cdef Py_ssize_t i, j
    for i in range(rows.n):
        mass_start(total, &weighing.masses)
        for j in range(rows.n):
            if rows.distance(i, j) <= eps:
                mass_add_row(total, &weighing.masses, j)
        is_core[i] = is_enough(total, weighing.masses.limbs)
        PyErr_CheckSignals()
    return result


cdef grow_clusters(Space rows, const uint8_t[::1] is_core, double eps):
    """A core row draws in its neighbours, and those that are core rows draw in theirs."""
    result = np.full(rows.n, NOISE, np.int32)
    cdef int32_t* labels = <int32_t*>data_ptr(result)
    cdef int32_t cluster = 0
    cdef Py_ssize_t seed, i, j
    for seed in range(rows.n):
        if is_core[seed] and labels[seed] == NOISE:
            labels[seed], frontier = cluster, [seed]
            while frontier:
                i = frontier.pop()
                for j in range(rows.n):
                    if labels[j] == NOISE and rows.distance(i, j) <= eps:
                        labels[j] = cluster
                        if is_core[j]:
                            frontier.append(j)
                PyErr_CheckSignals()
            cluster += 1
    return result


cdef number_in_order(sets):
    """Rename the sets 0, 1, 2, ... in the order of their lowest rows."""
    table = np.zeros(len(sets), np.int32)  # each set's number + 1; few of its pages are ever touched
    cdef int32_t* labels = <int32_t*>data_ptr(sets)
    cdef int32_t* numbers = <int32_t*>data_ptr(table)
    cdef int32_t clusters = 0
    cdef Py_ssize_t row
    for row in range(len(sets)):
        if labels[row] != NOISE:
            if not numbers[labels[row]]:
                clusters += 1
                numbers[labels[row]] = clusters
            labels[row] = numbers[labels[row]] - 1


def dbscan_predict(
    cores: Any, labels: Any, queries: Any, eps: float, metric: str = "euclidean"
) -> np.ndarray:
    """Place new rows as border rows are: in the lowest cluster that has a core row within `eps`."""
    eps = as_eps(eps)
    cdef Space space = Space(cores, metric, queries)
    labels = core_labels(labels, space.n)
    cdef Executor executor = Executor(space.work)
    count_distances(space.n_queries * space.n, 0, space.n_queries * space.n if executor.plain else 0)
    placed = np.full(space.n_queries, NOISE, np.int32)
    if executor.plain:
        place(space, <int32_t*>data_ptr(labels), eps, <int32_t*>data_ptr(placed))
    else:
        Finders(executor, space).reach(eps, labels, placed)
    return placed


cdef int place(Space space, const int32_t* labels, double eps, int32_t* placed) except -1:
    cdef Py_ssize_t i, j
    for i in range(space.n_queries):
        for j in range(space.n):
            if space.distance(i, j) <= eps and (placed[i] == NOISE or labels[j] < placed[i]):
                placed[i] = labels[j]
        PyErr_CheckSignals()
    return 0


cdef core_labels(labels, Py_ssize_t count):
    """`as_core_labels` as an int32 array. The contract sees only what is odd or wrong."""
    array = as_numbers(labels) if isinstance(labels, np.ndarray) else None
    is_plain = array is not None and array.shape == (count,) and array.dtype.kind in "iu"
    if not (is_plain and array.min() >= 0 and int(array.max()) <= LARGEST_LABEL):
        array = as_core_labels(labels, count)
    return np.require(array, np.int32, ["C", "A"])
