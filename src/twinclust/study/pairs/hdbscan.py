"""HDBSCAN and its three steps, and Genie."""

import numpy as np

from twinclust.contract.hdbscan import CondensedTree, Hierarchy
from twinclust.reference import condense
from twinclust.study.pair import Pair, Size
from twinclust.study.rulebook import Rulebook
from twinclust.study.rules.density import HDBSCAN

TECHNIQUES = ("simd", "screen", "pruning", "threads")


def along_a_line(rows: np.ndarray) -> Hierarchy:
    """Single linkage on the first column, sorted, which takes no search. A component is a run of rows."""
    gaps = np.diff(np.sort(rows[:, 0])) + 0.0
    order = gaps.argsort(kind="stable")
    first, last, components = list(range(len(rows))), list(range(len(rows))), []
    for gap in order.tolist():
        start, stop = first[gap], last[gap + 1]
        first[stop], last[start] = start, stop
        components.append(start)
    return Hierarchy(gaps[order], np.array(components, np.int32), (order + 1).astype(np.int32))


def condensed_line(rows: np.ndarray) -> CondensedTree:
    return CondensedTree(*map(np.array, condense(along_a_line(rows))))


PAIRS = [
    Pair(
        "hdbscan",
        arguments=lambda rows, k: {"points": rows, "min_cluster_size": 5, "min_samples": min(5, len(rows))},
        cost="O(n²·d)",
        exponents={"n": 2, "d": 1},
        small=Size(n=400, d=4),
        large=Size(n=6000, d=4),
        techniques=TECHNIQUES,
        clusters=lambda arguments, found: (found.labels, None),
        main=True,
        rulebook=HDBSCAN,
    ),
    Pair(
        "density_hierarchy",
        arguments=lambda rows, k: {"points": rows, "min_samples": min(5, len(rows))},
        cost="O(n²·d)",
        exponents={"n": 2, "d": 1},
        small=Size(n=400, d=4),
        large=Size(n=6000, d=4),
        techniques=TECHNIQUES,
    ),
    Pair(
        "condense",
        arguments=lambda rows, k: {"hierarchy": along_a_line(rows)},
        cost="O(n)",
        exponents={"n": 1},
        small=Size(n=50_000, d=1),
        large=Size(n=200_000, d=1),
        techniques=(),
    ),
    Pair(
        "stable_clusters",
        arguments=lambda rows, k: {"tree": condensed_line(rows)},
        cost="O(n)",
        exponents={"n": 1},
        small=Size(n=50_000, d=1),
        large=Size(n=100_000, d=1),
        techniques=(),
        clusters=lambda arguments, found: (found.labels, None),
        rulebook=Rulebook(options={"method": ["leaf"], "max_cluster_size": [6, 12]}),
    ),
    Pair(
        "genie",
        arguments=lambda rows, k: {"points": rows, "gini_threshold": 0.3},
        cost="O(n²·d)",
        exponents={"n": 2, "d": 1},
        small=Size(n=550, d=4),
        large=Size(n=9000, d=4),
        techniques=TECHNIQUES,
        main=True,
    ),
]
