"""The three small loops that choosing k adds."""

from collections.abc import Callable

import numpy as np

from twinclust.study.pair import Arguments, Pair, Size


def shares_and_draws(rows: np.ndarray, k: int) -> Arguments:
    sizes = abs(rows) + 1
    draws = np.random.default_rng(0).random((len(rows), 1))
    return {"shares": sizes / sizes.sum(axis=1, keepdims=True), "draws": draws}


def points_and_line(rows: np.ndarray, k: int) -> Arguments:
    return {"points": rows, "origin": rows[0], "direction": np.full(rows.shape[1], 0.5), "bins": 20}


def one_pass(name: str, arguments: Callable[[np.ndarray, int], Arguments]) -> Pair:
    return Pair(
        name,
        arguments=arguments,
        cost="O(n·d)",
        exponents={"n": 1, "d": 1},
        small=Size(n=20_000, d=16),
        large=Size(n=500_000, d=32),
        techniques=(),
    )


PAIRS = [
    one_pass("count_along", points_and_line),
    one_pass("draw_labels", shares_and_draws),
    one_pass("pooled_log_likelihood", lambda rows, k: {"logs": rows}),
]
