"""What every model made of centres can do with new rows."""

from typing import Any

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin

from twinclust.models.base import Estimator, new_rows, running, twin
from twinclust.models.input.blockwise import blockwise
from twinclust.models.input.lazy import new_table, pose_anywhere


class CentreModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, Estimator):
    """A model whose `fit` sets `cluster_centers_`, and whose clusters are the rows nearest to each."""

    backend: str
    metric: str
    n_jobs: int | None
    cluster_centers_: np.ndarray

    @blockwise
    def predict(self, X: Any) -> np.ndarray:
        """The number of each row's nearest centre."""
        X = new_rows(self, X, "cluster_centers_")
        with running(self.backend, self.n_jobs):
            labels = twin(self.backend).nearest_centres(X, self.cluster_centers_, self.metric)
        return np.asarray(labels, np.int32)

    @blockwise
    def transform(self, X: Any) -> np.ndarray:
        """The distance from each row to each centre."""
        X = new_rows(self, X, "cluster_centers_")
        with running(self.backend, self.n_jobs):
            return np.asarray(twin(self.backend).centre_distances(X, self.cluster_centers_, self.metric))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of these rows about the fitted centres, so that higher is better."""
        X, sample_weight = new_table(self, X, sample_weight, "cluster_centers_")
        with running(self.backend, self.n_jobs):
            problem = pose_anywhere(self, X, sample_weight, self.metric)
            return -problem.twin.inertia(problem.points, self.cluster_centers_, problem.weights, self.metric)

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)
