"""Mini-batch k-means, after Sculley: each centre is the running mean of the rows that it has been given."""

from bisect import bisect_right
from itertools import accumulate
from math import fsum
from typing import Any

from twinclust.contract import inputs
from twinclust.contract.inputs import Chance, Row, Rows, next_draw
from twinclust.contract.mini_batch import EarlyStopping, RunningMeans, Step, as_counts, check_batches
from twinclust.reference.distance import as_centres, prepare_centres, prepare_weighted, squared_distance
from twinclust.reference.kmeans import assign, costs, means, members, separation, shift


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
    """Learn from small random batches, until they stop helping or add up to `max_iter` passes.

    >>> from random import Random
    >>> mini_batch_kmeans([[0], [0], [9], [9]], [[1], [5]], Random(0), batch_size=3).centres
    [[0.0], [9.0]]
    """
    check_batches(batch_size, max_iter, tol, max_no_improvement)
    inputs.check_not_negative("reassignment_ratio", reassignment_ratio)
    points, weights = prepare_weighted(points, weights, "euclidean")
    centres = prepare_centres(centres, points, "euclidean")
    counts, size = as_counts(counts, len(centres)), min(int(batch_size), len(points))

    totals, stopping = list(accumulate(weights)), EarlyStopping(size, len(points), max_no_improvement)
    steps = 0
    while steps < int(max_iter) * len(points) // size:
        # Rows are drawn in proportion to their weights, so each counts as one.
        drawn = [bisect_right(totals, next_draw(rng) * totals[-1]) for _ in range(size)]
        batch, old_centres = type(points)(points[row] for row in drawn), centres  # sparse rows stay so
        centres, counts, inertia = learn(batch, centres, counts, [1.0] * size, float(reassignment_ratio))
        steps += 1
        if stopping.has_stalled(inertia):
            break
        if tol and shift(old_centres, centres) <= float(tol) * separation(centres):
            break
    return RunningMeans([list(centre) for centre in centres], counts, steps)


def mini_batch_step(
    points: Any, centres: Any, counts: Any = None, weights: Any = None, reassignment_ratio: float = 0.01
) -> Step:
    """Learn from one batch. `counts` is the weight that each centre has been given before.

    >>> mini_batch_step([[4], [10]], centres=[[0], [9]], counts=[3, 0])
    Step(centres=[[1.0], [10.0]], counts=[4.0, 1.0], inertia=17.0)
    """
    inputs.check_not_negative("reassignment_ratio", reassignment_ratio)
    points, weights = prepare_weighted(points, weights, "euclidean")
    centres = prepare_centres(centres, points, "euclidean")
    step = learn(points, centres, as_counts(counts, len(centres)), weights, float(reassignment_ratio))
    return step._replace(centres=[list(centre) for centre in step.centres])


def learn(batch: Rows, centres: Rows, counts: Row, weights: Row, ratio: float) -> Step:
    """Give each row to its nearest centre, and bring that centre's running mean up to date."""
    labels = assign(batch, centres)
    errors = [weight * cost for weight, cost in zip(weights, costs(batch, centres, labels), strict=True)]
    moved, counts = means(batch, centres, labels, weights, "euclidean"), list(counts)
    clusters = members(labels, weights)
    for cluster, rows in clusters.items():
        before = counts[cluster]
        counts[cluster] += fsum(weights[row] for row in rows)
        past = before / counts[cluster]
        columns = zip(centres[cluster], moved[cluster], strict=True)
        moved[cluster] = [new + (old - new) * past for old, new in columns]

    # A starved centre goes to the row that is worst served, if it saves more there than its own rows lose.
    starved, worst = counts.index(min(counts)), errors.index(max(errors))
    if starved not in clusters and counts[starved] < ratio * max(counts):
        others = moved[:starved] + moved[starved + 1 :]
        if counts[starved] * min(squared_distance(moved[starved], other) for other in others) < errors[worst]:
            moved[starved], counts[starved] = list(batch[worst]), weights[worst]
    return Step(as_centres(moved, batch), counts, fsum(errors))
