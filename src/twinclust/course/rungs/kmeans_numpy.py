"""Rung 2: k-means in NumPy.

What changed: the loops over rows and columns became operations on whole arrays. Only the short loop over
the centres is still Python's.
What it bought: the arithmetic runs in C. But each operation writes a whole table to memory, which the next
reads back, and so it stops well short of a compiled loop.
The bits: lost. `einsum` and `mean` add in whatever order suits the processor, so a sum can differ in its last
bit, and a row that is nearly tied can then go to the other centre.
"""

import numpy as np


def lloyd(points: np.ndarray, centres: np.ndarray, max_iter: int = 300) -> tuple[np.ndarray, np.ndarray]:
    labels = assign(points, centres)
    for _ in range(max_iter):
        centres = means(points, labels, centres)
        previous, labels = labels, assign(points, centres)
        if np.array_equal(labels, previous):
            break
    return centres, labels


def assign(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The number of each point's nearest centre; the lowest, if several tie."""
    squares = np.empty((len(centres), len(points)))
    for cluster, centre in enumerate(centres):
        steps = points - centre
        squares[cluster] = np.einsum("ij,ij->i", steps, steps)
    return squares.argmin(axis=0)


def means(points: np.ndarray, labels: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The mean of each cluster's points. An empty cluster's centre stays where it is."""
    moved = centres.copy()
    for cluster in np.unique(labels):
        moved[cluster] = points[labels == cluster].mean(axis=0)
    return moved
