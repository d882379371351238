"""The rows of one fit, checked once, and the small questions that starts ask about them."""

from numbers import Real
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from twinclust.contract.inputs import SMALLEST_SPREAD, Chance
from twinclust.contract.sparse import is_sparse
from twinclust.models.base import twin


class Finishers(NamedTuple):
    rows: np.ndarray
    times: np.ndarray

    def first(self, size: int) -> "Finishers":
        """The earliest, in order; on a tie, the one listed first."""
        limit = np.partition(self.times, size)[size] if size < len(self.times) else np.inf
        places = np.flatnonzero(self.times <= limit)
        places = places[np.argsort(self.times[places], kind="stable")[:size]]
        return Finishers(self.rows[places], self.times[places])


def first_finishers(weights: np.ndarray, start: int, seed: int, size: int) -> Finishers:
    """Race the rows from number `start` on, each for an exponential time at the rate of its weight.

    They finish in the order of a weighted draw without replacement. A row's time depends on its number
    alone, so parts of a table can race apart.
    """
    draws = np.random.Generator(np.random.PCG64(seed).advance(start)).random(len(weights))
    rows = np.flatnonzero(weights)
    return Finishers(start + rows, -np.log1p(-draws[rows]) / weights[rows]).first(size)


class Problem(NamedTuple):
    """The rows to cluster, prepared once by a twin for every call that a fit makes to it."""

    twin: ModuleType
    points: Any
    weights: np.ndarray | None
    metric: str

    def rows(self, numbers: Any) -> np.ndarray:
        """A few rows, dense, as centres are."""
        rows = self.take(numbers)
        return np.asarray(rows.toarray()) if is_sparse(rows) else rows

    def take(self, numbers: Any) -> Any:
        """A copy of some rows, sparse if these are."""
        if is_sparse(self.points):
            return self.points.take(np.asarray(numbers, np.intp))
        if isinstance(self.points, list):
            return np.array([self.points[number] for number in numbers])
        return self.points.array.take(np.asarray(numbers, np.intp), axis=0)

    def finishers(self, seed: int, size: int) -> Finishers:
        return first_finishers(np.asarray(self.weights), 0, seed, size)

    def need_one_array(self, start: str) -> None:
        """Called by a start that passes over all the rows itself, so that rows in chunks can refuse it."""

    def part(self, numbers: Any) -> "Problem":
        """The same problem on a copy of some rows."""
        weights = None if self.weights is None else np.asarray(self.weights)[numbers]
        points = self.twin.prepare_any(self.take(numbers), self.metric)
        return Problem(self.twin, points, weights, self.metric)

    def without_weightless(self) -> "Problem":
        """The same problem without its rows of weight 0."""
        return (
            self if self.weights is None or np.all(self.weights) else self.part(np.flatnonzero(self.weights))
        )

    def draw(self, size: int, rng: Chance) -> np.ndarray:
        """Different rows, drawn in proportion to their weights: `size` of them, or all that have any."""
        count, seed = len(self.points), int(rng.random() * 2**53)
        if self.weights is None:
            return np.random.default_rng(seed).choice(count, min(size, count), replace=False)
        return self.finishers(seed, size).rows

    def mean(self) -> np.ndarray:
        """The centre that k-means gives to all these rows together."""
        return np.asarray(
            self.twin.lloyd(self.points, self.rows([0]), self.weights, self.metric, 1).centres[0]
        )

    def mean_of(self, numbers: Any) -> np.ndarray:
        """The mean of some rows; the first, if they differ by too little for k-means to accept them."""
        part = self.part(numbers)
        if is_sparse(part.points):
            return part.mean()
        rows = np.asarray(part.points)
        # The last row nearly always settles it, and spares a pass over the rest.
        differ = any(float(abs(some - rows[0]).max()) >= SMALLEST_SPREAD for some in (rows[-1], rows))
        return part.mean() if differ else rows[0].astype(float)

    def distances(self, centres: Any) -> np.ndarray:
        return np.asarray(self.twin.centre_distances(self.points, centres, self.metric))


def pose(backend: str, X: Any, sample_weight: Any, metric: str) -> Problem:
    """Check the rows and weights."""
    backend_twin = twin(backend)
    points = backend_twin.prepare_any(X, metric, "X")
    return Problem(backend_twin, points, as_sample_weights(backend, sample_weight, len(points)), metric)


def as_sample_weights(backend: str, sample_weight: Any, count: int) -> Any:
    """Checked weights, or None if all are 1. One number stands for that weight on every row."""
    if isinstance(sample_weight, Real):
        sample_weight = np.full(count, sample_weight)
    return twin(backend).prepare_weights(sample_weight, count)


def repeated(centres: Any, k: int) -> np.ndarray:
    """k centres. Where there are too few distinct rows to give k, the list starts over."""
    return np.asarray(centres)[np.arange(k) % len(centres)]
