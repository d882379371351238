"""Distances in NumPy, with the bits of a plain loop."""

import numpy as np


def centre_distances(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    squares = sum(np.subtract.outer(x, c) ** 2 for x, c in zip(points.T, centres.T, strict=True))
    return np.sqrt(squares)
