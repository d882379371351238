"""The starts that go by distance alone."""

from collections.abc import Callable
from random import Random

import numpy as np

from twinclust.study.pair import Arguments, Pair, Size
from twinclust.study.rulebook import Rulebook
from twinclust.study.rules.starts import FARTHEST_FIRST


def start(name: str, arguments: Callable[[np.ndarray, int], Arguments], rulebook: Rulebook) -> Pair:
    return Pair(
        name,
        arguments=arguments,
        cost="O(n·d·k)",
        exponents={"n": 1, "d": 1, "k": 1},
        small=Size(n=5000, d=16, k=32),
        large=Size(n=100_000, d=32, k=128),
        techniques=("simd", "threads"),
        rulebook=rulebook,
    )


PAIRS = [
    start("farthest_first", lambda rows, k: {"points": rows, "k": k}, FARTHEST_FIRST),
    start("far_random", lambda rows, k: {"points": rows, "k": k, "rng": Random(0)}, Rulebook()),
]
