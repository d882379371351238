"""k-medoids and affinity propagation, whose centres are rows."""

import numpy as np

from twinclust.study.arguments import spaced_rows
from twinclust.study.pair import Arguments, Pair, Size
from twinclust.study.rules.medoids import KMEDOIDS


def similarities(rows: np.ndarray, k: int) -> Arguments:
    """Minus the squared distances, scaled so that they cannot overflow. The preference is their median."""
    scaled = rows / (np.abs(rows).max() or 1)
    matrix = -sum(np.subtract.outer(column, column) ** 2 for column in scaled.T)
    return {"similarities": np.where(np.eye(len(rows)), np.median(matrix), matrix), "max_iter": 60}


PAIRS = [
    Pair(
        "kmedoids",
        arguments=lambda rows, k: {"points": rows, "medoids": spaced_rows(np.arange(len(rows)), k)},
        cost="O(n²·d) a pass",
        exponents={"n": 2, "d": 1},
        small=Size(n=250, d=8),
        large=Size(n=1200, d=8),
        techniques=("simd", "threads"),
        iterations=lambda fit: fit.iterations,
        clusters=lambda arguments, fit: (fit.labels, np.take(arguments["points"], fit.medoids, axis=0)),
        main=True,
        aliases={"pam": {}, "fasterpam": {}},
        rulebook=KMEDOIDS,
    ),
    Pair(
        "affinity_propagation",
        arguments=similarities,
        cost="O(n²) an iteration",
        exponents={"n": 2},
        small=Size(n=100, d=4),
        large=Size(n=1200, d=4),
        techniques=("simd", "threads"),
        iterations=lambda fit: fit.iterations,
        clusters=lambda arguments, fit: (fit.labels, None),
        main=True,
    ),
]
