"""k-means of one column, with size limits, and by mini-batches."""

from random import Random

from twinclust.study.arguments import nearest_labels
from twinclust.study.pair import Pair, Size
from twinclust.study.pairs.kmeans import points_and_centres
from twinclust.study.rulebook import Rulebook

PAIRS = [
    Pair(
        "natural_breaks",
        arguments=lambda rows, k: {"points": rows[:, :1], "k": k},
        cost="O(k·n·log n)",
        exponents={"n": 1, "k": 1},
        small=Size(n=500, d=1, k=5),
        large=Size(n=50_000, d=1, k=8),
        techniques=("simd",),
        clusters=lambda arguments, fit: (fit.labels, None),
        main=True,
        aliases={"jenks": {}},
    ),
    Pair(
        "constrained_kmeans",
        arguments=lambda rows, k: {**points_and_centres(rows, k), "size_min": len(rows) // k, "max_iter": 10},
        cost="O(n·d·k) an iteration, and O(k² + n) for each row pushed",
        exponents={"n": 1, "d": 1, "k": 1},
        small=Size(n=400, d=8, k=6),
        large=Size(n=10_000, d=16, k=16),
        techniques=("simd", "threads"),
        iterations=lambda fit: fit.iterations,
        clusters=lambda arguments, fit: (fit.labels, fit.centres),
        main=True,
        rulebook=Rulebook(options={"size_max": [2, 3, 5, 7]}),
    ),
    Pair(
        "mini_batch_kmeans",
        arguments=lambda rows, k: {
            **points_and_centres(rows, k),
            "rng": Random(0),
            "batch_size": max(len(rows) // 8, 1),
            "max_iter": 3,
        },
        cost="O(b·d·k) a batch of b rows; here b is n / 8",
        exponents={"n": 1, "d": 1, "k": 1},
        small=Size(n=4000, d=8, k=8),
        large=Size(n=100_000, d=32, k=32),
        techniques=("simd", "screen", "threads"),
        iterations=lambda fit: fit.steps,
        clusters=lambda arguments, fit: (nearest_labels(arguments["points"], fit.centres), fit.centres),
        main=True,
        rulebook=Rulebook(options={"counts": [lambda given, rng: [5.0] * len(given["centres"])]}),
    ),
    Pair(
        "mini_batch_step",
        arguments=lambda rows, k: {**points_and_centres(rows, k), "counts": list(range(k))},
        cost="O(n·d·k)",
        exponents={"n": 1, "d": 1, "k": 1},
        small=Size(n=5000, d=16, k=32),
        large=Size(n=100_000, d=32, k=128),
        techniques=("simd", "screen", "threads"),
    ),
]
