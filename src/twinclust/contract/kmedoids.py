"""What k-medoids returns, and the rules that it adds."""

from typing import Any, NamedTuple

from twinclust.contract import inputs
from twinclust.contract.results import compared_by_value

# An infinite distance counts as this while swaps are weighed, so that reaching more rows comes first.
OUT_OF_REACH = 1e230


@compared_by_value
class Medoids(NamedTuple):
    """The medoids' row numbers, each row's nearest medoid, the total distance and the passes made."""

    medoids: Any
    labels: Any
    inertia: float
    iterations: int


def as_medoids(medoids: Any, count: int) -> list[int]:
    """Return the numbers of some different rows, out of `count`."""
    numbers = inputs.as_list(medoids, "medoids")
    for number in numbers:
        inputs.check_count("a medoid's row number", number, least=0)
        if number >= count:
            raise ValueError(f"row {number} cannot be a medoid: there are only {count} rows")
    if not numbers or len(set(numbers)) < len(numbers):
        raise ValueError("the medoids must be one or more different rows")
    return [int(number) for number in numbers]
