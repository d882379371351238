"""Greedy k-means++ under any dissimilarity, for the models whose rows have no Euclidean distance."""

from collections.abc import Callable
from typing import Any

import numpy as np

from twinclust.contract.inputs import Chance
from twinclust.contract.kmeans import as_trials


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
    first = draw(odds, 1, rng)
    chosen, nearest = first.tolist(), costs_from(first)[0]
    while len(chosen) < k and (chances := odds * nearest).any():
        candidates = draw(chances, as_trials(None, k), rng)
        outcomes = np.minimum(nearest, costs_from(candidates), order="C")
        best = (outcomes if weights is None else outcomes * weights).sum(axis=1).argmin()
        chosen.append(int(candidates[best]))
        nearest = outcomes[best]
    return chosen
