"""The least variance that a component may have in each column, so that none can shrink onto one row."""

from itertools import pairwise
from statistics import median_low

from twinclust.contract import mixture as rules
from twinclust.contract.inputs import SMALLEST_SPREAD, Row, Rows
from twinclust.contract.mixture import LAST_BITS, RUN, Summary, sample_numbers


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


def lowered(floors: Row, clusters: Summary, cells: list[tuple[int, int]], reg_covar: float) -> Row:
    """Keep each floor far below the variance of every starting cluster that has any."""
    floors = list(floors)
    for weight, mean, scatter in zip(*clusters[1:], strict=True):
        for (i, j), value in zip(cells, scatter, strict=True):
            variance, rounding = value / (weight or 1), LAST_BITS * mean[i]
            if i == j and variance > max(rounding * rounding, rules.SMALLEST_VARIANCE):
                floors[i] = min(floors[i], reg_covar * rules.NARROWEST * variance)
    return floors
