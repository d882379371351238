"""DBSCAN, and its way of placing new rows."""

import numpy as np

from twinclust.study.arguments import banded_labels, radius, spaced_rows
from twinclust.study.pair import Arguments, Pair, Size
from twinclust.study.rules.density import DBSCAN


def cores_and_queries(rows: np.ndarray, k: int) -> Arguments:
    cores = spaced_rows(rows, len(rows) // 2 + 1)
    return {"cores": cores, "labels": banded_labels(cores, k), "queries": rows, "eps": radius(rows)}


PAIRS = [
    Pair(
        "dbscan",
        arguments=lambda rows, k: {"points": rows, "eps": radius(rows), "min_samples": 5},
        cost="O(n²·d)",
        exponents={"n": 2, "d": 1},
        small=Size(n=450, d=4),
        large=Size(n=7000, d=4),
        techniques=("simd", "screen", "pruning", "threads"),
        exact_on_whole_numbers=True,
        clusters=lambda arguments, found: (found.labels, None),
        main=True,
        rulebook=DBSCAN,
    ),
    Pair(
        "dbscan_predict",
        arguments=cores_and_queries,
        cost="O(n²·d)",
        exponents={"n": 2, "d": 1},
        small=Size(n=700, d=4),
        large=Size(n=12_000, d=4),
        techniques=("simd", "screen", "pruning", "threads"),
        exact_on_whole_numbers=True,
        clusters=lambda arguments, labels: (labels, None),
    ),
]
