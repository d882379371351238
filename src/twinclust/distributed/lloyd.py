"""The fast twin's `Lloyd` on chunks. Each chunk's fit assigns its own rows; one more takes the means."""

from functools import partial
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np

from twinclust import fast
from twinclust.contract.kmeans import SPHERICAL
from twinclust.contract.refinement import STRIDE, Survey
from twinclust.contract.results import Partition
from twinclust.distributed.chunk import Chunk
from twinclust.distributed.table import ChunkedTable
from twinclust.fast.engine.exact.cluster_sums import Whole, as_part
from twinclust.fast.kmeans import fill_empty_clusters


class Assignment(NamedTuple):
    """All that it takes to know every row's label: the nearest of these centres, but for a few rows moved."""

    name: str
    whole: Whole
    centres: np.ndarray
    moves: tuple[tuple[int, int], ...] = ()  # (row, cluster), from filling empty clusters

    def fit(self, chunk: Chunk) -> Any:
        """The chunk's fit, brought to this assignment from wherever it stands."""
        points = as_part(chunk.points, self.whole)
        make = partial(fast.RefinableLloyd, points, self.centres, chunk.weights, chunk.metric)
        fit, moved = chunk.recall(self.name, lambda: (make(), []))
        if not np.array_equal(fit.centres, self.centres) or tuple(moved) != self.moves[: len(moved)]:
            fit.move_centres(self.centres)
        moved[:] = self.moves
        for row, cluster in self.moves:
            if 0 <= row - chunk.start < len(points):
                fit.relabel(row - chunk.start, cluster)
        return fit


class RefinableLloyd:
    """The twins' class of this name, for a table that already holds its weights and metric."""

    def __init__(self, points: ChunkedTable, centres: Any, weights: Any, metric: str) -> None:
        self.points, self.metric, census = points, metric, points.census
        # The local fit has one stand-in row, whose sums are always replaced by those of all the chunks.
        stand_in = as_part(fast.prepare(census.outline[:1], metric), census.whole)
        self.local = fast.RefinableLloyd(stand_in, centres, None if points.weights is None else [0], metric)
        self.assignment = Assignment(uuid4().hex, census.whole, self.centres)
        self.place(centres)

    def __getattr__(self, name: str) -> Any:
        if name not in ("centres", "iterations", "changed", "sizes", "converged"):  # these need only the sums
            raise AttributeError(name)
        return getattr(self.local, name)

    def place(self, centres: Any) -> None:
        self.local.place(centres)
        self.assignment = self.assignment._replace(centres=self.centres, moves=())
        self.local.changed = len(self.points)
        self.load_sums()

    def assign(self) -> None:
        limbs, self.local.changed = self.points.merged(added, step, self.assignment, self.centres)
        self.local.sums.load(limbs)
        self.assignment = self.assignment._replace(centres=self.centres, moves=())

    def update(self) -> None:
        fill_empty_clusters(self.local.empty_clusters(), self.farthest_rows, self.relabel)
        if self.assignment.moves:
            self.load_sums()
        self.local.update()

    def survey(self, seed: int) -> Survey:
        errors, drawn, priorities = self.points.merged(combined, surveyed, self.assignment, seed)
        return Survey(list(map(float, errors)), drawn, priorities.tolist())

    def partition(self) -> Partition:
        total = float(sum(self.points.merged(combined, surveyed, self.assignment, 0).errors))
        labels = self.points.map(partial(fast.nearest_centres, centres=self.centres, metric=self.metric))
        return Partition(
            self.centres, labels, total / 2 if self.metric in SPHERICAL else total, self.iterations
        )

    def farthest_rows(self) -> tuple[np.ndarray, ...]:
        return self.points.merged(farther, farthest, self.assignment)[:3]

    def relabel(self, row: int, cluster: int) -> None:
        self.assignment = self.assignment._replace(moves=(*self.assignment.moves, (row, cluster)))

    def load_sums(self) -> None:
        self.local.sums.load(self.points.merged(np.add, sums, self.assignment))


def inertia(points: ChunkedTable, centres: Any, weights: Any, metric: str) -> float:
    return RefinableLloyd(points, centres, weights, metric).partition().inertia


def sums(chunk: Chunk, assignment: Assignment) -> np.ndarray:
    return assignment.fit(chunk).sums.limbs(len(assignment.centres))


def step(chunk: Chunk, previous: Assignment, centres: np.ndarray) -> tuple[np.ndarray, int]:
    fit = previous.fit(chunk)
    fit.move_centres(centres)
    return fit.sums.limbs(len(centres)), fit.changed


def added(a: tuple[np.ndarray, int], b: tuple[np.ndarray, int]) -> tuple[np.ndarray, int]:
    return a[0] + b[0], a[1] + b[1]


def surveyed(chunk: Chunk, assignment: Assignment, seed: int) -> Survey:
    return Survey(*map(np.array, assignment.fit(chunk).survey(seed + chunk.start * STRIDE)))


def combined(a: Survey, b: Survey) -> Survey:
    drawn = np.where((b.priorities > a.priorities)[:, None], b.drawn, a.drawn)
    return Survey(a.errors + b.errors, drawn, np.maximum(a.priorities, b.priorities))


class Farthest(NamedTuple):
    """What `Lloyd.farthest_rows` finds for each cluster, and the values of those rows."""

    rows: np.ndarray
    costs: np.ndarray
    is_donor: np.ndarray
    values: np.ndarray


def farthest(chunk: Chunk, assignment: Assignment) -> Farthest:
    fit = assignment.fit(chunk)
    rows, costs, is_donor = fit.farthest_rows(fit.costs())
    return Farthest(rows + chunk.start, costs, is_donor, chunk.points[rows])


def farther(a: Farthest, b: Farthest) -> Farthest:
    differ = (a.costs >= 0) & (b.costs >= 0) & (a.values != b.values).any(axis=1)
    in_b = b.costs > a.costs
    return Farthest(
        np.where(in_b, b.rows, a.rows),
        np.maximum(a.costs, b.costs),
        a.is_donor | b.is_donor | differ,
        np.where(in_b[:, None], b.values, a.values),
    )
