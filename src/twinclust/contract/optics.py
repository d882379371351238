"""The result of OPTICS, and its rules."""

from math import inf
from typing import Any, NamedTuple

from twinclust.contract import inputs
from twinclust.contract.results import compared_by_value

NO_PREDECESSOR = -1


@compared_by_value
class Reachability(NamedTuple):
    """The order of the walk and, for each row: its reachability, its core distance, and who reached it."""

    ordering: Any
    reachability: Any
    core_distances: Any
    predecessors: Any


def as_max_eps(max_eps: Any, min_samples: Any, rows: int) -> float:
    inputs.check_count("min_samples", min_samples, least=2)
    if min_samples > rows:
        raise ValueError(f"n_samples={rows} is too few rows for min_samples={min_samples}")
    if not isinstance(max_eps, float) or max_eps != inf:
        inputs.check_not_negative("max_eps, unless infinite,", max_eps)
    return float(max_eps)
