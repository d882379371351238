"""The distance between two rows under each metric. The fast side has these in cext/metric/metric.h."""

from collections.abc import Callable
from math import asin, inf, isnan, prod, sqrt

from twinclust.contract.inputs import Row
from twinclust.reference.distance import add_up, squared_distance


def differences(a: Row, b: Row) -> Row:
    return [abs(x - y) for x, y in zip(a, b, strict=True)]


def euclidean(a: Row, b: Row) -> float:
    return sqrt(squared_distance(a, b))


def cosine(a: Row, b: Row) -> float:
    """1 − the cosine of the angle between two rows of length 1, in a form that is never negative."""
    has_no_angle = isnan(a[0]) or isnan(b[0])
    return 1.0 if has_no_angle else squared_distance(a, b) / 2


def haversine(a: Row, b: Row) -> float:
    """The arc between two points on a sphere of radius 1, from the chord between them."""
    return 2 * asin(min(euclidean(a, b) / 2, 1))


def manhattan(a: Row, b: Row) -> float:
    return add_up(differences(a, b))


def chebyshev(a: Row, b: Row) -> float:
    return max(differences(a, b))


def minkowski(a: Row, b: Row, p: float) -> float:
    """(Σ |a − b|ᵖ)^(1/p). A whole power is a product."""
    powers = (prod([x] * int(p)) if p == int(p) else x**p for x in differences(a, b))
    return add_up(powers) ** (1 / p)


def hamming(a: Row, b: Row) -> float:
    """The fraction of the columns that differ."""
    return sum(x != y for x, y in zip(a, b, strict=True)) / len(a)


def jaccard(a: Row, b: Row) -> float:
    """A row is the set of its columns that are not 0. Of those in either set, the fraction not in both."""
    first, second = ({column for column, x in enumerate(row) if x} for row in (a, b))
    return len(first ^ second) / len(first | second) if first or second else 0.0


def gower(a: Row, b: Row) -> float:
    """The mean difference, in ranges, over the columns that both rows have. None counts for more than 1.

    So categories, as whole numbers with a range of 1, count 1 for any mismatch.
    """
    shared = [min(x, 1.0) for x in differences(a, b) if not isnan(x)]
    return add_up(shared) / len(shared) if shared else inf


def nan_euclidean(a: Row, b: Row) -> float:
    """Euclidean over the columns that both rows have, scaled up to stand for all the columns.

    >>> nan_euclidean([0.0, 0.0, 1.0, float("nan")], [float("nan"), 3.0, 4.0, 5.0])
    6.0
    """
    shared = [column for column in range(len(a)) if not isnan(a[column]) and not isnan(b[column])]
    if not shared:
        return inf
    square = squared_distance([a[column] for column in shared], [b[column] for column in shared])
    return sqrt(square * (len(a) / len(shared)))


FORMULAS: dict[str, Callable[..., float]] = {
    "euclidean": euclidean,
    "cosine": cosine,
    "sqeuclidean": squared_distance,
    "correlation": cosine,  # of centred rows
    "haversine": haversine,
    "manhattan": manhattan,
    "chebyshev": chebyshev,
    "minkowski": minkowski,
    "hamming": hamming,
    "jaccard": jaccard,
    "gower": gower,
    "nan_euclidean": nan_euclidean,
}
