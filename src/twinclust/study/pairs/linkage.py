"""Hierarchies: built from below, built from above, and cut."""

import numpy as np

from twinclust.study.pair import Arguments, Pair, Size
from twinclust.study.rulebook import Rulebook
from twinclust.study.rules.hierarchies import CUT_TREE, DIANA, LINKAGE, METHODS

BY_METHOD = {name: {"method": method} for method in METHODS for name in (method, f"{method}_linkage")}


def paired_off(rows: np.ndarray, k: int) -> Arguments:
    """A balanced tree over the rows, in which merge i joins clusters 2i and 2i + 1."""
    steps = np.arange(len(rows) - 1.0)
    sizes = [1] * len(rows)
    for step in range(len(steps)):
        sizes.append(sizes[2 * step] + sizes[2 * step + 1])
    return {"Z": np.column_stack([2 * steps, 2 * steps + 1, steps, sizes[len(rows) :]]), "n_clusters": k}


def along_a_grid(rows: np.ndarray, k: int) -> Arguments:
    """The rows as a square picture's pixels: each is a neighbour of the next, and of the one below."""
    n = len(rows)
    edges = [(row, row + step) for step in (1, int(n**0.5)) for row in range(n - step)]
    return {"points": rows, "edges": np.array(edges, int).reshape(-1, 2), "metric": "euclidean"}


PAIRS = [
    Pair(
        "linkage",
        arguments=lambda rows, k: {"points": rows, "method": "ward", "metric": "euclidean"},
        cost="O(n³ + n²·d)",
        exponents={"n": 3},
        small=Size(n=260, d=8),
        large=Size(n=600, d=8),
        techniques=("simd", "screen", "pruning", "threads"),
        main=True,
        aliases={"agglomerative": {}, "hierarchical": {}, **BY_METHOD},
        rulebook=LINKAGE,
    ),
    Pair(
        "connected_linkage",
        arguments=along_a_grid,
        cost="O(n²) on a sparse graph",
        exponents={"n": 2},
        small=Size(n=700, d=8),
        large=Size(n=100_000, d=8),
        techniques=(),
        rulebook=Rulebook(options={"method": METHODS}),
    ),
    Pair(
        "diana",
        arguments=lambda rows, k: {"points": rows, "metric": "euclidean"},
        cost="O(n³ + n²·d)",
        exponents={"n": 3},
        small=Size(n=280, d=8),
        large=Size(n=550, d=8),
        techniques=("simd",),
        main=True,
        aliases={"divisive": {}},
        rulebook=DIANA,
    ),
    Pair(
        "cut_tree",
        arguments=paired_off,
        cost="O(n)",
        exponents={"n": 1},
        small=Size(n=80_000, d=1),
        large=Size(n=500_000, d=1),
        techniques=(),
        clusters=lambda arguments, labels: (np.ravel(labels), None),
        rulebook=CUT_TREE,
    ),
]
