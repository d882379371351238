"""Greedy k-means++ under any dissimilarity, for the models whose rows have no Euclidean distance."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from twinclust.contract.inputs import Chance
from twinclust.contract.kmeans import as_trials
from twinclust.reference.seeding import greedy_seeding


def draw(odds: np.ndarray, size: int, rng: Chance) -> np.ndarray:
    """Rows drawn in proportion to their odds, with replacement."""
    running = odds.cumsum()
    targets = [rng.random() * running[-1] for _ in range(size)]
    return np.minimum(running.searchsorted(targets, "right"), running.searchsorted(running[-1]))


def draw_apart(
    costs_from: Callable[[np.ndarray], np.ndarray], k: int, odds: np.ndarray, weights: Any, rng: Chance
) -> list[int]:
    """k rows, each the best of a few drawn by odds × cost; fewer, once every row lies on a chosen one.

    `costs_from(rows)` gives, for each of those rows, every row's dissimilarity to it.
    """
    chosen = greedy_seeding(Dissimilarities(costs_from, odds, weights), k, rng, as_trials(None, k))
    return list(dict.fromkeys(chosen))


@dataclass
class Dissimilarities:
    """Each row's dissimilarity to its nearest centre so far, for `greedy_seeding`."""

    costs_from: Callable[[np.ndarray], np.ndarray]
    odds: np.ndarray
    weights: Any
    nearest: Any = None
    outcomes: dict[int, np.ndarray] = field(default_factory=dict)  # `nearest`, were each candidate chosen
    newest: int = 0

    def draw(self, rng: Chance, count: int) -> list[int]:
        chances = self.odds if self.nearest is None else self.odds * self.nearest
        return draw(chances, count, rng).tolist() if chances.any() else [self.newest]

    def best_of(self, candidates: list[int]) -> int:
        outcomes = np.minimum(self.nearest, self.costs_from(np.array(candidates)), order="C")
        self.outcomes = dict(zip(candidates, outcomes, strict=True))
        potentials = (outcomes if self.weights is None else outcomes * self.weights).sum(axis=1)
        return candidates[potentials.argmin()]

    def add_centre(self, centre: int) -> None:
        self.nearest = self.outcomes[centre] if self.outcomes else self.costs_from(np.array([centre]))[0]
        self.newest = centre
