"""Outliers by k-means: the rows that lie outside every cluster of a reasonable size."""

from math import sqrt
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin

from twinclust.contract import inputs
from twinclust.contract.inputs import Chance
from twinclust.models.base import Estimator, TakesSparse, as_rng, fitting_rows, new_rows, running
from twinclust.models.fences import Summary, fences, remoteness, touching
from twinclust.models.input.blockwise import blockwise
from twinclust.models.input.fit_data import Problem, pose
from twinclust.models.starts.breathing import Refiner
from twinclust.models.starts.kmeans import plusplus_rows

MOST_CENTRES, ROWS_PER_CENTRE = 8, 12  # by default; the quartiles of fewer rows are mostly luck
MOST_FITS = 10  # a heavy tail offers a new small cluster for ever
MAX_ITER, TOL = 300, 1e-4


class KMeansOutlierDetector(OutlierMixin, TakesSparse, Estimator):
    """Flags rows far from every centre, and clusters of a few rows. It has scikit-learn's outlier interface.

    k-means gives a far row a centre of its own. So small clusters and far rows are set aside, and the rest
    are clustered again. Each group of clusters then gets a radius from the quartiles of its rows' distances.

    Parameters
    ----------
    n_clusters : int or "auto"
        The number of centres. "auto" is 8, or fewer if that would leave a centre under 12 rows, and groups
        the clusters that touch. With a number, each cluster is a group by itself.
    min_cluster_size : int or "auto"
        A cluster of fewer rows is set aside. "auto" is √n or a fifth of n / k, whichever is less; at least 2.
        It also sets aside clusters that touch no others and together have under 2√n rows, and under a third
        of the largest such group's.
    contamination : float or "auto"
        The share of the training rows to flag, up to 0.5. "auto" flags those outside every radius.
    random_state, metric, backend, n_jobs
        As for `KMeans`. With "cosine", distances are between rows scaled to length 1.

    Attributes
    ----------
    cluster_centers_ : array of shape (at most n_clusters, n_features)
    groups_, sizes_ : arrays, each centre's group and number of rows; only `n_clusters="auto"` needs them
    radii_ : array with a radius for each group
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
            summary, self.radii_ = self._clusters(problem, k, as_rng(self.random_state))
            self.cluster_centers_, self.sizes_, self.groups_ = summary
            self.offset_ = -1.0
            if share != "auto":
                scores = -remoteness(problem, summary, self.radii_)
                self.offset_ = float(np.quantile(scores, float(share)))
        return self

    @blockwise
    def score_samples(self, X: Any) -> np.ndarray:
        """Minus each row's least distance from a group, counted in that group's radii."""
        X = new_rows(self, X, "radii_")
        summary = Summary.ungrouped(self.cluster_centers_)
        if hasattr(self, "groups_"):
            summary = Summary(self.cluster_centers_, np.asarray(self.sizes_), np.asarray(self.groups_))
        elif len(self.radii_) != len(self.cluster_centers_):
            raise ValueError("these centres share their radii, so set groups_ and sizes_ too")
        with running(self.backend, self.n_jobs):
            return -remoteness(pose(self.backend, X, None, self.metric), summary, self.radii_)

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

    def _in_small_group(self, n: int, summary: Summary) -> np.ndarray:
        """Which centres belong to a few rows that lie apart from many."""
        if self.min_cluster_size != "auto":
            return np.zeros(len(summary.centres), bool)
        totals = np.bincount(summary.groups, summary.sizes)
        return np.asarray(totals < min(2 * sqrt(n), totals.max() / 3))[summary.groups]

    def _clusters(self, problem: Problem, k: int, rng: Chance) -> tuple[Summary, np.ndarray]:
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
            groups = touching(problem, centres[~small], ~stray)
            apart = self._in_small_group(n, Summary(centres[~small], sizes[~small], groups))
            small[~small] = apart
            stray[rows[small[labels]]] = True
            if self.n_clusters != "auto":
                groups = np.arange(len(groups))
            summary = Summary(
                centres[~small], sizes[~small], np.unique(groups[~apart], return_inverse=True)[1]
            )
            radii = fences(problem, summary, ~stray)
            inside = np.flatnonzero(~stray & (remoteness(problem, summary, radii) <= 1))
            settled = not sizes[small].any() and (fits > 1 or len(inside) == n)
            if settled or len(inside) <= n / 2:  # outliers are a minority
                break
            rows = inside
        return summary, radii


def refined(problem: Problem, k: int, rng: Chance) -> tuple[np.ndarray, np.ndarray]:
    """The centres and labels of `KMeans` with its defaults."""
    fit = problem.twin.RefinableLloyd(problem.points, plusplus_rows(problem, k, rng), None, problem.metric)
    Refiner(fit, problem.twin, rng, MAX_ITER, TOL).refine()
    return np.asarray(fit.centres), np.asarray(fit.labels)
