"""The distances between all pairs of rows."""

from twinclust.study.pair import Pair, Size

PAIRS = [
    Pair(
        "pairwise_distances",
        arguments=lambda rows, k: {"points": rows},
        cost="O(n²·d)",
        exponents={"n": 2, "d": 1},
        small=Size(n=400, d=16),
        large=Size(n=2000, d=128),
        techniques=("simd", "threads"),
        aliases={"distances": {}},
    ),
]
