"""The search for nearest neighbours."""

from twinclust.study.arguments import radius, spaced_rows
from twinclust.study.pair import Pair, Size
from twinclust.study.rules.density import NEAREST_NEIGHBORS

PAIRS = [
    Pair(
        "nearest_neighbors",
        arguments=lambda rows, k: {"points": rows, "k": k, "queries": spaced_rows(rows, len(rows) // 2 + 1)},
        cost="O(n²·d)",
        exponents={"n": 2, "d": 1},
        small=Size(n=600, d=8, k=5),
        large=Size(n=10_000, d=8, k=5),
        techniques=("simd", "screen", "pruning", "threads"),
        exact_on_whole_numbers=True,
        main=True,
        aliases={"knn": {}, "nearest_neighbours": {}, "neighbors": {}},
        rulebook=NEAREST_NEIGHBORS,
    ),
    Pair(
        "k_distances",
        arguments=lambda rows, k: {"points": rows, "k": max(1, min(k, len(rows) - 1))},
        cost="O(n²·d)",
        exponents={"n": 2, "d": 1},
        small=Size(n=500, d=4, k=4),
        large=Size(n=8000, d=4, k=4),
        techniques=("simd", "screen", "pruning", "threads"),
        exact_on_whole_numbers=True,
    ),
    Pair(
        "radius_neighbors",
        arguments=lambda rows, k: {"points": rows, "radius": radius(rows)},
        cost="O(n²·d)",
        exponents={"n": 2, "d": 1},
        small=Size(n=500, d=4),
        large=Size(n=8000, d=4),
        techniques=("simd", "screen", "pruning", "threads"),
        exact_on_whole_numbers=True,
    ),
]
