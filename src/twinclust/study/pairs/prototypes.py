"""k-modes and k-prototypes, and the steps around them."""

import numpy as np

from twinclust.study.arguments import categories, spaced_rows
from twinclust.study.pair import Arguments, Pair, Size
from twinclust.study.rulebook import Rulebook
from twinclust.study.rules.centres import KMODES, KPROTOTYPES


def codes_and_centres(rows: np.ndarray, k: int) -> Arguments:
    codes = categories(rows)
    return {"codes": codes, "centres": spaced_rows(codes, k), "max_iter": 30}


def points_and_centres(rows: np.ndarray, k: int) -> Arguments:
    """The first half of the columns stay numbers, and the rest become categories."""
    half = rows.shape[1] // 2
    points = rows[:, :half], categories(rows[:, half:])
    return {"points": points, "centres": tuple(spaced_rows(part, k) for part in points)}


PAIRS = [
    Pair(
        "kprototypes",
        arguments=lambda rows, k: {**points_and_centres(rows, k), "max_iter": 30},
        cost="O(n·d·k) an iteration",
        exponents={"n": 1, "d": 1, "k": 1},
        small=Size(n=600, d=16, k=16),
        large=Size(n=12_000, d=32, k=32),
        techniques=("simd", "threads"),
        iterations=lambda fit: fit.iterations,
        clusters=lambda arguments, fit: (fit.labels, None),
        main=True,
        rulebook=KPROTOTYPES,
    ),
    Pair(
        "kmodes",
        arguments=codes_and_centres,
        cost="O(n·d·k) an iteration",
        exponents={"n": 1, "d": 1, "k": 1},
        small=Size(n=1200, d=16, k=16),
        large=Size(n=50_000, d=32, k=32),
        techniques=("simd", "threads"),
        iterations=lambda fit: fit.iterations,
        clusters=lambda arguments, fit: (fit.labels, None),
        main=True,
        rulebook=KMODES,
    ),
    Pair(
        "nearest_prototypes",
        arguments=points_and_centres,
        cost="O(n·d·k)",
        exponents={"n": 1, "d": 1, "k": 1},
        small=Size(n=3000, d=16, k=32),
        large=Size(n=60_000, d=32, k=128),
        techniques=("simd", "threads"),
        clusters=lambda arguments, labels: (labels, None),
    ),
    Pair(
        "prototype_distances",
        arguments=points_and_centres,
        cost="O(n·d·k)",
        exponents={"n": 1, "d": 1, "k": 1},
        small=Size(n=3000, d=16, k=32),
        large=Size(n=50_000, d=128, k=32),
        techniques=("simd", "threads"),
    ),
    Pair(
        "densities",
        arguments=lambda rows, k: {"points": (None, categories(rows))},
        cost="O(n·d)",
        exponents={"n": 1, "d": 1},
        small=Size(n=6000, d=16),
        large=Size(n=300_000, d=32),
        techniques=("threads",),
    ),
    Pair(
        "encode",
        arguments=lambda rows, k: {"values": categories(rows[:, :1], 26)[:, 0].astype("U2")},
        cost="O(n)",
        exponents={"n": 1},
        small=Size(n=500_000, d=1),
        large=Size(n=2_000_000, d=1),
        techniques=("simd",),
        rulebook=Rulebook(options={"known": [["9", "3"]]}),
    ),
]
