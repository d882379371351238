"""A mixture of Gaussians as a density: how likely each row is, and which component it came from.

    log N(x | μ, Σ) = log normaliser − |P·(x − μ)|² / 2

P is the Cholesky factor of the precision, Σ⁻¹ = Pᵀ·P, and |P·(x − μ)|² is the squared Mahalanobis distance.
"""

from math import exp, inf, isfinite, log, sqrt
from typing import Any

from twinclust.contract import inputs
from twinclust.contract import mixture as rules
from twinclust.contract.inputs import Row, Rows
from twinclust.contract.mixture import Mixture
from twinclust.reference.distance import add_up, prepare, squared_distance


def prepare_mixture(weights: Any, means: Any, covariances: Any) -> Mixture:
    """Check the parts of a mixture, and add the Cholesky factor of each precision.

    >>> prepare_mixture([1], [[0, 0]], [[4, 16]]).precisions_cholesky
    [[0.5, 0.25]]
    """
    weights, means, covariances = rules.as_components(weights, means, covariances, "covariances")
    return Mixture(weights, means, covariances, list(map(precision_cholesky, covariances)))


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
    """Bayes' rule on one row's log joints: its log density, and each component's responsibility for it.

    Taking the largest log from them all first keeps `exp` from underflowing (the log-sum-exp trick).
    """
    top = max(logs)
    joints = [exp(value - top) if value - top > -negligible else 0.0 for value in logs]
    density = add_up(joints)
    return top + log(density), [joint / density for joint in joints]


def log_joints(points: Any, mixture: Mixture) -> Rows:
    """log(weight × Gaussian density), for each point and each component."""
    points = prepare(points)
    rules.check_mixture(mixture)
    weights, means, factors = rules.as_components(*mixture[:2], mixture.precisions_cholesky, rules.FACTORS)
    inputs.check_columns("means", len(means[0]), len(points[0]))
    normalisers = list(map(log_normaliser, weights, factors))
    logs = [
        [
            c - square / 2 if square < rules.FARTHEST else -inf
            for c, square in zip(normalisers, row, strict=True)
        ]
        for row in mahalanobis(points, means, factors)
    ]
    if any(max(row) == -inf for row in logs):
        raise ValueError(rules.TOO_FAR)
    return logs


def log_normaliser(weight: float, factor: Any) -> float:
    """log(weight × det P / √(2π)ᵈ). The determinant of a triangular matrix is its diagonal's product."""
    diagonal = [row[i] if isinstance(row, list) else row for i, row in enumerate(factor)]
    if min(diagonal) <= 0:
        raise ValueError(rules.SINGULAR)
    return add_up(
        [log(weight) if weight else -inf] + [log(value) - rules.LOG_TWO_PI / 2 for value in diagonal]
    )


def mahalanobis(points: Rows, means: Rows, factors: Any) -> Rows:
    """The squared distance from each point to each mean, in that component's standard deviations."""
    if isinstance(factors[0][0], list) and all(factor == factors[0] for factor in factors):
        # Under one tied matrix, it is the Euclidean distance between whitened rows.
        origin = [min(column, key=abs) for column in zip(*means, strict=True)]  # near the means, for accuracy
        points, means = ([whitened(row, origin, factors[0]) for row in rows] for rows in (points, means))
        return [[squared_distance(point, mean) for mean in means] for point in points]
    each = ([whitened(point, *pair) for pair in zip(means, factors, strict=True)] for point in points)
    return [[dot(z, z) for z in row] for row in each]


def whitened(point: Row, mean: Row, factor: Any) -> Row:
    """P·(point − mean). P is lower triangular, or just a diagonal."""
    deviation = [x - m for x, m in zip(point, mean, strict=True)]
    if isinstance(factor[0], list):
        return [dot(row[: i + 1], deviation) for i, row in enumerate(factor)]
    return [scale * value for scale, value in zip(factor, deviation, strict=True)]


def precision_cholesky(covariance: Any) -> Any:
    """P = L⁻¹, where L is the lower triangular matrix with L·Lᵀ = Σ: Cholesky's method, a row at a time."""
    if not isinstance(covariance[0], list):
        return [1 / root(variance) for variance in covariance]
    lower: Rows = []
    inverse: Rows = []
    for i, given in enumerate(covariance):
        row: Row = []
        for j in range(i):
            row.append((given[j] - dot(row, lower[j])) / lower[j][j])
        row.append(root(given[i] - dot(row, row)))
        lower.append(row)
        above = [[earlier[j] for earlier in inverse] for j in range(len(given))]
        inverse.append([((i == j) - dot(column, row)) / row[i] for j, column in enumerate(above)])
    if not all(isfinite(value) for row in inverse for value in row):
        raise ValueError(rules.SINGULAR)
    return inverse


def root(variance: float) -> float:
    if not variance > 0:
        raise ValueError(rules.SINGULAR)
    return sqrt(variance)


def dot(a: Row, b: Row) -> float:
    """Σ a·b, over the length of a."""
    return add_up([x * y for x, y in zip(a, b, strict=False)])
