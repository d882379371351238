"""Where a curve bends: the Kneedle rule of Satopää, Albrecht, Irwin and Raghavan (2011)."""

from typing import Any

import numpy as np


def sag(values: Any, positions: Any = None) -> np.ndarray:
    """How far each point of a curve lies below its chord, once both axes are scaled to [0, 1]."""
    y = np.asarray(values, float)
    x = np.arange(y.size, dtype=float) if positions is None else np.asarray(positions, float)
    if y.ndim != 1 or not y.size or x.shape != y.shape:
        raise ValueError("a curve needs at least one value, and one position for each")
    if not (np.isfinite(y).all() and np.isfinite(x).all() and (x[1:] > x[:-1]).all()):
        raise ValueError("a curve needs finite values, and positions that rise")
    x, y = scaled(x), scaled(y)
    return y[0] + (y[-1] - y[0]) * x - y


def scaled(values: np.ndarray) -> np.ndarray:
    low = values.min()
    return (values - low) / (values.max() - low or 1)


def knee(values: Any, positions: Any = None) -> int:
    """The index of the point farthest below the chord, or 0 if none is below it.

    It serves a cost that falls and levels off, and sorted distances that turn upwards.

    >>> knee([100, 40, 10, 8, 7, 6]), knee([1, 1, 2, 2, 9, 20])
    (2, 3)
    """
    return int(sag(values, positions).round(12).argmax())  # rounding noise is no bend
