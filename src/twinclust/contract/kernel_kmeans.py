"""The rules that kernel k-means adds, and its result."""

from math import inf
from typing import Any, NamedTuple

from twinclust.contract import inputs, metrics
from twinclust.contract.results import compared_by_value

KERNELS = ("rbf", "polynomial", "linear")
HIGHEST_DEGREE = 100
GRAM = "the kernel matrix"


@compared_by_value
class KernelPartition(NamedTuple):
    """Each row's nearest centre, the total cost and the iterations run; then the centres themselves.

    A centre has no coordinates: it is the mean of the rows that `members` gives to it, and `squares` has
    its squared length (infinity, if it has no rows). Once the fit has converged, `members` equals `labels`,
    but for −1 at each row of no weight.
    """

    labels: Any
    inertia: float
    iterations: int
    members: Any
    squares: Any


def check_kernel(kernel: Any, gamma: Any, degree: Any, coef0: Any) -> None:
    inputs.check_choice("kernel", kernel, KERNELS)
    inputs.check_not_negative("gamma", gamma)
    inputs.check_not_negative("coef0", coef0)
    inputs.check_count("degree", degree)
    if degree > HIGHEST_DEGREE:
        raise ValueError(f"degree must be at most {HIGHEST_DEGREE}, not {degree}")


def check_room(rows: int, columns: int, bytes_each: int) -> None:
    advice = "fit on a sample, and predict the other rows"
    metrics.check_fits(f"{GRAM} of {rows:,} rows", rows * columns, bytes_each, advice)


def check_gram(rows: int, columns: int) -> None:
    if rows != columns:
        raise ValueError(f"{GRAM} must be square, not {rows} by {columns}")


def check_started(clusters: int) -> None:
    if not clusters:
        raise ValueError("no row is in a cluster: each centre needs at least one that has weight")


def as_squares(squares: Any, clusters: int) -> inputs.Row:
    """Return the centres' squared lengths, one for each of at least so many clusters."""
    values = [inputs.as_number(square) for square in inputs.as_list(squares, "squares")]
    numbers = [value for value in values if value is not None and -inf < value <= inf]
    if not clusters <= len(numbers) == len(values):
        raise ValueError(f"squares must hold a number for each of {clusters} clusters")
    return numbers
