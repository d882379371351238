"""What the neighbour graph of spectral clustering is made of."""

from typing import Any, NamedTuple

from twinclust.contract.results import compared_by_value

# No link weighs less than exp(−20), so rounding cannot cut an outlier off and make it a cluster.
LARGEST_EXPONENT = 20.0


@compared_by_value
class NeighbourGraph(NamedTuple):
    """For each row, the weights of its links and the rows that they lead to, nearest first."""

    weights: Any
    indices: Any
