"""The rules and the result of k-means with limits on the clusters' sizes."""

from typing import Any, NamedTuple

from twinclust.contract.inputs import check_cluster_count, check_count
from twinclust.contract.memory import memory_size
from twinclust.contract.results import compared_by_value

PAIR_BYTES = 8  # for the cost of one row in one cluster


@compared_by_value
class PricedPartition(NamedTuple):
    """A `Partition` in which each row's cluster is one of least squared distance − price."""

    centres: Any
    labels: Any
    inertia: float
    iterations: int
    prices: Any


def as_limits(size_min: Any, size_max: Any, n: int, k: int) -> tuple[int, int]:
    """The fewest and the most rows that a cluster may have. None is ever empty."""
    check_cluster_count(k, n)
    low, high = 1 if size_min is None else size_min, n if size_max is None else size_max
    check_count("size_min", low, least=0)
    check_count("size_max", high)
    if int(low) * k > n:
        raise ValueError(f"{k} clusters of size_min={low} need {int(low) * k:,} rows, but there are {n:,}")
    if int(high) * k < n:
        raise ValueError(f"{k} clusters of size_max={high} hold {int(high) * k:,} rows, but there are {n:,}")
    if PAIR_BYTES * n * k > memory_size():
        raise MemoryError(f"the costs of {n:,} rows in {k:,} clusters do not fit in memory")
    return max(int(low), 1), min(int(high), n)
