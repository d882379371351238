"""The inertia, added up exactly and rounded once (Shewchuk, 1997)."""

from fractions import Fraction

Rows = list[list[float]]


def inertia(points: Rows, centres: Rows) -> float:
    partials: list[float] = []
    for point in points:
        partials = grow(partials, min(cost(point, centre) for centre in centres))
    return float(sum(map(Fraction, partials)))  # there are only a few, however many the rows


def grow(partials: list[float], value: float) -> list[float]:
    """A few floats whose exact sum is that of `partials` and `value`, smallest first."""
    errors = []
    for partial in partials:
        value, error = two_sum(value, partial)
        errors += [error] if error else []
    return [*errors, value]


def two_sum(a: float, b: float) -> tuple[float, float]:
    """a + b as it rounds, and exactly what the rounding lost (Knuth)."""
    total = a + b
    part_of_b = total - a
    return total, (a - (total - part_of_b)) + (b - part_of_b)


def cost(point: list[float], centre: list[float]) -> float:
    square = 0.0
    for x, y in zip(point, centre, strict=True):
        square += (x - y) * (x - y)
    return square
