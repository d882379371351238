"""The rules and the results of mini-batch k-means."""

from math import inf
from typing import Any, NamedTuple

from twinclust.contract import inputs
from twinclust.contract.kmeans import check_stopping
from twinclust.contract.results import compared_by_value


@compared_by_value
class Step(NamedTuple):
    """The centres after a batch, the weight that each has been given, and the batch's inertia before."""

    centres: Any
    counts: Any
    inertia: float


@compared_by_value
class RunningMeans(NamedTuple):
    """The centres, the weight that each has been given, and the number of batches."""

    centres: Any
    counts: Any
    steps: int


def as_counts(counts: Any, k: int) -> list[float]:
    """One count for each centre; None means that none has been given a row."""
    values = [0.0] * k if counts is None else inputs.as_list(counts, "counts")
    if len(values) != k:
        raise ValueError(f"there are {len(values)} counts for {k} centres")
    for value in values:
        inputs.check_not_negative("a count", value)
    return list(map(float, values))


def check_batches(batch_size: Any, max_iter: Any, tol: Any, max_no_improvement: Any) -> None:
    inputs.check_count("batch_size", batch_size)
    check_stopping(max_iter, tol)
    if max_no_improvement is not None:
        inputs.check_count("max_no_improvement", max_no_improvement, least=0)


class EarlyStopping:
    """Batches differ by chance, so progress is judged by a moving average over about one pass of the rows."""

    def __init__(self, batch_size: int, n: int, patience: int | None) -> None:
        self.rate = min(2 * batch_size / (n + 1), 1.0)
        self.patience = inf if patience is None else patience
        self.average, self.least = 0.0, inf
        self.batches = self.failures = 0

    def has_stalled(self, inertia: float) -> bool:
        """Take note of a batch's inertia. True once the average has set no record for `patience` batches."""
        self.batches += 1
        self.average += (inertia - self.average) * (self.rate if self.batches > 1 else 1.0)
        self.failures = 0 if self.average < self.least else self.failures + 1
        self.least = min(self.least, self.average)
        return self.failures >= max(self.patience, 1)
