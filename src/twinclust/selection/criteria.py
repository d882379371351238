"""AIC (Akaike 1974) and BIC (Schwarz 1978): −2 × log-likelihood, plus a price for each parameter."""

from math import fsum, inf, log, pi

import numpy as np

from twinclust.models.kmeans import KMeans
from twinclust.selection.sweep import Curve, Sweep, lowest


def by_aic(sweep: Sweep) -> Curve:
    """Each parameter costs 2. That is cheap, so AIC tends to pick too many clusters."""
    return by_criterion(sweep, "aic", price=2)


def by_bic(sweep: Sweep) -> Curve:
    """Each parameter costs the log of the number of rows."""
    return by_criterion(sweep, "bic", price=log(len(sweep.rows)))


def by_criterion(sweep: Sweep, name: str, price: float) -> Curve:
    """The lowest score of a Gaussian mixture, or of k-means if the estimator given is a `KMeans`."""
    measure, d = f"{name.upper()} (lower is better)", sweep.rows.shape[1]
    if not isinstance(sweep.given, KMeans):
        scores = {k: getattr(sweep.mixture(k), name)(sweep.rows) for k in sweep.each(name)}
        return Curve(lowest(scores), measure, scores, estimator=sweep.mixture(lowest(scores)))
    scores = {}
    for k in sweep.each(name):
        sizes = np.bincount(sweep.labels(k), minlength=k).tolist()
        scores[k] = -2 * kmeans_log_likelihood(sizes, sweep.cost(k), d) + price * (k * d + k)
    return Curve(lowest(scores), measure, scores)


def kmeans_log_likelihood(sizes: list[int], cost: float, d: int) -> float:
    """Read k-means as round Gaussians of one variance, each row wholly in one (Pelleg and Moore 2000)."""
    if not cost:
        return inf
    n, k = sum(sizes), len(sizes)
    variance = cost / (d * (n - k))
    membership = fsum(size * log(size / n) for size in sizes if size)
    return membership - n * d / 2 * log(2 * pi * variance) - d * (n - k) / 2
