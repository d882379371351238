"""The fast twin's k-means++ on chunks. Their sums are exact, so each draw lands where it would in memory."""

from bisect import bisect_right
from fractions import Fraction
from itertools import accumulate
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np

from twinclust import fast
from twinclust.contract import inputs
from twinclust.contract.inputs import Chance
from twinclust.contract.kmeans import SMALLEST_POTENTIAL, as_trials
from twinclust.distributed.chunk import Chunk
from twinclust.distributed.table import ChunkedTable
from twinclust.fast.accel.kmeans.plan import seeding_costs
from twinclust.fast.engine.data.dense_rows import Weights
from twinclust.fast.seeding import greedy_seeding


def kmeans_plusplus(
    points: ChunkedTable, k: int, rng: Chance, weights: Any, metric: str, trials: int | None = None
) -> list[int]:
    """Choose k rows as centres. The table already holds the weights and the metric."""
    inputs.check_cluster_count(k, len(points))
    trials = as_trials(trials, k)
    return greedy_seeding(ChunkedCosts(points, Seeding(uuid4().hex, k, trials)), k, rng, trials)


class Seeding(NamedTuple):
    """Where a seeding stands. With no centres, rows are drawn by their weights."""

    name: str
    k: int
    trials: int
    centres: Any = ()  # or an array

    def state(self, chunk: Chunk) -> "ChunkState":
        state = chunk.recall(self.name, lambda: ChunkState(chunk, self))
        state.catch_up(chunk, self.centres)
        return state

    def sampler(self, chunk: Chunk) -> Any:
        costs = self.state(chunk).costs
        return costs.by_cost if len(self.centres) else costs.by_weight


class ChunkState:
    """One chunk's costs, the number of centres that they count, and the candidates last screened."""

    def __init__(self, chunk: Chunk, seeding: Seeding) -> None:
        weights = Weights(chunk.weights, len(chunk.points), is_part=True)
        self.costs = seeding_costs(chunk.points, weights, seeding.k, seeding.trials, is_part=True)
        self.added = 0
        self.candidates: list[bytes] = []

    def catch_up(self, chunk: Chunk, centres: Any) -> None:
        if len(centres) <= self.added:
            return
        if len(centres) == self.added + 1 and centres[-1].tobytes() in self.candidates:
            self.costs.accept(self.candidates.index(centres[-1].tobytes()))
        else:
            self.costs.add_centres(centres, fast.nearest_centres(chunk.points, centres))
        self.added, self.candidates = len(centres), []


class ChunkedCosts:
    """The twins' `Costs`, of which only each chunk's sum is kept here."""

    def __init__(self, points: ChunkedTable, seeding: Seeding) -> None:
        self.points, self.seeding = points, seeding
        self.weights = points.each(total, seeding)
        self.costs: list[Fraction] = []
        self.drawn: dict[int, np.ndarray] = {}  # the values of the latest candidates

    def draw(self, rng: Chance, count: int) -> list[int]:
        """Running sums pick each draw's chunk, which finds the row."""
        seeding, totals = self.seeding, self.costs
        if float(sum(totals)) < SMALLEST_POTENTIAL:
            seeding, totals = seeding._replace(centres=()), self.weights
        running = [Fraction(0), *accumulate(totals)]
        targets = [inputs.next_draw(rng) * float(running[-1]) for _ in range(count)]
        homes = [bisect_right(running, target, key=float) - 1 for target in targets]
        # One call a chunk, since two at once would share its state.
        calls: dict[int, Any] = {home: (seeding, running[home], totals[home], []) for home in homes}
        for home, target in zip(homes, targets, strict=True):
            calls[home][-1].append(target)
        found = dict(zip(calls, self.points.ask(located, list(calls.items())), strict=True))
        drawn = [found[home].pop(0) for home in homes]
        self.drawn = dict(drawn)
        return [row for row, _ in drawn]

    def best_of(self, candidates: list[int]) -> int:
        values = np.array([self.drawn[row] for row in candidates])
        outcomes = np.array(self.costs) - np.array(self.points.each(gains, self.seeding, values)).T
        best = int(np.argmin(outcomes.sum(axis=1).astype(float)))
        self.costs = list(outcomes[best])  # `add_centre` comes next, and so need not ask the chunks
        return candidates[best]

    def add_centre(self, centre: int) -> None:
        self.seeding = self.seeding._replace(centres=np.array([*self.seeding.centres, self.drawn[centre]]))
        self.costs = self.costs or self.points.each(total, self.seeding)


def total(chunk: Chunk, seeding: Seeding) -> Fraction:
    return seeding.sampler(chunk).exact_sum(len(chunk.points))


def located(
    chunk: Chunk, seeding: Seeding, before: Fraction, own: Fraction, targets: list[float]
) -> list[tuple[int, np.ndarray]]:
    """For each target, the number and values of the first row whose running sum rounds to more."""
    found = []
    for target in targets:
        # Sums round up to the next float64 from half-way there, so that is the mark to pass.
        mark = (Fraction(target) + Fraction(np.nextafter(target, np.inf))) / 2
        row = seeding.sampler(chunk).first_past(float((mark - before) / own), target, before)
        found.append((chunk.start + row, np.array(chunk.points[row], float)))
    return found


def gains(chunk: Chunk, seeding: Seeding, candidates: np.ndarray) -> list[Fraction]:
    """How far each candidate would lower the sum of the chunk's costs."""
    state = seeding.state(chunk)
    state.costs.screen(candidates)
    state.candidates = [candidate.tobytes() for candidate in candidates]
    return [state.costs.gain(trial) for trial in range(len(candidates))]
