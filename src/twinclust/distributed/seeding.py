"""k-means++ over chunks. They report exact sums, so each draw lands on the row that it would in memory."""

from bisect import bisect_right
from fractions import Fraction
from itertools import accumulate
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np

from twinclust.contract import inputs
from twinclust.contract.inputs import Chance
from twinclust.contract.kmeans import SMALLEST_POTENTIAL, as_trials
from twinclust.distributed.chunk import Chunk
from twinclust.distributed.table import ChunkedTable
from twinclust.fast.accel.kmeans.partial_seeding import ChunkSeeding


class Seeding(NamedTuple):
    """Where a seeding stands. While `chosen` is None, rows are drawn by their weights."""

    name: str
    k: int
    trials: int
    chosen: np.ndarray | None = None

    def state(self, chunk: Chunk) -> Any:
        return chunk.recall(self.name, lambda: ChunkSeeding(chunk.points, chunk.weights, self.k, self.trials))


def kmeans_plusplus(
    points: ChunkedTable, k: int, rng: Chance, weights: Any, metric: str, trials: int | None = None
) -> list[int]:
    """Choose k rows as centres. The table already holds the weights and the metric."""
    inputs.check_cluster_count(k, len(points))
    by_weight = Seeding(uuid4().hex, k, as_trials(trials, k))
    chunk_weights = points.each(total, by_weight)
    ((first, centre),) = draw(points, by_weight, chunk_weights, rng, 1)
    numbers, seeding = [first], by_weight._replace(chosen=centre[None])
    costs = points.each(total, seeding)
    while len(numbers) < k:
        odds = (seeding, costs) if float(sum(costs)) >= SMALLEST_POTENTIAL else (by_weight, chunk_weights)
        drawn = draw(points, *odds, rng, seeding.trials)
        # A repeated candidate could only tie with an earlier one.
        repeats = [
            any(np.array_equal(row, other) for _, other in drawn[:i]) for i, (_, row) in enumerate(drawn)
        ]
        drawn = [candidate for candidate, is_repeat in zip(drawn, repeats, strict=True) if not is_repeat]
        savings = np.array(points.each(saved, seeding, np.array([row for _, row in drawn])))
        outcomes = np.array(costs) - savings.T
        best = int(np.argmin(outcomes.sum(axis=1).astype(float)))
        numbers.append(drawn[best][0])
        seeding = seeding._replace(chosen=np.vstack([np.asarray(seeding.chosen), drawn[best][1]]))
        costs = list(outcomes[best])
    return numbers


def draw(
    points: ChunkedTable, seeding: Seeding, totals: list[Fraction], rng: Chance, count: int
) -> list[tuple[int, np.ndarray]]:
    """The numbers and values of `count` rows. Running sums pick each one's chunk, which finds the row."""
    running = [Fraction(0), *accumulate(totals)]
    targets = [inputs.next_draw(rng) * float(running[-1]) for _ in range(count)]
    homes = [bisect_right(running, target, key=float) - 1 for target in targets]
    # One call a chunk, since two at once would share its state.
    calls = {
        home: (
            seeding,
            running[home],
            totals[home],
            [t for t, h in zip(targets, homes, strict=True) if h == home],
        )
        for home in homes
    }
    found = dict(zip(calls, points.ask(located, list(calls.items())), strict=True))
    return [found[home].pop(0) for home in homes]


def total(chunk: Chunk, seeding: Seeding) -> Fraction:
    return seeding.state(chunk).total(seeding.chosen)


def located(
    chunk: Chunk, seeding: Seeding, before: Fraction, own: Fraction, targets: list[float]
) -> list[tuple[int, np.ndarray]]:
    rows = [seeding.state(chunk).locate(seeding.chosen, before, own, target) for target in targets]
    return [(chunk.start + row, np.array(chunk.points[row], float)) for row in rows]


def saved(chunk: Chunk, seeding: Seeding, candidates: np.ndarray) -> list[Fraction]:
    return seeding.state(chunk).savings(seeding.chosen, candidates)
