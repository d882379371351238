"""What affinity propagation returns, and the rules that it adds."""

from typing import Any, NamedTuple

from twinclust.contract import inputs, metrics
from twinclust.contract.results import compared_by_value

SIMILARITIES = "the matrix of similarities"
# Evidence that differs by no more than this share of its scale differs only by rounding.
TIED = 1e-12


@compared_by_value
class Exemplars(NamedTuple):
    """The exemplars' row numbers, rising, and each row's cluster. Then how the messages ended.

    `evidence` is a(k, k) + r(k, k) for each row: above 0, the messages took it for an exemplar.
    """

    exemplars: Any
    labels: Any
    evidence: Any
    iterations: int
    converged: bool


def check_options(damping: Any, max_iter: Any, convergence_iter: Any) -> None:
    inputs.check_not_negative("damping", damping)
    if not 0.5 <= damping < 1:
        raise ValueError(f"damping must be at least 0.5 and less than 1, not {damping!r}")
    inputs.check_count("max_iter", max_iter)
    inputs.check_count("convergence_iter", convergence_iter)


def check_matrix(rows: int, columns: int, bytes_each: int, matrices: int = 3) -> None:
    """The similarities, and the two kinds of message, each fill a square."""
    if rows != columns:
        raise ValueError(f"{SIMILARITIES} must be square, not {rows} by {columns}")
    advice = "fit on a sample and predict the other rows, or use KMedoids"
    metrics.check_fits(f"the messages among {rows:,} rows", matrices * rows * rows, bytes_each, advice)
