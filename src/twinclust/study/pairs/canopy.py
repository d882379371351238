"""Canopies, and k-means restricted by them."""

import numpy as np

from twinclust.study.arguments import spaced_rows
from twinclust.study.pair import Arguments, Pair, Size
from twinclust.study.rules.starts import CANOPY_CENTRES, CANOPY_MEMBERS

PROBES = 200  # rows enough to judge a radius by


def covering_radius(rows: np.ndarray, k: int) -> float:
    """A radius within which k of the rows reach nearly all the others."""
    probes, centres = rows[:: len(rows) // PROBES + 1], spaced_rows(rows, k)
    nearest = [np.linalg.norm(centres - probe, axis=1).min() for probe in probes]
    return float(np.quantile(nearest, 0.95))


def covered(rows: np.ndarray, k: int) -> Arguments:
    return {"points": rows, "canopies": spaced_rows(rows, k), "loose": covering_radius(rows, k)}


def with_centres(rows: np.ndarray, k: int) -> Arguments:
    return covered(rows, k) | {"centres": spaced_rows(rows[::-1], k)}


COST, EXPONENTS = "O(n·d·k), with about k canopies", {"n": 1, "d": 1, "k": 1}

PAIRS = [
    Pair(
        "canopy_centres",
        arguments=lambda rows, k: {"points": rows, "tight": covering_radius(rows, k)},
        cost=COST,
        exponents=EXPONENTS,
        small=Size(n=10_000, d=16, k=32),
        large=Size(n=400_000, d=32, k=128),
        techniques=("simd", "screen", "threads"),
        main=True,
        rulebook=CANOPY_CENTRES,
    ),
    Pair(
        "canopy_members",
        arguments=covered,
        cost=COST,
        exponents=EXPONENTS,
        small=Size(n=4000, d=16, k=32),
        large=Size(n=100_000, d=32, k=128),
        techniques=("simd", "threads"),
        rulebook=CANOPY_MEMBERS,
    ),
    Pair(
        "nearest_in_canopies",
        arguments=with_centres,
        cost=COST,
        exponents=EXPONENTS,
        small=Size(n=2500, d=16, k=32),
        large=Size(n=40_000, d=32, k=128),
        techniques=("simd", "screen", "threads"),
        clusters=lambda arguments, labels: (labels, arguments["centres"]),
    ),
    Pair(
        "canopy_lloyd",
        arguments=lambda rows, k: with_centres(rows, k) | {"max_iter": 30},
        cost="O(n·d·k) an iteration, at most",
        exponents=EXPONENTS,
        small=Size(n=800, d=16, k=16),
        large=Size(n=10_000, d=32, k=32),
        techniques=("simd", "screen", "pruning", "threads"),
        iterations=lambda fit: fit.iterations,
        clusters=lambda arguments, fit: (fit.labels, fit.centres),
    ),
]
