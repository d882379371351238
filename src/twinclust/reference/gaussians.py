"""A mixture of Gaussians as a density: how likely each row is, and which component it came from."""

from math import exp, inf, isfinite, log, sqrt
from typing import Any

from twinclust.contract import inputs
from twinclust.contract.inputs import Row, Rows
from twinclust.contract.mixture import (
    FARTHEST,
    LOG_TWO_PI,
    SINGULAR,
    TOO_FAR,
    Mixture,
    as_components,
    check_mixture,
)
from twinclust.reference.distance import prepare, squared_distance


def prepare_mixture(weights: Any, means: Any, covariances: Any) -> Mixture:
    """Check the parts of a mixture, and add the whitener of each covariance.

    >>> prepare_mixture([1], [[0, 0]], [[4, 16]]).whiteners
    [[0.5, 0.25]]
    """
    weights, means, covariances = as_components(weights, means, covariances, "covariances")
    return Mixture(weights, means, covariances, [whitener(covariance) for covariance in covariances])


def log_densities(points: Any, mixture: Mixture) -> list[float]:
    """The log of the mixture's density at each point."""
    return [posterior(logs)[0] for logs in log_joints(points, mixture)]


def responsibilities(points: Any, mixture: Mixture) -> Rows:
    """The probability that each point came from each component.

    >>> responsibilities([[5]], prepare_mixture([0.5, 0.5], [[0], [10]], [[1], [1]]))
    [[0.5, 0.5]]
    """
    return [posterior(logs)[1] for logs in log_joints(points, mixture)]


def likeliest_components(points: Any, mixture: Mixture) -> list[int]:
    """The number of the component that each point most likely came from; the lowest, if several tie."""
    return [logs.index(max(logs)) for logs in log_joints(points, mixture)]


def posterior(logs: Row, negligible: float = inf) -> tuple[float, Row]:
    """Bayes' rule on one row's logs: log Σ exp, and each term's share. Less the largest, none overflows."""
    top = max(logs)
    odds = [exp(value - top) if value - top > -negligible else 0.0 for value in logs]
    total = 0.0
    for term in odds:
        total += term
    return top + log(total), [term / total for term in odds]


def log_joints(points: Any, mixture: Mixture) -> Rows:
    """log(weight × Gaussian density), for each point and each component."""
    points = prepare(points)
    check_mixture(mixture)
    weights, means, whiteners = as_components(mixture.weights, mixture.means, mixture.whiteners, "whiteners")
    inputs.check_columns("means", len(means[0]), len(points[0]))
    peaks = list(map(log_peak, weights, whiteners))
    logs = [
        [peak - square / 2 if square < FARTHEST else -inf for peak, square in zip(peaks, row, strict=True)]
        for row in mahalanobis(points, means, whiteners)
    ]
    if any(max(row) == -inf for row in logs):
        raise ValueError(TOO_FAR)
    return logs


def log_peak(weight: float, whitener: Any) -> float:
    """log(weight × density) at a component's mean. A triangle's determinant is its diagonal's product."""
    diagonal = [line[i] if isinstance(line, list) else line for i, line in enumerate(whitener)]
    if min(diagonal) <= 0:
        raise ValueError(SINGULAR)
    total = log(weight) if weight else -inf
    for value in diagonal:
        total += log(value) - LOG_TWO_PI / 2
    return total


def mahalanobis(points: Rows, means: Rows, whiteners: Any) -> Rows:
    """The squared distance from each point to each mean, in that component's standard deviations."""
    if isinstance(whiteners[0][0], list) and all(w == whiteners[0] for w in whiteners):
        # A tied matrix whitens each row once. From this origin, no mean is over twice as far as from 0.
        origin = [min(column, key=abs) for column in zip(*means, strict=True)]
        points, means = ([whitened(row, origin, whiteners[0]) for row in rows] for rows in (points, means))
        return [[squared_distance(point, mean) for mean in means] for point in points]
    each = ([whitened(point, *pair) for pair in zip(means, whiteners, strict=True)] for point in points)
    return [[dot(steps, steps) for steps in row] for row in each]


def whitened(point: Row, mean: Row, whitener: Any) -> Row:
    """whitener × (point − mean)."""
    deviation = [x - m for x, m in zip(point, mean, strict=True)]
    if isinstance(whitener[0], list):
        return [dot(line[: i + 1], deviation) for i, line in enumerate(whitener)]
    return [scale * value for scale, value in zip(whitener, deviation, strict=True)]


def whitener(covariance: Any) -> Any:
    """The inverse of the triangle L for which L·Lᵀ is the covariance (Cholesky's method, a row at a time)."""
    if not isinstance(covariance[0], list):
        return [1 / root(variance) for variance in covariance]
    lower: Rows = []
    inverse: Rows = []
    for i, line in enumerate(covariance):
        row: Row = []
        for j in range(i):
            row.append((line[j] - dot(row, lower[j])) / lower[j][j])
        row.append(root(line[i] - dot(row, row)))
        lower.append(row)
        above = [[earlier[j] for earlier in inverse] for j in range(len(line))]
        inverse.append([((i == j) - dot(column, row)) / row[i] for j, column in enumerate(above)])
    if not all(isfinite(value) for line in inverse for value in line):
        raise ValueError(SINGULAR)
    return inverse


def root(variance: float) -> float:
    if not variance > 0:
        raise ValueError(SINGULAR)
    return sqrt(variance)


def dot(a: Row, b: Row) -> float:
    """Σ a·b over the length of a, added from left to right."""
    total = 0.0
    for x, y in zip(a, b, strict=False):
        total += x * y
    return total
