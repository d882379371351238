"""The silhouette, of one labelling and of several."""

from twinclust.study.arguments import banded_labels
from twinclust.study.pair import Pair, Size
from twinclust.study.rules.silhouette import SILHOUETTE

PAIRS = [
    Pair(
        "silhouette_samples",
        arguments=lambda rows, k: {"points": rows, "labels": banded_labels(rows, max(k, 2))},
        cost="O(n²·d)",
        exponents={"n": 2, "d": 1},
        small=Size(n=500, d=16),
        large=Size(n=4000, d=16),
        techniques=("simd", "threads"),
        main=True,
        rulebook=SILHOUETTE,
    ),
    Pair(
        "silhouettes",
        arguments=lambda rows, k: {
            "points": rows,
            "labellings": [banded_labels(rows, max(k + more, 2)) for more in range(3)],
        },
        cost="O(n²·d) a labelling",
        exponents={"n": 2, "d": 1},
        small=Size(n=300, d=16),
        large=Size(n=2500, d=16),
        techniques=("simd", "threads"),
    ),
]
