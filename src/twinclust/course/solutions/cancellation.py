"""Each point's nearest centre, however far the points are from the origin."""

import numpy as np


def nearest_centres(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    squares = np.square(points[:, None] - centres).sum(axis=2)
    return squares.argmin(axis=1)
