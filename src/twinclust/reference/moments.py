"""The weight, mean and scatter of some rows, in a form that merges. Scatter is covariance × weight."""

from itertools import pairwise
from statistics import median_low

from twinclust.contract.inputs import SMALLEST_SPREAD, Row, Rows
from twinclust.contract.mixture import LAST_BITS, RUN, sample_numbers

Cells = list[tuple[int, int]]  # the places in a scatter matrix that are kept, in order
Moments = tuple[float, Row, Row]


def moments(points: Rows, shares: Row, cells: Cells) -> Moments:
    """Add up the deviations from the heaviest row, then move the sums to the mean.

    That row cannot lie far from the mean, so unlike E[x²] − mean² this keeps its digits far from the origin.

    >>> moments([[1e9 + 1], [1e9 + 3]], [1.0, 1.0], [(0, 0)])
    (2.0, [1000000002.0], [2.0])
    """
    pivot = points[shares.index(max(shares))]
    weight, sums, products = 0.0, [0.0] * len(pivot), [0.0] * len(cells)
    for point, share in zip(points, shares, strict=True):
        deviation = [x - p for x, p in zip(point, pivot, strict=True)]
        weight += share
        for i, value in enumerate(deviation):
            sums[i] += share * value
        for cell, (i, j) in enumerate(cells):
            products[cell] += share * deviation[i] * deviation[j]
    if not weight:
        return weight, sums, products
    shift = [total / weight for total in sums]
    scatter = [products[cell] - sums[i] * shift[j] for cell, (i, j) in enumerate(cells)]
    return weight, [p + s for p, s in zip(pivot, shift, strict=True)], scatter


def merge(a: Moments, b: Moments, cells: Cells) -> Moments:
    """The moments of two sets of rows together: their own scatters, and that of their two means."""
    (weight_a, mean_a, scatter_a), (weight_b, mean_b, scatter_b) = a, b
    if not weight_a or not weight_b:
        return a if weight_a else b
    if weight_a < weight_b:  # step from the heavier mean, which the lighter one may hardly move
        return merge(b, a, cells)
    part = weight_b / (weight_a + weight_b)
    gap = [y - x for x, y in zip(mean_a, mean_b, strict=True)]
    between = [weight_a * part * gap[i] * gap[j] for i, j in cells]
    scatter = [x + y + z for x, y, z in zip(scatter_a, scatter_b, between, strict=True)]
    return weight_a + weight_b, [x + part * g for x, g in zip(mean_a, gap, strict=True)], scatter


def spreads(points: Rows) -> Row:
    """A scale for each column that neither outliers nor the space between clusters can inflate.

    It is half the width that a sample's distinct values would cover, were every gap the median gap.
    Where a narrow group lies among wide ones, the width of the tightest run of values replaces that gap.
    A column that is constant, but for rounding, borrows the smallest scale of the others.

    >>> spreads([[0], [1], [2], [1e9], [1e9 + 1]])
    [2.0]
    """
    found = []
    for column in zip(*points, strict=True):
        values = {column[row] for row in sample_numbers(len(column))}
        if len(values) == 1:  # the sample may have missed a rare value, and with it the column's units
            values.add(next((x for x in column if x != column[0]), column[0]))
        steps = [(a, b) for a, b in pairwise(sorted(values)) if b - a > LAST_BITS * abs(b)]
        gaps = [b - a for a, b in steps]
        runs = [last - first for (_, first), (_, last) in zip(steps, steps[RUN:], strict=False)]
        found.append(max(min([median_low(gaps), *runs]) * len(gaps) / 2, SMALLEST_SPREAD) if gaps else 0.0)
    return [spread or min(filter(None, found), default=1.0) for spread in found]
