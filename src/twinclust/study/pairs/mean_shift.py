"""Mean shift."""

from typing import Any

import numpy as np

from twinclust.study.arguments import nearest_labels, radius, spaced_rows
from twinclust.study.pair import Arguments, Pair, Size


def windows(rows: np.ndarray, k: int) -> Arguments:
    bandwidth = radius(rows, len(rows) // (2 * k) + 1)
    return {"points": rows, "bandwidth": bandwidth, "seeds": spaced_rows(rows, min(len(rows), 4 * k))}


def peaks(arguments: Arguments, modes: Any) -> tuple[Any, Any]:
    return nearest_labels(arguments["points"], modes.centres), modes.centres


PAIRS = [
    Pair(
        "mean_shift",
        arguments=windows,
        cost="O(n·k·d) an iteration, from 4k seeds",
        exponents={"n": 1, "d": 1, "k": 1},
        small=Size(n=800, d=3),
        large=Size(n=60_000, d=3),
        techniques=("simd", "threads"),
        iterations=lambda modes: modes.iterations + 1,
        clusters=peaks,
        main=True,
        aliases={"meanshift": {}},
    ),
]
