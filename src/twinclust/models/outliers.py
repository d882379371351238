"""Outliers by k-means: the rows that lie outside every cluster of a reasonable size."""

from collections.abc import Iterator
from math import sqrt
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin

from twinclust.contract import inputs
from twinclust.contract.inputs import Chance
from twinclust.models.base import Estimator, TakesSparse, as_rng, fitting_rows, new_rows, running
from twinclust.models.input.blockwise import blockwise
from twinclust.models.input.fit_data import Problem, pose
from twinclust.models.starts.breathing import Refiner
from twinclust.models.starts.kmeans import plusplus_rows

FENCE = 3  # interquartile ranges above the upper quartile: Tukey's "far out"
MOST_CENTRES, ROWS_PER_CENTRE = 8, 12  # by default; the quartiles of fewer rows are mostly luck
MOST_FITS = 10  # a heavy tail offers a new small cluster for ever
MAX_ITER, TOL = 300, 1e-4
BLOCK = 1 << 20  # distances held at a time


class KMeansOutlierDetector(OutlierMixin, TakesSparse, Estimator):
    """Flags rows far from every centre, and clusters of a few rows. It has scikit-learn's outlier interface.

    k-means gives a far row a centre of its own. So small clusters and far rows are set aside, and the rest
    are clustered again. Each cluster then gets a radius from the quartiles of its rows' distances.

    Parameters
    ----------
    n_clusters : int or "auto"
        The number of centres. "auto" is 8, or fewer if that would leave a centre under 12 rows.
    min_cluster_size : int or "auto"
        A cluster of fewer rows is set aside. "auto" is √n or a fifth of n / k, whichever is less; at least 2.
    contamination : float or "auto"
        The share of the training rows to flag, up to 0.5. "auto" flags those outside every radius.
    random_state, metric, backend, n_jobs
        As for `KMeans`. With "cosine", distances are between rows scaled to length 1.

    Attributes
    ----------
    cluster_centers_ : array of shape (at most n_clusters, n_features)
    radii_ : array with a radius for each centre
    offset_ : float, the `score_samples` below which a row is an outlier; −1 for "auto"
    """

    def __init__(
        self,
        n_clusters: int | str = "auto",
        *,
        min_cluster_size: int | str = "auto",
        contamination: float | str = "auto",
        random_state: Any = None,
        metric: str = "euclidean",
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.min_cluster_size = min_cluster_size
        self.contamination = contamination
        self.random_state = random_state
        self.metric = metric
        self.backend = backend
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the clusters and their radii. `y` is ignored."""
        X = fitting_rows(self, X)
        k = self._count(X.shape[0])
        share = self.contamination
        if share != "auto" and not (isinstance(share, Real) and 0 < float(share) <= 0.5):
            raise ValueError(f'contamination must be "auto", or above 0 and at most 0.5, not {share!r}')
        with running(self.backend, self.n_jobs):
            problem = pose(self.backend, X, None, self.metric)
            self.cluster_centers_, self.radii_ = self._clusters(problem, k, as_rng(self.random_state))
            self.offset_ = -1.0
            if share != "auto":
                scores = -remoteness(problem, self.cluster_centers_, self.radii_)
                self.offset_ = float(np.quantile(scores, float(share)))
        return self

    @blockwise
    def score_samples(self, X: Any) -> np.ndarray:
        """Minus each row's least distance from a centre, counted in that cluster's radii."""
        X = new_rows(self, X, "radii_")
        with running(self.backend, self.n_jobs):
            return -remoteness(pose(self.backend, X, None, self.metric), self.cluster_centers_, self.radii_)

    def decision_function(self, X: Any) -> np.ndarray:
        """`score_samples` less `offset_`: negative for an outlier."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> np.ndarray:
        """−1 for an outlier and 1 for any other row."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def _count(self, n: int) -> int:
        if self.n_clusters == "auto":
            return max(1, min(MOST_CENTRES, n // ROWS_PER_CENTRE))
        inputs.check_cluster_count(self.n_clusters, n)
        return int(self.n_clusters)

    def _least_size(self, n: int, k: int) -> float:
        if self.min_cluster_size == "auto":
            return max(2, min(sqrt(n), n / k / 5))
        inputs.check_count('min_cluster_size, unless "auto",', self.min_cluster_size)
        return int(self.min_cluster_size)

    def _clusters(self, problem: Problem, k: int, rng: Chance) -> tuple[np.ndarray, np.ndarray]:
        """Centres and radii that the outliers have had no part in."""
        n = len(problem.points)
        least_size = self._least_size(n, k)
        rows, stray = np.arange(n), np.zeros(n, bool)
        for fits in range(1, MOST_FITS + 1):
            part = problem.part(rows) if fits > 1 else problem
            centres, labels = refined(part, min(k, len(rows)), rng)
            sizes = np.bincount(labels, minlength=len(centres))
            small = sizes < min(least_size, sizes.max())
            stray[rows[small[labels]]] = True
            centres = centres[~small]
            radii = fences(problem, centres, ~stray)
            inside = np.flatnonzero(~stray & (remoteness(problem, centres, radii) <= 1))
            settled = not sizes[small].any() and (fits > 1 or len(inside) == n)
            if settled or len(inside) <= n / 2:  # outliers are a minority
                break
            rows = inside
        return centres, radii


def refined(problem: Problem, k: int, rng: Chance) -> tuple[np.ndarray, np.ndarray]:
    """The centres and labels of `KMeans` with its defaults."""
    fit = problem.twin.RefinableLloyd(problem.points, plusplus_rows(problem, k, rng), None, problem.metric)
    Refiner(fit, problem.twin, rng, MAX_ITER, TOL).refine()
    return np.asarray(fit.centres), np.asarray(fit.labels)


def distance_blocks(problem: Problem, centres: np.ndarray) -> Iterator[np.ndarray]:
    """The distance from each row to each centre, some rows at a time."""
    n, step = len(problem.points), max(1, BLOCK // len(centres))
    for start in range(0, n, step):
        rows = problem.points if n <= step else problem.take(np.arange(start, min(start + step, n)))
        yield np.asarray(problem.twin.centre_distances(rows, centres))


def fences(problem: Problem, centres: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """For each centre, the fence on the distances of the counted rows that are nearest to it."""
    labels = np.asarray(problem.twin.nearest_centres(problem.points, centres))[counted]
    distances = np.concatenate([block.min(axis=1) for block in distance_blocks(problem, centres)])[counted]
    by_cluster = np.split(distances[labels.argsort()], np.bincount(labels).cumsum()[:-1])
    lower, upper = np.transpose([np.quantile(each, [0.25, 0.75]) for each in by_cluster])
    # A cluster of identical rows has no width, and any other row is far outside it.
    return np.maximum(upper + FENCE * (upper - lower), inputs.SMALLEST_SPREAD)


def remoteness(problem: Problem, centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Each row's least distance ÷ radius. Above 1, it is outside every cluster."""
    return np.concatenate([(block / radii).min(axis=1) for block in distance_blocks(problem, centres)])
