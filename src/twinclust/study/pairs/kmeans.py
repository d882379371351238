"""k-means, its seeding, and its ways of placing new rows."""

from random import Random

import numpy as np

from twinclust.study.arguments import spaced_rows
from twinclust.study.pair import Arguments, Pair, Size
from twinclust.study.rules.centres import LLOYD, NEAREST_CENTRES
from twinclust.study.rules.starts import KMEANS_PLUSPLUS


def points_and_centres(rows: np.ndarray, k: int) -> Arguments:
    return {"points": rows, "centres": spaced_rows(rows, k)}


PAIRS = [
    Pair(
        "lloyd",
        arguments=lambda rows, k: {**points_and_centres(rows, k), "max_iter": 30},
        cost="O(n·d·k) an iteration",
        exponents={"n": 1, "d": 1, "k": 1},
        small=Size(n=1500, d=8, k=8),
        large=Size(n=30_000, d=16, k=32),
        techniques=("simd", "screen", "pruning", "threads"),
        iterations=lambda fit: fit.iterations,
        clusters=lambda arguments, fit: (fit.labels, fit.centres),
        exact_on_whole_numbers=True,
        main=True,
        aliases={"spherical_kmeans": {"metric": "cosine"}},
        rulebook=LLOYD,
    ),
    Pair(
        "kmeans_plusplus",
        arguments=lambda rows, k: {"points": rows, "k": k, "rng": Random(0)},
        cost="O(n·d·k·log k)",
        exponents={"n": 1, "d": 1, "k": 1},
        small=Size(n=2500, d=16, k=16),
        large=Size(n=60_000, d=32, k=32),
        techniques=("simd", "screen", "threads"),
        main=True,
        aliases={"seeding": {}, "kmeanspp": {}},
        rulebook=KMEANS_PLUSPLUS,
    ),
    Pair(
        "nearest_centres",
        arguments=points_and_centres,
        cost="O(n·d·k)",
        exponents={"n": 1, "d": 1, "k": 1},
        small=Size(n=5000, d=16, k=32),
        large=Size(n=100_000, d=32, k=128),
        techniques=("simd", "screen", "threads"),
        clusters=lambda arguments, labels: (labels, arguments["centres"]),
        exact_on_whole_numbers=True,
        rulebook=NEAREST_CENTRES,
    ),
    Pair(
        "inertia",
        arguments=points_and_centres,
        cost="O(n·d·k)",
        exponents={"n": 1, "d": 1, "k": 1},
        small=Size(n=5000, d=16, k=32),
        large=Size(n=100_000, d=32, k=128),
        techniques=("simd", "screen", "threads"),
    ),
    Pair(
        "centre_distances",
        arguments=points_and_centres,
        cost="O(n·d·k)",
        exponents={"n": 1, "d": 1, "k": 1},
        small=Size(n=5000, d=16, k=32),
        large=Size(n=50_000, d=128, k=32),
        techniques=("simd", "threads"),
    ),
    Pair(
        "mergers",
        arguments=lambda rows, k: {"centres": rows, "sizes": [1.0 + row % k for row in range(len(rows))]},
        cost="O(n²·d) for n centres",
        exponents={"n": 2, "d": 1},
        small=Size(n=500, d=16),
        large=Size(n=5000, d=32),
        techniques=("simd", "threads"),
    ),
    Pair(
        "join_cheapest",
        arguments=lambda rows, k: {"centres": rows, "sizes": [1.0] * len(rows), "k": (len(rows) + 1) // 2},
        cost="O(n²·d) a round, for n centres",
        exponents={"n": 2, "d": 1},
        small=Size(n=300, d=16),
        large=Size(n=4000, d=32),
        techniques=("simd", "threads"),
    ),
]
