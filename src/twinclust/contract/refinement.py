"""What the twins report to refinement: a few numbers a cluster, however many rows there are."""

from math import inf
from typing import Any, NamedTuple

from twinclust.contract.inputs import as_list, as_number
from twinclust.contract.results import compared_by_value

# Row r's random number is (seed + r × STRIDE) mod MODULUS: a Weyl sequence, which any thread or chunk can
# enter at any row. A stride of MODULUS / φ spreads the numbers evenly.
MODULUS = 2**32
STRIDE = 2654435769


@compared_by_value
class Survey(NamedTuple):
    """For each cluster: Σ weight × squared distance, a row drawn by those terms, and that row's priority."""

    errors: Any
    drawn: Any
    priorities: Any


@compared_by_value
class Mergers(NamedTuple):
    """For each centre: the nearest other centre, and what joining their clusters adds to the error."""

    partners: Any
    costs: Any


def as_sizes(sizes: Any, count: int) -> list[float]:
    """Clusters' weights. They are sums, so they may pass the limits on a row's weight."""
    sizes = [as_number(size) for size in as_list(sizes, "sizes")]
    if len(sizes) != count or not all(size is not None and 0 <= size < inf for size in sizes):
        raise ValueError(f"sizes must be {count} finite numbers, none negative")
    return sizes
