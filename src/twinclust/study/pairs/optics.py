"""OPTICS, and the score for density clusters."""

from typing import Any

import numpy as np

from twinclust.contract.optics import Reachability
from twinclust.models.reachability import labels_at
from twinclust.study.arguments import banded_labels, radius
from twinclust.study.pair import Arguments, Pair, Size
from twinclust.study.rulebook import Rulebook


def valleys(arguments: Arguments, found: Any) -> tuple[Any, None]:
    return labels_at(Reachability(*map(np.asarray, found)), radius(np.asarray(arguments["points"]))), None


def narrow(arguments: Arguments, generator: np.random.Generator) -> float:
    return radius(arguments["points"])


PAIRS = [
    Pair(
        "optics",
        arguments=lambda rows, k: {"points": rows, "min_samples": min(5, max(2, len(rows)))},
        cost="O(n²·d)",
        exponents={"n": 2, "d": 1},
        small=Size(n=500, d=4),
        large=Size(n=7000, d=4),
        techniques=("simd", "pruning", "threads"),
        clusters=valleys,
        main=True,
        rulebook=Rulebook(options={"max_eps": [narrow], "min_samples": [2, 3]}),
    ),
    Pair(
        "density_validities",
        arguments=lambda rows, k: {
            "points": rows,
            "labels": banded_labels(rows, k),
            "dimension": rows.shape[1],
        },
        cost="O(n²·d)",
        exponents={"n": 2, "d": 1},
        small=Size(n=700, d=4),
        large=Size(n=12_000, d=4),
        techniques=("simd", "threads"),
        aliases={"dbcv": {}},
    ),
]
