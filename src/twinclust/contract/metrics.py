"""The metrics, the rules for a matrix of distances given in place of rows, and the limit on its size."""

import os
from contextlib import suppress
from functools import cache
from math import inf, isqrt
from typing import Any

from twinclust.contract import inputs

METRICS = ("euclidean", "cosine", "nan_euclidean", "precomputed")

# Above any distance between allowed rows, and small enough to square and add up.
LARGEST_DISTANCE = 1e120
# Other libraries round the two halves of a matrix apart. This share of the largest distance is forgiven.
ROUNDING = 1e-5
# A float in a list takes a pointer and an object.
BYTES_IN_ARRAY, BYTES_IN_LIST = 8, 32
# Where a Linux container finds its limit, under control groups version 2 and version 1.
CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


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


@cache
def memory_size() -> float:
    """Bytes of physical memory, or a container's limit if that is lower."""
    # Windows has no such call, and itself refuses at once what it cannot give.
    size = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else inf
    for path in CONTAINER_LIMITS:
        with suppress(OSError, ValueError), open(path, "rb") as limit:  # no file, or "max", is no limit
            size = min(size, int(limit.read()))
    return size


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
        return [[as_distance(value, i, j) for j, value in enumerate(row)] for i, row in enumerate(rows)]
    n, remaining = condensed_rows(len(values)), iter(values)
    matrix = [[0.0] * n for _ in range(n)]
    for i in range(n):
        for j in range(i + 1, n):
            matrix[i][j] = matrix[j][i] = as_distance(next(remaining), i, j)
    return matrix


def check_square(rows: int, columns: int) -> None:
    if rows != columns:
        raise ValueError(f"precomputed distances must be a square matrix, not {rows} by {columns}")


def as_distance(value: Any, i: int, j: int) -> float:
    """Return one distance as a float, or say what is wrong with it. Infinity means out of reach."""
    distance = inputs.as_number(value)
    if distance is not None and (0 <= distance <= LARGEST_DISTANCE or distance == inf):
        return distance + 0.0  # turns −0 into 0
    rule = f"it must be from 0 to {LARGEST_DISTANCE:g}, or infinity"
    if distance is not None and distance < 0:
        rule = "Negative values in data cannot be distances; if this is rounding, use .clip(0)"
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


def check_pairwise(metric: str, has_others: bool, condensed: bool) -> None:
    if has_others and (condensed or metric == "precomputed"):
        raise ValueError("condensed and precomputed distances are among one set of rows: leave out `others`")
