"""How an algorithm is to be watched, and the small tables to watch it on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from twinclust.study.pair import Arguments
from twinclust.study.tracing.marks import Mark


def blobs(n: int) -> np.ndarray:
    """Three round groups."""
    return gaussians(n, [[1.0, 1.0]] * 3)


def stretched(n: int) -> np.ndarray:
    """Three groups of different shapes."""
    return gaussians(n, [[2.2, 0.45], [0.5, 1.6], [0.7, 0.7]])


def gaussians(n: int, spreads: list[list[float]]) -> np.ndarray:
    rng, group = np.random.default_rng(3), np.arange(n) % 3
    means = np.array([[2.0, 2.0], [8.0, 3.5], [4.0, 6.5]])
    return rng.permutation(means[group] + rng.normal(size=(n, 2)) * np.array(spreads)[group])


def moons(n: int) -> np.ndarray:
    """Two arcs that hook into each other, and three stray rows."""
    rng, side = np.random.default_rng(0), np.arange(n) % 2 * 2 - 1
    angles = np.linspace(0, np.pi, n)
    rows = side[:, None] * np.column_stack([4 * np.cos(angles) - 2, 4 * np.sin(angles) - 1])
    rows[:3] = [[-5.5, -3.0], [5.0, 3.0], [2.5, 3.4]][:n]
    return rng.permutation(rows + rng.normal(scale=0.2, size=(n, 2)))


def circles(n: int) -> np.ndarray:
    """A small ring inside a large one."""
    rng, angles = np.random.default_rng(0), np.linspace(0, 2 * np.pi, n, endpoint=False)
    rows = np.where(np.arange(n) % 3, 4, 0.8)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    return rng.permutation(rows + rng.normal(scale=0.2, size=(n, 2)))


SHAPES = {shape.__name__: shape for shape in (blobs, stretched, moons, circles)}


@dataclass(frozen=True)
class Player:
    """`name` is the pair's. The rest says what to draw, and what to run it on unless the user says otherwise.

    `options` changes the pair's usual arguments, from the rows and k.
    """

    name: str
    marks: Sequence[Mark]
    shape: Callable[[int], np.ndarray] = blobs
    n: int = 60
    k: int = 3
    options: Callable[[Any, int], Arguments] = lambda rows, k: {}
