"""Tables aimed at ties, rounding, screens and bounds. Each maker takes a generator, rows and columns."""

import numpy as np
from numpy.random import Generator


def groups(rng: Generator, n: int, d: int) -> np.ndarray:
    centres = rng.normal(size=(7, d)) * 2
    return centres[rng.integers(7, size=n)] + rng.normal(size=(n, d)) * rng.uniform(0.3, 1.5, size=(n, 1))


def separated(rng: Generator, n: int, d: int, k: int) -> np.ndarray:
    """k groups of about one size, which seldom touch."""
    return (rng.normal(size=(k, d)) * 8)[rng.permutation(n) % k] + rng.normal(size=(n, d))


def lattice(rng: Generator, n: int, d: int) -> np.ndarray:
    """Small whole numbers: exact ties everywhere."""
    return rng.integers(1, 5, size=(n, d)).astype(float)


def one_bit_apart(rng: Generator, n: int, d: int) -> np.ndarray:
    points = lattice(rng, n, d) / 10
    return np.nextafter(points, points + rng.integers(-1, 2, size=(n, d)))


def near_ties(rng: Generator, n: int, d: int) -> np.ndarray:
    """A lattice shaken by every size from float32's last bit to int8's."""
    return lattice(rng, n, d) + rng.normal(size=(n, d)) * 10.0 ** rng.uniform(-9, -1, size=(n, 1))


def huge_offset(rng: Generator, n: int, d: int) -> np.ndarray:
    return groups(rng, n, d) + 10.0 ** rng.integers(5, 16)


def mixed_scales(rng: Generator, n: int, d: int) -> np.ndarray:
    return groups(rng, n, d) * 10.0 ** rng.integers(-12, 12, size=d)


def far_outlier(rng: Generator, n: int, d: int) -> np.ndarray:
    points = groups(rng, n, d)
    points[rng.integers(n), rng.integers(d)] = 10.0 ** rng.choice([4, 9, 16, 30, 99])
    return points


def duplicates(rng: Generator, n: int, d: int) -> np.ndarray:
    return groups(rng, 5, d)[np.minimum(rng.geometric(0.6, size=n) - 1, 4)]


def tight_and_far(rng: Generator, n: int, d: int) -> np.ndarray:
    return duplicates(rng, n, d) * 1e6 + rng.normal(size=(n, d))


def tiny(rng: Generator, n: int, d: int) -> np.ndarray:
    return groups(rng, n, d) * 10.0 ** rng.integers(-99, -20)


def every_size(rng: Generator, n: int, d: int) -> np.ndarray:
    """From subnormal to 1e90 in one column: sums need dozens of limbs, and squares underflow."""
    return rng.normal(size=(n, d)) * 10.0 ** rng.integers(-323, 90, size=(n, d))


MAKERS = [
    groups,
    lattice,
    one_bit_apart,
    near_ties,
    huge_offset,
    mixed_scales,
    far_outlier,
    duplicates,
    tight_and_far,
    tiny,
    every_size,
]
