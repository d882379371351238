"""The mean shift estimator, and its choices of a bandwidth and of seeds."""

from math import fsum
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin

from twinclust.contract import inputs
from twinclust.contract.labels import NOISE
from twinclust.models.base import (
    Estimator,
    as_array,
    as_rng,
    fitting_rows,
    in_column_order,
    new_rows,
    numpy_rng,
    running,
    twin,
)


class MeanShift(ClusterMixin, Estimator):
    """A cluster at each peak of the density, however many there are.

    Parameters
    ----------
    bandwidth : float or None
        The radius of the window. None takes it from `estimate_bandwidth`.
    seeds : array of shape (n_seeds, n_features) or None
        Where the windows start. None starts one at every row, unless `bin_seeding` is set.
    bin_seeding : bool
        Start one window in each occupied cell of a grid, which is far quicker.
    min_bin_freq : int
        The rows that a cell needs, to count as occupied.
    cluster_all : bool
        If False, a row that is farther than the bandwidth from every peak is labelled −1.
    max_iter : int
        The most steps from one seed.
    backend, n_jobs
        As in `KMeans`.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features), the peaks, highest first
    labels_ : array of shape (n_samples,), each row's nearest peak
    bandwidth_ : float, the bandwidth that was used
    n_iter_ : int, the most steps from any seed
    """

    def __init__(
        self,
        *,
        bandwidth: float | None = None,
        seeds: Any = None,
        bin_seeding: bool = False,
        min_bin_freq: int = 1,
        cluster_all: bool = True,
        max_iter: int = 300,
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.bandwidth = bandwidth
        self.seeds = seeds
        self.bin_seeding = bin_seeding
        self.min_bin_freq = min_bin_freq
        self.cluster_all = cluster_all
        self.max_iter = max_iter
        self.backend = backend
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the peaks of the rows of X. `y` is ignored."""
        seeds, bandwidth = in_column_order(self.seeds, X), self.bandwidth
        X, pair = fitting_rows(self, X), twin(self.backend)
        inputs.check_count("min_bin_freq", self.min_bin_freq)
        with running(self.backend, self.n_jobs):
            points = pair.prepare(X, name="X")
            if bandwidth is None:
                bandwidth = estimate_bandwidth(X, backend=self.backend)
            inputs.check_not_negative("bandwidth", bandwidth)
            if seeds is None and self.bin_seeding and bandwidth:
                seeds = bin_seeds(X, bandwidth, self.min_bin_freq)
            modes = pair.mean_shift(points, bandwidth, seeds, self.max_iter)
            self.cluster_centers_, self.n_iter_ = np.array(modes.centres), modes.iterations
            self.bandwidth_ = float(bandwidth)
            self.labels_ = np.asarray(pair.nearest_centres(points, modes.centres), np.int32)
            if not self.cluster_all:
                distances = np.ravel(pair.nearest_neighbors(modes.centres, 1, points).distances)
                self.labels_[distances > bandwidth] = NOISE
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The number of each row's nearest peak."""
        X = new_rows(self, X, "cluster_centers_")
        with running(self.backend, self.n_jobs):
            return np.asarray(twin(self.backend).nearest_centres(X, self.cluster_centers_), np.int32)


def estimate_bandwidth(
    X: Any,
    *,
    quantile: float = 0.3,
    n_samples: int | None = None,
    random_state: Any = 0,
    backend: str = "fast",
    n_jobs: int | None = None,
) -> float:
    """The mean radius at which a row's window holds this `quantile` of the rows, or of a sample of them."""
    X = as_array(X)
    inputs.check_not_negative("quantile", quantile)
    if quantile > 1:
        raise ValueError(f"quantile must be from 0 to 1, not {quantile!r}")
    if n_samples is not None:
        inputs.check_count("n_samples", n_samples)
        X = X[numpy_rng(as_rng(random_state)).permutation(len(X))[:n_samples]]
    others = int(len(X) * quantile) - 1  # a window holds its own row too
    with running(backend, n_jobs):
        return fsum(twin(backend).k_distances(X, others)) / len(X) if others > 0 else 0.0


def bin_seeds(X: np.ndarray, size: float, least: int) -> np.ndarray:
    """The centre of each cell of a grid that holds at least so many rows."""
    cells = np.round(np.divide(X, size, dtype=float))
    order = np.lexsort(cells.T)
    cells = cells[order]
    starts = np.flatnonzero(np.append(True, (cells[1:] != cells[:-1]).any(axis=1)))
    starts = starts[np.diff(starts, append=len(X)) >= least]
    if not len(starts):
        raise ValueError(
            f"no cell of the grid holds min_bin_freq={least} rows: lower it, or widen the bandwidth"
        )
    seeds = cells[starts] * size
    # In many columns a cell's corners reach beyond the window at its centre, so one of its rows stands in.
    members = X[order[starts]]
    is_far = np.linalg.norm(members - seeds, axis=1) > size
    seeds[is_far] = members[is_far]
    return seeds
