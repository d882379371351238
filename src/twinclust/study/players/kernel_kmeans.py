"""Kernel k-means, on rings that no straight line can part."""

import numpy as np

from twinclust.study.arguments import spaced_rows
from twinclust.study.pair import Arguments
from twinclust.study.tracing import marks
from twinclust.study.tracing.player import Player, circles


def gaussian_kernel(rows: np.ndarray, k: int) -> Arguments:
    """Each cluster starts as one row, taken from the middle outwards, but the last has all the others."""
    squares = ((rows[:, None] - rows) ** 2).sum(axis=2)
    members = np.full(len(rows), k - 1)
    members[spaced_rows(squares.sum(axis=1).argsort(), k)] = range(k)
    return {"gram": np.exp(-6 * squares / (squares.mean() or 1)), "members": members}


PLAYERS = [
    Player(
        "kernel_kmeans",
        [
            marks.labels("each row's cluster", "labels", "members"),
            marks.sizes("the squared distance to its centre, which has no place in the plane", "costs"),
        ],
        shape=circles,
        k=2,
        options=gaussian_kernel,
    ),
]
