"""Each point's nearest centre, with the reference's bits."""

import numpy as np


def nearest_centres(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    squares = np.cumsum(np.square(points[:, None] - centres), axis=2)[:, :, -1]
    return np.argmin(squares, axis=1)
