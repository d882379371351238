"""The loops over rows of a Gibbs sampler for a mixture, and of the criterion that it serves."""

from math import exp, fsum, log
from typing import Any

from twinclust.contract.inputs import Row
from twinclust.contract.selection import check_draws
from twinclust.reference.distance import prepare


def draw_labels(shares: Any, draws: Any) -> list[int]:
    """Draw each row's component: the first whose cumulative probability exceeds its draw, or the last.

    >>> draw_labels([[0.25, 0.75], [0.25, 0.75]], draws=[[0.2], [0.25]])
    [0, 1]
    """
    shares, draws = prepare(shares, name="shares"), prepare(draws, name="draws")
    check_draws(len(draws), len(draws[0]), len(shares))
    return [drawn(row, draw) for row, (draw,) in zip(shares, draws, strict=True)]


def drawn(shares: Row, draw: float) -> int:
    running = 0.0
    for component, probability in enumerate(shares):
        running += probability
        if running > draw:
            return component
    return len(shares) - 1


def pooled_log_likelihood(logs: Any) -> float:
    """Σ over rows of the log of the row's mean density. A row holds its log density under each model.

    >>> round(exp(pooled_log_likelihood([[log(1), log(3)], [log(4), log(6)]])), 12)
    10.0
    """
    return fsum(map(log_mean_exp, prepare(logs, name="logs")))


def log_mean_exp(logs: Row) -> float:
    top, total = max(logs), 0.0
    for value in logs:
        total += exp(value - top)
    return top + log(total / len(logs))
