"""Kernel k-means, its matrix, and its way of placing new rows."""

import numpy as np

from twinclust.study.arguments import banded_labels
from twinclust.study.pair import Arguments, Pair, Size
from twinclust.study.rules.kernels import KERNEL_KMEANS, KERNEL_MATRIX


def gram_and_members(rows: np.ndarray, k: int) -> Arguments:
    """The linear kernel of the rows, scaled so that it cannot overflow."""
    scaled = rows / (np.abs(rows).max() or 1)
    return {"gram": scaled @ scaled.T, "members": banded_labels(rows, k)}


PAIRS = [
    Pair(
        "kernel_kmeans",
        arguments=lambda rows, k: {**gram_and_members(rows, k), "max_iter": 30},
        cost="O(n²) an iteration",
        exponents={"n": 2},
        small=Size(n=600, d=8),
        large=Size(n=1500, d=8),
        techniques=("simd", "threads"),
        iterations=lambda fit: fit.iterations + 1,
        main=True,
        rulebook=KERNEL_KMEANS,
    ),
    Pair(
        "kernel_matrix",
        arguments=lambda rows, k: {"points": rows, "gamma": 0.01},
        cost="O(n²·d)",
        exponents={"n": 2, "d": 1},
        small=Size(n=400, d=16),
        large=Size(n=2000, d=128),
        techniques=("simd", "threads"),
        rulebook=KERNEL_MATRIX,
    ),
    Pair(
        "nearest_kernel_centres",
        arguments=lambda rows, k: {**gram_and_members(rows, k), "squares": np.zeros(k)},
        cost="O(n²) for n new rows",
        exponents={"n": 2},
        small=Size(n=1000, d=8),
        large=Size(n=4000, d=8),
        techniques=("simd", "threads"),
    ),
]
