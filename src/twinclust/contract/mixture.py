"""The results, limits and order of sums that both twins of the Gaussian mixture share."""

from collections.abc import Callable
from math import isfinite, log, pi
from typing import Any, NamedTuple, TypeVar

from twinclust.contract import inputs
from twinclust.contract.results import compared_by_value, plain

Part = TypeVar("Part")

COVARIANCE_TYPES = ("full", "tied", "diag", "spherical")
MATRIX_TYPES = ("full", "tied")

BLOCK = 256  # rows that are added from left to right; blocks then merge in the order of `over_blocks`
SAMPLE = 1024  # the most rows that set the floors of the variances
RUN = 8  # gaps between a column's sorted values that make a group, which the floor must not blur
NARROWEST = 1000.0  # a floor is at most reg_covar × this × the variance of any starting cluster
SMALLEST_VARIANCE = inputs.SMALLEST_SPREAD**2
LOG_TWO_PI = log(2 * pi)
NEGLIGIBLE = 37.0  # a responsibility under exp(−37) of its row's largest is 0 in a fit: 1 + that rounds to 1
# Values this close, relative to their size, are one value rounded in two ways.
LAST_BITS = 2.0**-48
FARTHEST = 1e240  # a squared Mahalanobis distance from here on is infinite, so that no sum of them overflows
MOST_CELLS = 100_000_000  # in all the covariance matrices together; a fit holds about ten copies

SINGULAR = "a covariance is not positive definite: raise reg_covar, or use fewer components"
FACTORS = "precisions_cholesky"
NO_WEIGHT = "the summary holds no weight to fit a mixture to"
TOO_FAR = "a row is over 1e120 standard deviations from every component: drop or rescale it"


@compared_by_value
class Mixture(NamedTuple):
    """k Gaussians. Each covariance is a matrix, or a list of variances where the matrix is diagonal.

    The Cholesky factor P of its precision has the same shape. It is lower triangular, with Σ⁻¹ = Pᵀ·P, and
    turns a deviation from the mean into independent standard deviations. scikit-learn keeps the transpose.
    """

    weights: Any
    means: Any
    covariances: Any
    precisions_cholesky: Any


@compared_by_value
class Summary(NamedTuple):
    """All that the M-step needs from some rows: each component's weight, mean and scatter among them."""

    log_likelihood: float
    weights: Any
    means: Any
    scatters: Any


@compared_by_value
class MixtureFit(NamedTuple):
    """A mixture, and the mean log-likelihood that the last E-step found, before the last M-step raised it."""

    mixture: Mixture
    lower_bound: float
    iterations: int
    converged: bool


def middle(start: int, stop: int) -> int:
    """Where the tree of blocks divides these rows: after the most blocks that are a power of two."""
    return start + (1 << (stop - start - 1).bit_length() - 1)


def over_blocks(
    start: int, stop: int, summarise: Callable[[int, int], Part], merge: Callable[[Part, Part], Part]
) -> Part:
    """Summarise each block of rows, and merge the summaries in pairs, then pairs of pairs, and so on."""
    if stop - start <= BLOCK:
        return summarise(start, stop)
    cut = middle(start, stop)
    return merge(over_blocks(start, cut, summarise, merge), over_blocks(cut, stop, summarise, merge))


def sample_numbers(count: int) -> list[int]:
    """At most SAMPLE row numbers, evenly spread."""
    size = min(count, SAMPLE)
    return [i * count // size for i in range(size)]


def check_model(k: int, d: int, covariance_type: Any, reg_covar: Any) -> None:
    inputs.check_choice("covariance_type", covariance_type, COVARIANCE_TYPES)
    inputs.check_not_negative("reg_covar", reg_covar)
    if covariance_type in MATRIX_TYPES and k * d * d > MOST_CELLS:
        raise ValueError(
            f"{k} covariance matrices of {d:,} columns pass the limit of {MOST_CELLS:,} cells: "
            'use covariance_type="diag", or fewer columns'
        )


def check_same_model(found: tuple[int, int, bool], expected: tuple[int, int, bool]) -> None:
    if found != expected:
        raise ValueError(f"the mixture's (components, columns, has matrices) are {found}, not {expected}")


def check_mixture(mixture: Any) -> None:
    if not isinstance(mixture, Mixture):
        raise TypeError(f"mixture must be a Mixture from em or prepare_mixture, not {type(mixture).__name__}")


def as_components(weights: Any, means: Any, shapes: Any, name: str) -> tuple[list[float], inputs.Rows, Any]:
    """Check the parts of a mixture and copy them to lists. `shapes` are its covariances or their factors."""
    means = inputs.as_rows(means, "means")
    k, d = len(means), len(means[0])
    weights, shapes = plain(weights), plain(shapes)
    if not has_shape(weights, (k,)) or min(weights) < 0 or not any(weights):
        raise ValueError(f"a mixture of {k} components needs {k} finite weights, none negative and not all 0")
    if not (has_shape(shapes, (k, d)) or has_shape(shapes, (k, d, d))):
        raise ValueError(f"the {name} must be finite numbers in the shape {(k, d)} or {(k, d, d)}")
    return as_floats(weights), means, as_floats(shapes)


def has_shape(values: Any, shape: tuple[int, ...]) -> bool:
    if not shape:
        number = inputs.as_number(values)
        return number is not None and isfinite(number)
    return (
        isinstance(values, list) and len(values) == shape[0] and all(has_shape(v, shape[1:]) for v in values)
    )


def as_floats(values: Any) -> Any:
    return [as_floats(value) for value in values] if isinstance(values, list) else float(values)
