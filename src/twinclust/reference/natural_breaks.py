"""The best k-means of one column, by dynamic programming: Fisher's method, or Jenks's natural breaks.

On a line, clusters are runs of the sorted values. So the best way to cut the first `stop` values into
m runs is the best way to cut some shorter prefix into m − 1, and one run more.
"""

from fractions import Fraction
from itertools import accumulate, pairwise
from typing import Any

from twinclust.contract import inputs
from twinclust.contract.natural_breaks import check_one_column
from twinclust.contract.results import Partition
from twinclust.reference.distance import prepare, prepare_weighted
from twinclust.reference.kmeans import assign, total_cost


def natural_breaks(points: Any, k: int, weights: Any = None) -> Partition:
    """Cut one column into the k clusters of least inertia, from low to high.

    With fewer than k distinct values, there is a cluster for each.

    >>> natural_breaks([[11], [0], [1], [10], [2], [12]], k=2)
    Partition(centres=[[1.0], [11.0]], labels=[1, 0, 0, 1, 0, 1], inertia=4.0, iterations=1)
    """
    points, weights = prepare_weighted(prepare(points), weights, "euclidean")
    check_one_column(len(points[0]))
    inputs.check_cluster_count(k, len(points))

    runs = Runs([value for [value] in points], weights)
    breaks = best_breaks(runs, min(k, runs.count))
    centres = [[runs.mean(start, stop)] for start, stop in pairwise(breaks)]
    labels = assign(points, centres)
    return Partition(centres, labels, total_cost(points, centres, labels, weights, "euclidean"), 1)


class Runs:
    """Prefix sums over the distinct values, in order. They are exact: floats would cancel far from 0."""

    def __init__(self, values: list[float], weights: list[float]) -> None:
        totals: dict[Fraction, Fraction] = {}
        for value, weight in sorted(zip(values, weights, strict=True)):
            if weight > 0:
                totals[Fraction(value)] = totals.get(Fraction(value), 0) + Fraction(weight)
        self.count = len(totals)
        self.weights = [Fraction(0), *accumulate(totals.values())]
        self.sums = [Fraction(0), *accumulate(w * x for x, w in totals.items())]
        self.squares = [Fraction(0), *accumulate(w * x * x for x, w in totals.items())]

    def mean(self, start: int, stop: int) -> float:
        return float((self.sums[stop] - self.sums[start]) / (self.weights[stop] - self.weights[start]))

    def cost(self, start: int, stop: int) -> Fraction:
        """Σ w·(x − mean)², which is Σ w·x² − (Σ w·x)² / Σ w."""
        weight, total = self.weights[stop] - self.weights[start], self.sums[stop] - self.sums[start]
        return self.squares[stop] - self.squares[start] - total * total / weight


def best_breaks(runs: Runs, k: int) -> list[int]:
    """Where each of the best k runs starts, and where the last stops."""
    least = {0: Fraction(0)}  # the least cost of each prefix, with the runs allowed so far
    layers = []
    for m in range(1, k + 1):
        starts = last_starts(runs, least, range(m, runs.count + 1), min(least), max(least))
        least = {stop: least[start] + runs.cost(start, stop) for stop, start in starts.items()}
        layers.append(starts)
    breaks = [runs.count]
    for starts in reversed(layers):
        breaks.insert(0, starts[breaks[0]])
    return breaks


def last_starts(runs: Runs, least: dict[int, Fraction], stops: range, low: int, high: int) -> dict[int, int]:
    """For each stop, the best start of the last run, from `low` to `high`; the lowest, if several tie.

    A later stop never has an earlier start. So solve the middle stop, and divide and conquer.
    """
    if not stops:
        return {}
    half = len(stops) // 2
    stop = stops[half]
    best = min(range(low, min(high + 1, stop)), key=lambda start: least[start] + runs.cost(start, stop))
    before = last_starts(runs, least, stops[:half], low, best)
    after = last_starts(runs, least, stops[half + 1 :], best, high)
    return before | {stop: best} | after
