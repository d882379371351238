"""The result of mean shift, and its rules."""

from typing import Any, NamedTuple

from twinclust.contract import inputs
from twinclust.contract.results import compared_by_value

TOLERANCE = 1e-3  # a window has arrived once it moves by no more than this much of the bandwidth


@compared_by_value
class Modes(NamedTuple):
    """The peaks of the density, highest first; the rows in the window of each; and the longest climb."""

    centres: Any
    sizes: Any
    iterations: int


def as_bandwidth(bandwidth: Any, max_iter: Any) -> float:
    inputs.check_not_negative("bandwidth", bandwidth)
    inputs.check_count("max_iter", max_iter, least=0)
    return float(bandwidth)


def no_modes(bandwidth: float) -> ValueError:
    return ValueError(
        f"no row is within bandwidth={bandwidth:g} of any seed: widen it, or choose other seeds"
    )
