"""How far apart two rows of numbers and categories are, and how common a row's categories are."""

from collections import Counter
from fractions import Fraction
from math import isnan
from typing import Any

from twinclust.contract import inputs, mixed
from twinclust.contract.mixed import MISSING, Mixed

Record = tuple[list[float], list[int]]  # one row: its numbers and its codes


def dissimilarity(point: Record, centre: Record, gamma: float) -> float:
    """Squared distance + γ × mismatches, over the cells that the point has.

    >>> dissimilarity(([3.0], [0, 1, MISSING]), ([1.0], [0, 2, 2]), gamma=0.5)
    4.5
    """
    squares = 0.0
    for x, y in zip(point[0], centre[0], strict=True):
        if not isnan(x):
            squares += (x - y) * (x - y)
    mismatches = sum(a not in (b, MISSING) for a, b in zip(point[1], centre[1], strict=True))
    return squares + gamma * mismatches


def votes(codes: Any, weights: list[float]) -> Counter[int]:
    """The exact total weight of each category in a column."""
    totals: Any = Counter()
    for code, weight in zip(codes, weights, strict=True):
        if code != MISSING and weight > 0:
            totals[code] += Fraction(weight)
    return totals


def densities(points: Any, weights: Any = None) -> list[float]:
    """Cao's density of each row: over its categories, the weight of the rows that share each one.

    >>> densities((None, [[0, 0], [0, 1], [1, 2]]))
    [3.0, 3.0, 2.0]
    """
    codes = prepare_mixed(points).codes
    weights = inputs.as_weights(weights, len(codes))
    result = [0.0] * len(codes)
    for column in zip(*codes, strict=True):
        totals = votes(column, weights)
        for row, code in enumerate(column):
            result[row] += float(totals[code])
    return result


def prototype_distances(points: Any, centres: Any, gamma: float = 1.0) -> list[list[float]]:
    """The dissimilarity of each point to each centre."""
    points = records(points)
    centres, gamma = centre_records(centres, points), mixed.as_gamma(gamma)
    return [[dissimilarity(point, centre, gamma) for centre in centres] for point in points]


def prepare_mixed(points: Any, name: str = "points") -> Mixed:
    """Check a tuple (numbers, codes). Every function of this twin that takes one accepts the result."""
    given = mixed.as_pair(points, name)
    numbers = [] if given.numbers is None else inputs.as_rows(given.numbers, name, missing=True)
    codes = [] if given.codes is None else mixed.as_codes(given.codes, name)
    mixed.check_halves(name, len(numbers or codes), len(codes or numbers))
    return Mixed(numbers or [[] for _ in codes], codes or [[] for _ in numbers])


def records(table: Any, name: str = "points") -> list[Record]:
    return list(zip(*prepare_mixed(table, name), strict=True))


def centre_records(centres: Any, points: list[Record]) -> list[Record]:
    centres = prepare_mixed(centres, "centres")
    mixed.check_centres(centres.numbers, centres.codes, (len(points[0][0]), len(points[0][1])))
    return records(centres)


def widest_range(points: list[Record]) -> float:
    """The largest difference between two numbers of one column."""
    columns = zip(*(numbers for numbers, _ in points), strict=True)
    present = ([x for x in column if not isnan(x)] for column in columns)
    return max((max(values) - min(values) for values in present if values), default=0.0)
