"""Tables aimed at the screens, bounds and exact sums. Each maker takes a generator, rows and columns."""

import numpy as np
from hypothesis import strategies as st


def groups(rng, n, d):
    centres = rng.normal(size=(7, d)) * 2
    return centres[rng.integers(7, size=n)] + rng.normal(size=(n, d)) * rng.uniform(0.3, 1.5, size=(n, 1))


def lattice(rng, n, d):
    """Small whole numbers: exact ties everywhere."""
    return rng.integers(1, 5, size=(n, d)).astype(float)


def one_bit_apart(rng, n, d):
    points = lattice(rng, n, d) / 10
    return np.nextafter(points, points + rng.integers(-1, 2, size=(n, d)))


def near_ties(rng, n, d):
    """A lattice shaken by every size from float32's last bit to int8's."""
    return lattice(rng, n, d) + rng.normal(size=(n, d)) * 10.0 ** rng.uniform(-9, -1, size=(n, 1))


def huge_offset(rng, n, d):
    return groups(rng, n, d) + 10.0 ** rng.integers(5, 16)


def mixed_scales(rng, n, d):
    return groups(rng, n, d) * 10.0 ** rng.integers(-12, 12, size=d)


def far_outlier(rng, n, d):
    points = groups(rng, n, d)
    points[rng.integers(n), rng.integers(d)] = 10.0 ** rng.choice([4, 9, 16, 30, 99])
    return points


def duplicates(rng, n, d):
    return groups(rng, 5, d)[np.minimum(rng.geometric(0.6, size=n) - 1, 4)]


def tight_and_far(rng, n, d):
    return duplicates(rng, n, d) * 1e6 + rng.normal(size=(n, d))


def tiny(rng, n, d):
    return groups(rng, n, d) * 10.0 ** rng.integers(-99, -20)


def every_size(rng, n, d):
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

WEIGHTS = [
    lambda rng, n: None,
    lambda rng, n: rng.integers(0, 4, size=n) + np.eye(1, n)[0],
    lambda rng, n: rng.random(n) + 0.01,
    lambda rng, n: np.full(n, 0.1),
    lambda rng, n: 10.0 ** rng.uniform(-99, 49, size=n),
]


def as_float32(points):
    return np.clip(points, -1e38, 1e38).astype(np.float32)


@st.composite
def tables(draw, maker, most_rows=90, widths=(1, 2, 3, 5, 8, 9, 17, 33)):
    """(points, weights, generator), in either precision."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n = int(rng.integers(1, most_rows + 1))
    points = maker(rng, n, draw(st.sampled_from(widths)))
    weights = draw(st.sampled_from(WEIGHTS))(rng, n)
    return as_float32(points) if draw(st.booleans()) else points, weights, rng
