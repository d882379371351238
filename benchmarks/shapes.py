"""Shapes with known clusters, and clouds with none, for judging `AutoCluster`. Noise has the class −1.

Each family draws its sizes, widths and counts at random. Even seeds are for tuning; odd ones are set aside.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.stats import special_ortho_group

from benchmarks.data import SHARED
from benchmarks.labelled_tables import FRESH, HALVES, Labelled, half_of

Groups = list[np.ndarray]


def size(rng: Generator) -> int:
    return int(120 * 5 ** rng.random())


def blurred(rng: Generator, width: float, *columns: np.ndarray) -> np.ndarray:
    return rng.normal(np.column_stack(columns), width)


def arc(rng: Generator, radius: float, width: float, turns: float = 1) -> np.ndarray:
    angle = rng.uniform(0, 2 * np.pi * turns, int(size(rng) * max(radius, 1) ** 0.5))
    return blurred(rng, width, radius * np.cos(angle), radius * np.sin(angle))


def scattered(rng: Generator, count: int | np.integer, gap: float, d: int = 2) -> np.ndarray:
    """Centres that are packed about as closely as `gap` allows."""
    centres, reach = np.zeros((1, d)), gap
    while len(centres) < count:
        centre, reach = rng.uniform(-reach, reach, d), reach * 1.004
        if np.linalg.norm(centres - centre, axis=1).min() > gap:
            centres = np.vstack([centres, centre])
    return centres


def rings(rng: Generator) -> Groups:
    width = rng.uniform(0.01, 0.11)
    return [arc(rng, radius, width) for radius in range(1, rng.integers(3, 6))]


def moons(rng: Generator) -> Groups:
    width = rng.uniform(0.03, 0.12)
    return [arc(rng, 1, width, 0.5), (1, 0.5) - arc(rng, 1, width, 0.5)]


def spirals(rng: Generator) -> Groups:
    arms, width = rng.integers(2, 4), rng.uniform(0.02, 0.2)
    angles = np.sqrt(rng.uniform(4, 80, (arms, 200 + size(rng))))
    phases = 2 * np.pi * np.arange(arms) / arms
    return [
        blurred(rng, width, t * np.cos(t + p), t * np.sin(t + p)) for t, p in zip(angles, phases, strict=True)
    ]


def thin_curves(rng: Generator) -> Groups:
    width, swing = rng.uniform(0.005, 0.08), rng.uniform(0, 1)
    along = rng.uniform(0, 8, (rng.integers(2, 6), 100 + size(rng)))
    return [blurred(rng, width, x, swing * np.sin(x) + level) for level, x in enumerate(along)]


def grid(rng: Generator) -> Groups:
    side, width = rng.integers(2, 6), rng.uniform(0.1, 0.22)
    return [rng.normal(cell, width, (size(rng) // 3, 2)) for cell in np.ndindex(side, side)]


def boxes(rng: Generator) -> Groups:
    step, height = rng.uniform(1.2, 1.6), rng.uniform(1, 4)
    return [rng.random((2 * size(rng), 2)) * (1, height) + (step * i, 0) for i in range(rng.integers(2, 5))]


def unequal_densities(rng: Generator) -> Groups:
    centres = scattered(rng, rng.integers(3, 7), 5)
    return [rng.normal(centre, 8 ** -rng.random(), (size(rng), 2)) for centre in centres]


def unequal_sizes(rng: Generator) -> Groups:
    centres = scattered(rng, rng.integers(3, 7), 7)
    return [rng.normal(centre, 1, (int(25 * 40 ** rng.random()), 2)) for centre in centres]


def touching(rng: Generator) -> Groups:
    d = int(rng.integers(2, 4))
    centres = scattered(rng, rng.integers(2, 9), rng.uniform(3.3, 4.5), d)
    return [rng.normal(centre, 1, (size(rng), d)) for centre in centres]


def stretched(rng: Generator) -> Groups:
    centres = scattered(rng, rng.integers(2, 7), 4.5)
    turns = [special_ortho_group.rvs(2, random_state=rng) for _ in centres]
    return [c + rng.normal(0, (1.4, 0.25), (size(rng), 2)) @ t for c, t in zip(centres, turns, strict=True)]


def bridges(rng: Generator) -> Groups:
    """Blobs in a row, each of which reaches out to the next."""
    count = rng.integers(2, 5)
    line = np.linspace(-4, 8 * count - 4, 30 * count).reshape(count, -1)
    return [
        np.vstack([rng.normal((8 * i, 0), 1, (100 + size(rng), 2)), blurred(rng, 0.1, x, 0 * x)])
        for i, x in enumerate(line)
    ]


def face(rng: Generator) -> Groups:
    eyes = [rng.normal((x, 1.3), rng.uniform(0.1, 0.3), (size(rng) // 2, 2)) for x in (-1.3, 1.3)]
    return [*eyes, -arc(rng, 2, 0.08, 0.5), arc(rng, 4, rng.uniform(0.02, 0.15))]


def shells(rng: Generator) -> Groups:
    directions = [rng.normal(size=(radius * size(rng), 3)) for radius in (1, 2, 3)[: rng.integers(2, 4)]]
    units = [each / np.linalg.norm(each, axis=1, keepdims=True) for each in directions]
    return [rng.normal((0.3 + level) * each, 0.06) for level, each in enumerate(units)]


FAMILIES = (
    *(rings, moons, spirals, thin_curves, grid, boxes, unequal_densities),
    *(unequal_sizes, touching, stretched, bridges, face, shells),
)


def shape(family: Callable[[Generator], Groups], seed: int, noise: float = 0) -> Labelled:
    """One set of a family, with `noise` times as many rows again strewn over its box."""
    rng = np.random.default_rng([seed, FAMILIES.index(family)])
    groups = family(rng)
    X, y = np.vstack(groups), np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    strewn = rng.uniform(X.min(axis=0), X.max(axis=0), (int(noise * len(X)), X.shape[1]))
    order = rng.permutation(len(X) + len(strewn))
    return np.vstack([X, strewn])[order], np.append(y, np.full(len(strewn), -1))[order]


def generated_shapes(half: str) -> dict[str, Labelled]:
    """Three sets of each family, the last with background noise."""
    seeds = range(100, 103) if half == FRESH else range(HALVES.index(half), 6, 2)
    return {
        f"{family.__name__} {seed}": shape(family, seed, noise)
        for family in FAMILIES
        for seed, noise in zip(seeds, (0, 0, 0.12), strict=True)
    }


def public_shapes(half: str) -> dict[str, Labelled]:
    """The published sets of under 10,000 rows, if they are beside the checkout."""
    folder = SHARED / "shapes"
    names = {path.name.partition(".")[0] for path in folder.glob("*.gz")} - {"birch1", "birch2"}
    return {
        name: (np.loadtxt(folder / f"{name}.data.gz"), np.loadtxt(folder / f"{name}.labels0.gz", int) - 1)
        for name in ([] if half == FRESH else half_of(names, half))
    }


def cloud(seed: int) -> Labelled:
    """100 to 3,000 rows in 2 to 40 columns: uniform, Gaussian or skewed, and in half stretched and turned."""
    rng = np.random.default_rng(seed)
    n, d = int(100 * 30 ** rng.random()), int(rng.choice([2, 2, 3, 4, 5, 8, 12, 20, 40]))
    X = (rng.uniform, rng.normal, rng.exponential, rng.uniform, rng.normal, rng.lognormal)[seed // 2 % 6](
        size=(n, d)
    )
    if rng.random() < 0.5:
        X = X * 4 ** rng.random(d) @ special_ortho_group.rvs(d, random_state=rng)
    return X, np.zeros(n, int)


def clouds(half: str, count: int = 90) -> dict[str, Labelled]:
    first = 1000 if half == FRESH else HALVES.index(half)
    return {f"cloud {seed}": cloud(seed) for seed in range(first, first + 2 * count, 2)}
