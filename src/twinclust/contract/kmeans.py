"""The rules that k-means and its seeding add."""

from math import log
from typing import Any, Protocol

from twinclust.contract import metrics
from twinclust.contract.inputs import Chance, check_count, check_not_negative

METRICS = tuple(name for name, metric in metrics.METRICS.items() if metric.has_mean)
# Under these, rows and centres have length 1, and a distance is half the squared Euclidean one.
SPHERICAL = tuple(name for name in METRICS if metrics.METRICS[name].unit_rows)

# A potential below this has lost its digits to underflow, and counts as zero.
SMALLEST_POTENTIAL = 1e-300


class SeedingCosts(Protocol):
    """What `greedy_seeding` asks of the rows, wherever they are kept and however their costs are measured."""

    def draw(self, rng: Chance, count: int) -> list[int]: ...
    def best_of(self, candidates: list[int]) -> int: ...
    def add_centre(self, centre: int) -> None: ...


def check_stopping(max_iter: Any, tol: Any) -> None:
    check_count("max_iter", max_iter, least=0)
    check_not_negative("tol", tol)


def as_trials(trials: Any, k: int) -> int:
    """The number of candidates that k-means++ draws for each centre: 2 + ⌊ln k⌋ unless given."""
    if trials is None:
        return 2 + int(log(k))
    check_count("trials", trials)
    return int(trials)
