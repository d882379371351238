"""The rules for rows, weights and parameters, and the message for each broken rule."""

from collections.abc import Collection, Iterable
from math import inf, isinf, isnan
from numbers import Integral, Real
from typing import Any, Protocol

from twinclust.contract.storage import check_in_memory

Row = list[float]
Rows = list[Row]

# Within these limits no sum of weighted squares overflows, and every exact mean can be computed.
LARGEST_VALUE = 1e100
SMALLEST_SPREAD = 1e-100
SMALLEST_WEIGHT, LARGEST_WEIGHT = 1e-100, 1e50

# A vector this close to length 1 is left alone, so that normalising twice changes nothing.
UNIT_TOLERANCE = 1e-12

VANISHING_SQUARES = "rows differ by so little that their squared distances vanish: rescale the data"


class Chance(Protocol):
    """Any source of draws from [0, 1), such as `random.Random` or a NumPy generator."""

    def random(self) -> float: ...


def as_rows(table: Any, name: str = "points", missing: bool = False) -> Rows:
    """Copy a list of lists, an array or a DataFrame into rows of floats. `missing` allows NaN."""
    if hasattr(table, "toarray"):
        raise TypeError(f"{name} is sparse, and only dense input is supported: call .toarray() on it")
    rows = [as_list(row, f"{name} must be 2-D: row {i}") for i, row in enumerate(as_list(table, name))]
    if not rows or not rows[0]:
        raise ValueError(f"{name} is empty: it needs at least one row and one column")
    for i, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise ValueError(f"{name} is ragged: row {i} has {len(row)} values, row 0 has {len(rows[0])}")
        rows[i] = [as_value(value, name, i, j, missing) for j, value in enumerate(row)]
    return rows


def as_list(values: Any, name: str) -> list[Any]:
    """Copy a sequence or an array into a list."""
    check_in_memory(values, name)
    if hasattr(values, "to_numpy"):
        values = values.to_numpy()
    if hasattr(values, "tolist"):
        values = values.tolist()
    if not isinstance(values, Iterable) or isinstance(values, str | bytes | dict | set):
        raise ValueError(f"{name} is {values!r:.40}, not a sequence of values")
    return list(values)


def as_number(value: Any) -> float | None:
    """Return a real number as a float, and None for anything else, text included."""
    if type(value) is float:
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    try:
        return None if isinstance(value, str | bytes) else float(value)
    except OverflowError:
        return inf if value > 0 else -inf
    except (TypeError, ValueError):
        return None


def as_value(value: Any, name: str, row: int, column: int, missing: bool = False) -> float:
    """Return one cell as a float, or say what is wrong with it."""
    number = as_number(value)
    if number is not None and (abs(number) <= LARGEST_VALUE or (missing and isnan(number))):
        return number
    place = f"at row {row}, column {column}"
    if number is None:
        raise ValueError(f"{name} contains {value!r:.40} {place}, which is not a real number")
    if isnan(number):
        raise ValueError(f"{name} contains NaN {place}: fill or drop the missing values")
    if isinf(number):
        raise ValueError(f"{name} contains infinity {place}")
    raise ValueError(f"{name} contains {number:g} {place}, beyond ±{LARGEST_VALUE:g}: rescale the data")


def as_weights(weights: Any, count: int) -> list[float]:
    """Return one weight for each of `count` rows; None means all ones."""
    if weights is None:
        return [1.0] * count
    values = as_list(weights, "weights")
    if len(values) != count:
        raise ValueError(f"there are {len(values)} weights for {count} rows")
    values = [as_weight(value, row) for row, value in enumerate(values)]
    if not any(values):
        raise ValueError("all weights are zero: at least one must be positive")
    return values


def as_weight(value: Any, row: int) -> float:
    """Return one weight as a float, or say what is wrong with it."""
    weight = as_number(value)
    if weight is None or not 0 <= weight < inf:
        raise ValueError(f"the weight of row {row} is {value!r:.40}: it must be finite and not negative")
    if weight and not SMALLEST_WEIGHT <= weight <= LARGEST_WEIGHT:
        limits = f"{SMALLEST_WEIGHT:g} to {LARGEST_WEIGHT:g}"
        raise ValueError(f"the weight of row {row} is {weight:g}, outside {limits}: rescale the weights")
    return weight


def no_direction(name: str, row: int) -> ValueError:
    """The error for a row that cosine distance cannot place."""
    return ValueError(
        f"row {row} of {name} is zero, or too small to square, so it has no cosine distance: "
        "drop or rescale it"
    )


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def check_count(name: str, value: Any, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, int | Integral) or value < least:
        raise ValueError(f"{name} must be a whole number, at least {least}, not {value!r}")


def check_not_negative(name: str, value: Any) -> None:
    if not isinstance(value, float | Real) or not 0 <= float(value) < inf:
        raise ValueError(f"{name} must be a finite number, at least 0, not {value!r}")


def check_cluster_count(k: Any, rows: int) -> None:
    check_count("the number of clusters", k)
    if k > rows:
        raise ValueError(f"n_samples={rows} is too few rows for n_clusters={k}")


def check_columns(name: str, columns: int, expected: int) -> None:
    if columns != expected:
        raise ValueError(f"the {name} have {columns} columns, but the points have {expected}")


def check_spread(spread: float) -> None:
    """Refuse data whose `spread`, the largest difference from the first row, cannot be squared."""
    if 0 < spread < SMALLEST_SPREAD:
        raise ValueError(VANISHING_SQUARES)


def next_draw(rng: Chance) -> float:
    if not hasattr(rng, "random"):
        raise TypeError(f"rng must be a generator, such as random.Random(0), not {rng!r:.40}")
    draw = float(rng.random())
    if not 0 <= draw < 1:
        raise ValueError(f"rng.random() must give a number in [0, 1), not {draw!r}")
    return draw
