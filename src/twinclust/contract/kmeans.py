"""The rules that k-means and its seeding add."""

from math import log
from typing import Any

from twinclust.contract import metrics
from twinclust.contract.inputs import check_count, check_not_negative

METRICS = tuple(name for name, metric in metrics.METRICS.items() if metric.has_mean)

# A potential below this has lost its digits to underflow, and counts as zero.
SMALLEST_POTENTIAL = 1e-300


def check_stopping(max_iter: Any, tol: Any) -> None:
    check_count("max_iter", max_iter, least=0)
    check_not_negative("tol", tol)


def as_trials(trials: Any, k: int) -> int:
    """The number of candidates that k-means++ draws for each centre: 2 + ⌊ln k⌋ unless given."""
    if trials is None:
        return 2 + int(log(k))
    check_count("trials", trials)
    return int(trials)
