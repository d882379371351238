"""The starts that go by distance alone."""

from collections.abc import Callable
from random import Random

import numpy as np

from twinclust.study.pair import Arguments, Pair, Size


def start(name: str, arguments: Callable[[np.ndarray, int], Arguments]) -> Pair:
    return Pair(
        name,
        arguments=arguments,
        cost="O(n·d·k)",
        exponents={"n": 1, "d": 1, "k": 1},
        small=Size(n=5000, d=16, k=32),
        large=Size(n=100_000, d=32, k=128),
        techniques=("simd", "threads"),
    )


PAIRS = [
    start("farthest_first", lambda rows, k: {"points": rows, "k": k}),
    start("far_random", lambda rows, k: {"points": rows, "k": k, "rng": Random(0)}),
]
