"""Where k-modes and k-prototypes start. Each start yields one set of k centres after another."""

from collections.abc import Callable, Iterator
from functools import cached_property
from random import Random
from types import ModuleType
from typing import Any

import numpy as np

from twinclust.contract.inputs import Chance
from twinclust.contract.mixed import Mixed
from twinclust.contract.results import Partition
from twinclust.models.input.categorical import as_arrays, filled, gaps
from twinclust.models.input.fit_data import repeated
from twinclust.models.starts.weighted_draw import draw, draw_apart


class MixedProblem:
    """The rows to cluster, prepared once by a twin for every call that a fit makes to it."""

    best: Partition  # of the runs so far; the fit keeps it up to date

    def __init__(self, twin: ModuleType, table: Mixed, weights: Any, gamma: float | None) -> None:
        self.twin, self.table, self.points = twin, table, twin.prepare_mixed(table, "X")
        self.size, self.has_gaps = len(table.codes), any(half.any() for half in gaps(table))
        self.weights = weights
        self.odds = np.ones(self.size) if weights is None else np.asarray(weights)
        self.gamma = self.default_gamma() if gamma is None else gamma

    def default_gamma(self) -> float:
        """Half the numeric columns' mean variance, which is in the cost's own units; 1 if none varies."""
        variances = []
        for values in self.table.numbers.T:
            present = ~np.isnan(values) & (self.odds > 0)
            if present.any():
                values, odds = values[present], self.odds[present]
                values -= values[0]  # so that a constant column's variance is exactly 0
                values -= (values * odds).sum() / odds.sum()
                variances.append((values * values * odds).sum() / odds.sum())
        return float(np.mean(variances)) / 2 if any(variances) else 1.0

    @cached_property
    def middle(self) -> Mixed:
        """The means and modes of the whole table."""
        anywhere = Mixed(*(np.zeros_like(half[:1]) for half in self.table))
        return as_arrays(self.twin.kprototypes(self.points, anywhere, self.gamma, self.weights, 1).centres)

    def complete(self, centres: Mixed) -> Mixed:
        """A centre has no gaps: the table's means and modes fill them."""
        return filled(centres, self.middle) if any(half.any() for half in gaps(centres)) else centres

    def rows(self, numbers: Any) -> Mixed:
        rows = Mixed(self.table.numbers[numbers], self.table.codes[numbers])
        return self.complete(rows) if self.has_gaps else rows

    def costs(self, centres: Mixed) -> np.ndarray:
        """For each centre, every row's dissimilarity to it."""
        return np.asarray(self.twin.prototype_distances(self.points, centres, self.gamma)).T


def cao(problem: MixedProblem, k: int, rng: Chance) -> Iterator[Mixed]:
    """Rows that are both typical and far apart (Cao, Liang and Bai 2009)."""
    density = np.asarray(problem.twin.densities(problem.points, problem.weights)) * (problem.odds > 0)
    if problem.table.numbers.size:
        # Among numbers the farthest row is an outlier, so draw as k-means++ does. Every row keeps a chance.
        odds = problem.odds * (1 + density / (density.max() or 1))
        while True:
            yield drawn_apart(problem, k, odds, rng)
    yield farthest_apart(problem, k, density, int(density.argmax()))
    fixed = Random(0)  # Cao's start needs no seed, so neither do the tries that follow it
    while True:
        yield drawn_apart(problem, k, problem.odds, fixed)
        yield farthest_apart(problem, k, density, draw(problem.odds, 1, fixed)[0])
        for _ in range(4):
            yield one_swapped(problem, fixed)


def farthest_apart(problem: MixedProblem, k: int, density: np.ndarray, first: int) -> Mixed:
    """Each next centre is the row with the most density × dissimilarity to the centres so far."""
    chosen, nearest = [first], np.full(problem.size, np.inf)
    while len(chosen) < k:
        np.minimum(nearest, problem.costs(problem.rows(chosen[-1:]))[0], out=nearest)
        chosen.append(int((density * nearest).argmax()))
    return problem.rows(chosen)


def drawn_apart(problem: MixedProblem, k: int, odds: np.ndarray, rng: Chance) -> Mixed:
    """Each next centre is the best of a few rows drawn by odds × dissimilarity to the centres so far."""
    chosen = draw_apart(lambda rows: problem.costs(problem.rows(rows)), k, odds, problem.weights, rng)
    return problem.rows(repeated(chosen, k))


def one_swapped(problem: MixedProblem, rng: Chance) -> Mixed:
    """The best centres so far, with one replaced by a row drawn by weight."""
    centres = Mixed(*(half.copy() for half in as_arrays(problem.best.centres)))
    place = int(rng.random() * len(centres.codes))
    centres.codes[place] = problem.rows(draw(problem.odds, 1, rng)).codes[0]
    return centres


def huang(problem: MixedProblem, k: int, rng: Chance) -> Iterator[Mixed]:
    """Draw each cell by its frequency in its column, then take the nearest unused row (Huang 1998)."""
    while True:
        halves = []
        for half in problem.table:
            rows = draw(problem.odds, k * half.shape[1], rng).reshape(k, -1)
            halves.append(np.take_along_axis(half, rows, axis=0))
        chosen, free = [], problem.odds > 0
        for numbers, codes in zip(*problem.complete(Mixed(*halves)), strict=True):
            costs = problem.costs(Mixed(numbers[None], codes[None]))[0]
            chosen.append(np.where(free if free.any() else problem.odds > 0, costs, np.inf).argmin())
            free &= problem.costs(problem.rows(chosen[-1:]))[0] > 0
        yield problem.rows(chosen)


def random_rows(problem: MixedProblem, k: int, rng: Chance) -> Iterator[Mixed]:
    """Rows drawn by weight. A repeat leaves a cluster empty, which the first update refills."""
    while True:
        yield problem.rows(draw(problem.odds, k, rng))


STARTS: dict[str, Callable[[MixedProblem, int, Chance], Iterator[Mixed]]] = {
    "cao": cao,
    "huang": huang,
    "random": random_rows,
}
