"""A k-means fit whose rows are in chunks. Each chunk assigns its own rows; the means are taken here."""

from functools import partial
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np

from twinclust import fast
from twinclust.contract import inputs
from twinclust.contract.refinement import STRIDE, Survey
from twinclust.contract.results import Partition
from twinclust.distributed.chunk import Chunk
from twinclust.distributed.table import ChunkedTable
from twinclust.fast.accel.kmeans import partial_lloyd
from twinclust.fast.accel.kmeans.partial_lloyd import Merger, Whole


class Assignment(NamedTuple):
    """All that it takes to know every row's label: the nearest of these centres, but for a few rows moved."""

    name: str
    whole: Whole
    centres: np.ndarray
    moves: tuple[tuple[int, int], ...] = ()  # (row, cluster), from refilling empty clusters

    def fit(self, chunk: Chunk) -> Any:
        """The chunk's fit, brought to this assignment from wherever it stands."""
        points = partial_lloyd.as_part(chunk.points, self.whole)
        make = partial(fast.RefinableLloyd, points, self.centres, chunk.weights, chunk.metric)
        fit, moved = chunk.recall(self.name, lambda: (make(), []))
        if not np.array_equal(fit.centres, self.centres) or tuple(moved) != self.moves[: len(moved)]:
            partial_lloyd.follow(fit, self.centres)
        moved[:] = self.moves
        for row, cluster in self.moves:
            if 0 <= row - chunk.start < len(points):
                partial_lloyd.relabel(fit, row - chunk.start, cluster)
        return fit


class RefinableLloyd:
    """The twins' class of this name, for a table that already holds its weights and metric."""

    def __init__(self, points: ChunkedTable, centres: Any, weights: Any, metric: str) -> None:
        self.points, self.metric, census = points, metric, points.census
        stand_in = partial_lloyd.as_part(fast.prepare(census.outline[:1], metric), census.whole)
        self.merger = Merger(stand_in, centres, None if points.weights is None else [1], metric)
        self.assignment = Assignment(uuid4().hex, census.whole, self.centres)
        self.place(centres)

    @property
    def centres(self) -> np.ndarray:
        return self.merger.centres

    @property
    def iterations(self) -> int:
        return self.merger.iterations

    @property
    def changed(self) -> int:
        return self.merger.changed

    def sizes(self) -> list[float]:
        return self.merger.sizes()

    def converged(self, tol: float = 0.0) -> bool:
        return self.merger.converged(tol)

    def place(self, centres: Any) -> None:
        self.merger.place(centres)
        self.assignment = self.assignment._replace(centres=self.centres, moves=())
        self.load_sums(len(self.points))

    def assign(self) -> None:
        self.merger.load(*self.points.merged(added, step, self.assignment, self.centres))
        self.assignment = self.assignment._replace(centres=self.centres, moves=())

    def update(self) -> None:
        self.refill()
        self.merger.update()

    def survey(self, first_ticket: int) -> Survey:
        errors, drawn, priorities = self.points.merged(combined, surveyed, self.assignment, first_ticket)
        return Survey(list(map(float, errors)), drawn, priorities.tolist())

    def partition(self) -> Partition:
        inertia = float(sum(self.points.merged(combined, surveyed, self.assignment, 0).errors))
        labels = self.points.map(partial(fast.nearest_centres, centres=self.centres, metric=self.metric))
        return Partition(
            self.centres, labels, inertia / (2 if self.metric == "cosine" else 1), self.iterations
        )

    def load_sums(self, changed: int) -> None:
        self.merger.load(self.points.merged(np.add, sums, self.assignment), changed)

    def refill(self) -> None:
        """Give each empty cluster the row farthest from its centre, from a cluster with two distinct rows."""
        for empty in np.flatnonzero(np.array(self.sizes()) == 0):
            found = self.points.merged(joined, members, self.assignment)
            spare = found.farthest[found.varied].tolist()
            if not spare:
                break
            row, cost = max(sorted(spare), key=lambda pair: pair[1])
            if cost == 0:
                raise ValueError(inputs.VANISHING_SQUARES)
            self.assignment = self.assignment._replace(moves=(*self.assignment.moves, (int(row), int(empty))))
        if self.assignment.moves:
            self.load_sums(self.changed)


def inertia(points: ChunkedTable, centres: Any, weights: Any, metric: str) -> float:
    return RefinableLloyd(points, centres, weights, metric).partition().inertia


def sums(chunk: Chunk, assignment: Assignment) -> np.ndarray:
    return partial_lloyd.limbs(assignment.fit(chunk))


def step(chunk: Chunk, previous: Assignment, centres: np.ndarray) -> tuple[np.ndarray, int]:
    fit = previous.fit(chunk)
    changed = partial_lloyd.follow(fit, centres)
    return partial_lloyd.limbs(fit), changed


def added(a: tuple[np.ndarray, int], b: tuple[np.ndarray, int]) -> tuple[np.ndarray, int]:
    return a[0] + b[0], a[1] + b[1]


def surveyed(chunk: Chunk, assignment: Assignment, first_ticket: int) -> Survey:
    return Survey(*map(np.array, assignment.fit(chunk).survey(first_ticket + chunk.start * STRIDE)))


def combined(a: Survey, b: Survey) -> Survey:
    drawn = np.where((b.priorities > a.priorities)[:, None], b.drawn, a.drawn)
    return Survey(a.errors + b.errors, drawn, np.maximum(a.priorities, b.priorities))


class Members(NamedTuple):
    """For each cluster, of its rows that have weight: one of them, whether they differ, and the farthest."""

    example: np.ndarray
    varied: np.ndarray
    farthest: np.ndarray  # the row's number and its cost; a cost of −1 means that there are no such rows


def members(chunk: Chunk, assignment: Assignment) -> Members:
    first, varied, farthest = partial_lloyd.members(assignment.fit(chunk))
    return Members(chunk.points[first], varied, np.add(farthest, [chunk.start, 0]))


def joined(a: Members, b: Members) -> Members:
    in_a, in_b = a.farthest[:, 1] >= 0, b.farthest[:, 1] >= 0
    return Members(
        np.where(in_a[:, None], a.example, b.example),
        a.varied | b.varied | (in_a & in_b & (a.example != b.example).any(axis=1)),
        np.where(b.farthest[:, 1:] > a.farthest[:, 1:], b.farthest, a.farthest),
    )
