"""A smooth picture of where the rows are dense: the mixture, round or full, with the lowest BIC."""

from collections.abc import Callable
from math import inf, log, sqrt
from typing import Any, NamedTuple

import numpy as np
from sklearn.decomposition import PCA

from twinclust.contract.mixture import LAST_BITS, Mixture
from twinclust.selection.rows import unrounded
from twinclust.selection.sweep import Sweep

MOST_COLUMNS = 20  # wider rows are seen along this many principal axes
STRAY = 3  # a row is a stray if it is this many times as lonely as 95% of the rows are at most
ROUGH, FINE = {"max_iter": 30, "tol": 2e-3}, {"max_iter": 200, "tol": 2e-5}  # to compare; for the winner
REG_COVAR = 1e-5
STRONG = 6  # the lead in BIC that several Gaussians need over one: Kass and Raftery's "strong evidence"


class Landscape(NamedTuple):
    """A mixture, and the rows as it sees them: their values, components and numbers in the sweep."""

    bic: float
    mixture: Mixture
    points: np.ndarray
    labels: np.ndarray
    numbers: np.ndarray


def landscape(sweep: Sweep) -> Landscape:
    def make() -> Landscape:
        surveyor = sweep.keep("surveyor", lambda: Surveyor(sweep.of_kmeans()))
        shapes = [shape for shape in ("spherical", "full") if surveyor.score(1, shape) < inf]
        return min(map(surveyor.best, shapes), key=lambda each: each.bic)

    return sweep.keep(("landscape", sweep.ks[-1]), make)


def is_like_a_box(land: Landscape) -> bool:
    """Whether one uniform box, along the columns or the principal axes, beats the mixture on BIC."""
    n, d = land.points.shape
    turned = np.ptp(PCA(svd_solver="full").fit_transform(land.points), axis=0)
    turned = np.maximum(turned, sqrt(REG_COVAR) * turned.max())  # no flatter than a Gaussian may be
    log_volume = min(np.log(sides).sum() for sides in (np.ptp(land.points, axis=0), turned))
    return bool(2 * n * log_volume + 2 * d * log(n) + STRONG < land.bic)


class Surveyor:
    """Fits mixtures, each from a k-means fit of the sweep, to a view of the rows that cannot mislead them."""

    def __init__(self, sweep: Sweep) -> None:
        rows = unrounded(np.asarray(sweep.rows, float), sweep.ks[-1], sweep.generator())
        self.sweep, self.numbers = sweep, without_strays(sweep)
        self.project = projection(rows[self.numbers])
        self.points = self.project(rows[self.numbers])
        self.prepared = sweep.twin.prepare(self.points)

    def best(self, shape: str) -> Landscape:
        ks = self.sweep.each("valleys", range(1, self.sweep.ks[-1] + 1))
        score, k = min((self.score(k, shape) + STRONG * (k > 1), k) for k in ks)
        mixture = self.fit(k, shape, FINE).mixture
        labels = np.asarray(self.sweep.twin.likeliest_components(self.prepared, mixture))
        return Landscape(score, mixture, self.points, labels, self.numbers)

    def score(self, k: int, shape: str) -> float:
        """The BIC of a rough fit, or ∞ if one of its Gaussians has too few rows."""
        n, d = self.points.shape
        fit = self.sweep.keep((shape, k), lambda: self.fit(k, shape, ROUGH))
        if fit is None or round(min(fit.mixture.weights) * n) < self.fewest_rows(shape):
            return inf
        each = 1 + d + (d * (d + 1) // 2 if shape == "full" else 1)
        return -2 * n * fit.lower_bound + (len(fit.mixture.weights) * each - 1) * log(n)

    def fit(self, k: int, shape: str, effort: dict[str, Any]) -> Any:
        sizes = np.bincount(self.sweep.labels(k)[self.numbers], minlength=k)
        centres = self.sweep.model(k).cluster_centers_[sizes >= self.fewest_rows(shape)]
        if not len(centres):
            return None
        return self.sweep.twin.em(
            self.prepared, self.project(centres), None, shape, reg_covar=REG_COVAR, **effort
        )

    def fewest_rows(self, shape: str) -> int:
        """On fewer rows than this, a Gaussian can shrink to a spike and seem very likely."""
        n, d = self.points.shape
        return 2 * d + 4 if shape == "full" else min(max(n // 8, 2), 5)


def without_strays(sweep: Sweep) -> np.ndarray:
    """The numbers of the rows that have company. A far stray would take a Gaussian to itself."""
    loneliness = np.asarray(sweep.twin.k_distances(sweep.rows, min(3, len(sweep.rows) - 1)))
    usual = np.quantile(loneliness[loneliness > 0], 0.95) if loneliness.any() else 0.0  # repeats aside
    return np.flatnonzero(loneliness <= STRAY * usual)


def projection(rows: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Drop constant columns, which would flatter a full Gaussian, and keep at most MOST_COLUMNS axes."""
    varies = np.ptp(rows, axis=0) > 4 * LAST_BITS * abs(rows[0])
    if varies.sum() > MOST_COLUMNS:
        return PCA(min(MOST_COLUMNS, len(rows) - 1), random_state=0).fit(rows).transform
    return lambda table: table[:, varies] if varies.any() else table
