"""Generated tables whose number of clusters is known, for judging the ways of choosing k."""

import numpy as np
from scipy.stats import special_ortho_group

# How far apart two groups' centres are at least, in the sum of their standard deviations along that line.
APART, CROWDED = 4.0, 2.5


def grouped(seed: int, gap: float = APART) -> tuple[np.ndarray, int]:
    """2 to 15 Gaussian groups in 2 to 20 columns, and how many there are.

    Sizes run from 40 to 400 rows. In half of the sets widths differ up to threefold, and in half each group
    is stretched up to fourfold along axes of its own. Groups are packed about as closely as `gap` allows.
    """
    rng = np.random.default_rng(seed)
    k, d = int(rng.integers(2, 16)), int(rng.choice([2, 3, 4, 5, 7, 10, 15, 20]))
    widths = 3 ** rng.random(k) if seed % 2 else np.ones(k)
    axes = 4 ** -rng.random((k, d, 1)) if seed % 4 >= 2 else np.ones((k, d, 1))
    shapes = [w * a * special_ortho_group.rvs(d, random_state=rng) for w, a in zip(widths, axes, strict=True)]
    centres, reach = [np.zeros(d)], 1.0
    while len(centres) < k:
        centre, shape = rng.uniform(-reach, reach, d), shapes[len(centres)]
        lines = (centre - other for other in centres)
        pairs = zip(lines, shapes, strict=False)
        if all(v @ v >= gap * (np.linalg.norm(shape @ v) + np.linalg.norm(its @ v)) for v, its in pairs):
            centres.append(centre)
        else:
            reach *= 1.03
    sizes = (40 * 10 ** rng.random(k)).astype(int)
    groups = [c + rng.normal(size=(n, d)) @ s for c, n, s in zip(centres, sizes, shapes, strict=True)]
    return rng.permutation(np.vstack(groups)), k


def crowded(seed: int) -> tuple[np.ndarray, int]:
    """The same, with groups that touch."""
    return grouped(seed, CROWDED)


def formless(seed: int) -> tuple[np.ndarray, int]:
    """100 to 3,000 rows in one uniform box or one Gaussian, round or stretched."""
    rng = np.random.default_rng(seed)
    n, d = int(100 * 30 ** rng.random()), int(rng.choice([2, 3, 4, 5, 7, 10, 15, 20]))
    rows = rng.random((n, d)) if seed % 2 else rng.normal(size=(n, d))
    if seed % 4 >= 2:
        rows = rows * 4 ** rng.random(d) @ special_ortho_group.rvs(d, random_state=rng)
    return rows, 1
