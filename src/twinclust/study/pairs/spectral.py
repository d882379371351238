"""The graph of spectral clustering."""

from twinclust.study.pair import Pair, Size

PAIRS = [
    Pair(
        "neighbour_graph",
        arguments=lambda rows, k: {"points": rows, "k": min(10, len(rows) - 1)},
        cost="O(n²·d)",
        exponents={"n": 2, "d": 1},
        small=Size(n=600, d=4),
        large=Size(n=8000, d=4),
        techniques=("simd", "screen", "pruning", "threads"),
        main=True,
    ),
]
