"""BIRCH."""

from typing import Any

from twinclust.reference import birch
from twinclust.study.arguments import nearest_labels, radius
from twinclust.study.pair import Arguments, Pair, Size
from twinclust.study.rulebook import Rulebook


def root_features(arguments: Arguments, root: Any) -> tuple[Any, Any]:
    means = [feature.mean for feature in root]
    return nearest_labels(arguments["points"], means), means


def earlier_tree(arguments: Arguments, rng: Any) -> Any:
    return birch(arguments["points"][:2] + 1)


PAIRS = [
    Pair(
        "birch",
        arguments=lambda rows, k: {"points": rows, "threshold": radius(rows), "branching_factor": max(k, 2)},
        cost="O(n·k·d) a level, for a branching factor of k",
        exponents={"n": 1, "d": 1},
        small=Size(n=5000, d=8),
        large=Size(n=500_000, d=8),
        techniques=("simd",),
        clusters=root_features,
        main=True,
        rulebook=Rulebook(options={"tree": [earlier_tree]}),
    ),
]
