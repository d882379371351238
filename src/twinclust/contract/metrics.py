"""The metrics, the rules for a matrix of distances given in place of rows, and the limit on its size."""

from collections.abc import Collection, Iterable
from math import inf, isqrt, log10, pi
from numbers import Real
from typing import Any, NamedTuple

from twinclust.contract import inputs
from twinclust.contract.memory import memory_size


class Metric(NamedTuple):
    """A distance: a `reduction` folds the columns into one number, and a `finish` makes that the distance.

    The formulas are in reference/metric_formulas.py and cext/metric/metric.h.
    Routes ask this entry what they may do.
    """

    name: str
    reduction: str
    finish: str = "as it is"
    transform: str = "none"  # what is first done to each row
    needs_spread: bool = False  # rows so close together that their squares vanish are refused
    has_box_bound: bool = False  # no row in a box is nearer than the box is, so a k-d tree can prune
    has_screen: bool = False  # the reduction is Σ (a − b)², which the float32 and int8 screens estimate
    has_byte_screen: bool = False  # the distance is Σ |a − b|, which rows rounded to bytes estimate
    has_mean: bool = False  # a cluster's mean is its best centre, as k-means needs
    allows_gaps: bool = False  # NaN is a missing value
    without_gaps: str = ""  # the metric that gives the same bits where no value is missing
    p: float = 2.0  # Minkowski's power
    ranges: tuple[float, ...] | None = None  # Gower's, one for each column; None takes those of the points

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds only the name and the parameters, so that the table is free to change."""
        return with_parameters, (self.name, self.p, self.ranges)

    @property
    def unit_rows(self) -> bool:
        """Whether only a row's direction counts."""
        return self.transform in ("unit", "centred unit")

    @property
    def is_quadratic(self) -> bool:
        """Whether the distance is a multiple of Σ (a − b)², and so adds up by way of a cluster's mean."""
        return self.reduction == "squares" and self.finish in ("as it is", "half")

    @property
    def is_precomputed(self) -> bool:
        return self.name == "precomputed"


SQUARES: Any = {"reduction": "squares", "has_box_bound": True, "has_screen": True}

METRICS = {
    metric.name: metric
    for metric in [
        Metric("euclidean", **SQUARES, finish="square root", needs_spread=True, has_mean=True),
        Metric("cosine", **SQUARES, finish="half", transform="unit", has_mean=True),
        Metric("sqeuclidean", **SQUARES, needs_spread=True),
        Metric("correlation", **SQUARES, finish="half", transform="centred unit"),
        Metric("haversine", **SQUARES, finish="arc", transform="onto the sphere"),
        Metric("manhattan", "absolutes", has_box_bound=True, has_byte_screen=True),
        Metric("chebyshev", "largest absolute", has_box_bound=True),
        Metric("minkowski", "powers", "root", has_box_bound=True),
        Metric("hamming", "mismatches"),
        Metric("jaccard", "mismatches in the union"),
        Metric("gower", "absolutes with gaps", transform="by range", allows_gaps=True),
        Metric(
            "nan_euclidean", "squares with gaps", "square root", allows_gaps=True, without_gaps="euclidean"
        ),
        Metric("precomputed", "none"),
    ]
}
# What SciPy and scikit-learn also call them.
ALIASES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan", "infinity": "chebyshev"}
ALIASES |= {"chebychev": "chebyshev", "p": "minkowski", "matching": "hamming"}

MetricLike = str | Metric

# Beyond these, Minkowski's powers or its root overflow on ordinary data.
LEAST_P, MOST_P = 0.1, 100
# Of a power of ten. Within it, a sum of powers neither overflows nor vanishes.
MOST_EXPONENT = 200
# Above any distance between allowed rows, and small enough to square and add up.
LARGEST_DISTANCE = 1e120
# Other libraries round the two halves of a matrix apart. This share of the largest distance is forgiven.
ROUNDING = 1e-5
# A float in a list takes a pointer and an object.
BYTES_IN_ARRAY, BYTES_IN_LIST = 8, 32


def find_metric(metric: Any, choices: Collection[str] = METRICS) -> Metric:
    """The entry for a name or an alias. An entry, which may carry parameters, stands for itself."""
    name = metric.name if isinstance(metric, Metric) else metric
    name = ALIASES.get(name, name) if isinstance(name, str) else name
    inputs.check_choice("metric", name, choices)
    return metric if isinstance(metric, Metric) else METRICS[name]


def with_parameters(name: str, p: float = 2.0, ranges: tuple[float, ...] | None = None) -> Metric:
    return METRICS[name]._replace(p=p, ranges=ranges)


def minkowski(p: Any) -> MetricLike:
    """Minkowski's distance with this power, by its own name if it has one."""
    if isinstance(p, bool) or not isinstance(p, Real) or not (LEAST_P <= float(p) <= MOST_P or p == inf):
        raise ValueError(f"p must be a number from {LEAST_P} to {MOST_P}, or infinity, not {p!r}")
    named = {1: "manhattan", 2: "euclidean", inf: "chebyshev"}
    return named.get(float(p)) or with_parameters("minkowski", float(p))


def with_zero_rows(metric: Metric) -> Metric:
    """A row with no direction is at distance 1 from every other, which no box, screen or mean can tell."""
    return Metric(metric.name, "squares", "half or one", metric.transform)


def check_powers(p: float, largest: float, spread: float) -> None:
    """Refuse rows whose `largest` value or whose `spread` cannot be raised to the power p."""
    if spread and p * log10(spread) < -MOST_EXPONENT:
        raise ValueError(f"rows differ by so little that powers of p={p:g} vanish: rescale the data")
    if largest and p * log10(largest) > MOST_EXPONENT:
        raise ValueError(f"{largest:g} is too large to raise to p={p:g}: rescale the data, or lower p")


def check_places(largest: list[float]) -> None:
    """Refuse all but latitudes and longitudes in radians, given the largest size in each column."""
    if len(largest) != 2:
        raise ValueError(f"haversine takes 2 columns, latitude and longitude, not {len(largest)}")
    for what, size, limit in zip(("latitude", "longitude"), largest, (pi / 2, 2 * pi), strict=True):
        if size > limit + ROUNDING:
            raise ValueError(
                f"there is a {what} of size {size:g}, but haversine takes radians, with latitude first: "
                "convert degrees with numpy.radians"
            )


def ranges_in_force(metric: Metric, found: list[float]) -> list[float]:
    """Gower's ranges: those that the entry keeps, or else those `found`. A constant column's counts as 1."""
    ranges = found if metric.ranges is None else metric.ranges
    if len(ranges) != len(found) or not all(0 <= size < inf for size in ranges):
        raise ValueError(f"Gower's distance needs a range, at least 0, for each of the {len(found)} columns")
    return [max(size, inputs.SMALLEST_SPREAD) if size else 1.0 for size in ranges]


def check_same_columns(names: tuple[str, str], columns: int, other_columns: int) -> None:
    if columns != other_columns:
        raise ValueError(f"the {names[1]} have {other_columns} columns, but the {names[0]} have {columns}")


class TooLargeError(MemoryError, ValueError):
    """The input needs a matrix that is larger than the computer's memory."""


def check_fits(
    what: str, values: int, bytes_each: int = BYTES_IN_ARRAY, advice: str = "use a sample"
) -> None:
    """Refuse, before any work, a matrix of so many `values` if memory could not hold it."""
    needed, memory = values * bytes_each, memory_size()
    if needed > memory:
        sizes = f"{needed / 1e9:,.1f} GB, and there is {memory / 1e9:,.1f} GB of memory"
        raise TooLargeError(f"{what} would take {sizes}: {advice}")


def pair_count(n: int) -> int:
    return n * (n - 1) // 2


def condensed_rows(length: int) -> int:
    """The number of rows that have `length` pairs."""
    n = (1 + isqrt(1 + 8 * length)) // 2
    if pair_count(n) != length:
        raise ValueError(f"condensed distances hold n(n − 1)/2 values for n rows, which {length} is not")
    return n


def as_matrix(distances: Any) -> inputs.Rows:
    """Copy square or condensed distances into a square of floats, checking their shape and each value."""
    if hasattr(distances, "toarray"):
        raise TypeError("the distances are sparse, and only a dense matrix of every distance is supported")
    values = inputs.as_list(distances, "the matrix of distances")
    if not values:
        raise ValueError("the matrix of distances is empty")
    if inputs.as_number(values[0]) is None:
        rows = [inputs.as_list(row, f"row {i} of the distances") for i, row in enumerate(values)]
        for row in rows:
            check_square(len(rows), len(row))
        return as_distances(rows)
    n, remaining, slack = condensed_rows(len(values)), iter(values), rounding_slack(values)
    matrix = [[0.0] * n for _ in range(n)]
    for i in range(n):
        for j in range(i + 1, n):
            matrix[i][j] = matrix[j][i] = as_distance(next(remaining), i, j, slack)
    return matrix


def as_query_distances(queries: Any) -> inputs.Rows:
    """Copy and check precomputed distances, which have a row for each query and a column for each point."""
    if hasattr(queries, "toarray"):
        as_matrix(queries)  # raises, saying that they are sparse
    lines = inputs.as_list(queries, "queries")
    rows = [inputs.as_list(line, f"queries must be 2-D: row {i}") for i, line in enumerate(lines)]
    if len({len(row) for row in rows}) != 1 or not rows[0]:
        raise ValueError("precomputed queries need at least one row, each with a distance to every point")
    return as_distances(rows)


def check_square(rows: int, columns: int) -> None:
    if rows != columns:
        raise ValueError(f"precomputed distances must be a square matrix, not {rows} by {columns}")


def as_distances(rows: list[list[Any]]) -> inputs.Rows:
    slack = rounding_slack(value for row in rows for value in row)
    return [[as_distance(value, i, j, slack) for j, value in enumerate(row)] for i, row in enumerate(rows)]


def rounding_slack(distances: Iterable[Any]) -> float:
    """How far below 0 rounding may have put a distance, as 1 − cosine does between copies of a row."""
    numbers = filter(None, map(inputs.as_number, distances))
    return ROUNDING * max((number for number in numbers if 0 < number < inf), default=1.0)


def as_distance(value: Any, i: int, j: int, slack: float = 0.0) -> float:
    """Return one distance as a float, or say what is wrong with it. Infinity means out of reach."""
    distance = inputs.as_number(value)
    if distance is not None and (-slack <= distance <= LARGEST_DISTANCE or distance == inf):
        return distance if distance > 0 else 0.0
    rule = f"it must be from 0 to {LARGEST_DISTANCE:g}, or infinity"
    if distance is not None and distance < 0:
        rule = "Negative values in data cannot be distances"
    shown = f"{value!r:.40}" if distance is None else f"{distance:g}".replace("nan", "NaN")
    raise ValueError(f"the distance from row {i} to row {j} is {shown}: {rule}")


def check_mirrored(i: int, j: int, there: float, back: float, largest: float) -> None:
    """Refuse a matrix whose diagonal is not zero or whose halves differ, by more than rounding."""
    if i == j and there > ROUNDING * largest:
        raise ValueError(
            f"the distance from row {i} to itself is {there:g}, not 0: give distances, not similarities"
        )
    if abs(there - back) > ROUNDING * largest:
        raise ValueError(
            f"the distances are not symmetric: row {i} to row {j} is {there:g}, but the way back is {back:g}"
        )


def check_pairwise(metric: MetricLike, has_others: bool, condensed: bool) -> None:
    if has_others and (condensed or metric == "precomputed"):
        raise ValueError("condensed and precomputed distances are among one set of rows: leave out `others`")
