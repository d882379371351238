"""The scores that need only the clusters' centroids."""

import numpy as np

from twinclust.study.arguments import banded_labels
from twinclust.study.pair import Arguments, Pair, Size


def labelled(rows: np.ndarray, k: int) -> Arguments:
    return {"points": rows, "labels": banded_labels(rows, max(min(k, len(rows) - 1), 2))}


PAIRS = [
    Pair(
        name,
        arguments=labelled,
        cost=cost,
        exponents={"n": 1, "d": 1},
        small=Size(n=8_000, d=16),
        large=Size(n=1_000_000, d=16),
        techniques=(),
    )
    for name, cost in [("calinski_harabasz", "O(n·d)"), ("davies_bouldin", "O(n·d + k²·d)")]
]
