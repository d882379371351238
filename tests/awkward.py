"""The awkward tables of `twinclust.study.awkward`, with weights and a Hypothesis strategy over both."""

import numpy as np
from hypothesis import strategies as st

from twinclust.study.awkward import (  # noqa: F401
    MAKERS,
    duplicates,
    every_size,
    far_outlier,
    groups,
    huge_offset,
    lattice,
    mixed_scales,
    near_ties,
    one_bit_apart,
    tight_and_far,
    tiny,
)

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
