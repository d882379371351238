"""A mixture of Gaussians with diagonal covariances, by expectation–maximisation."""

from math import dist, exp, log, tau

Rows = list[list[float]]
Mixture = tuple[list[float], Rows, Rows]  # k weights, k rows of means, k rows of variances


def em(points: Rows, centres: Rows, max_iter: int = 100) -> Mixture:
    """Fit a Gaussian to the rows nearest each centre, then make `max_iter` E-steps and M-steps."""
    clusters = range(len(centres))
    labels = [min(clusters, key=lambda c: dist(point, centres[c])) for point in points]
    mixture = m_step(points, [[float(label == c) for c in clusters] for label in labels])
    for _ in range(max_iter):
        mixture = m_step(points, [e_step(point, mixture) for point in points])
    return mixture


def e_step(point: list[float], mixture: Mixture) -> list[float]:
    """Each component's responsibility for the point: its share of Σ weight × density."""
    logs = []
    for weight, mean, variance in zip(*mixture, strict=True):
        terms = ((x - m) ** 2 / v + log(tau * v) for x, m, v in zip(point, mean, variance, strict=True))
        logs.append(log(weight) - sum(terms) / 2)
    densities = [exp(each - max(logs)) for each in logs]
    return [each / sum(densities) for each in densities]


def m_step(points: Rows, responsibilities: Rows) -> Mixture:
    """Each component's weight, means and variances, from a row of responsibilities for each point."""
    weights, means, variances = [], [], []
    for component in zip(*responsibilities, strict=True):  # its responsibility for each point
        size = sum(component)
        columns = [list(zip(component, column, strict=True)) for column in zip(*points, strict=True)]
        mean = [sum(r * x for r, x in column) / size for column in columns]
        scatter = [sum(r * (x - m) ** 2 for r, x in column) for column, m in zip(columns, mean, strict=True)]
        weights.append(size / len(points))
        means.append(mean)
        variances.append([each / size for each in scatter])
    return weights, means, variances
