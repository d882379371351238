"""The rows that a model keeps in order to compare new rows with them."""

from typing import Any

import numpy as np
from sklearn.utils import assert_all_finite

from twinclust.contract import inputs, kmeans, metrics
from twinclust.models.base import twin


def as_metric(metric: Any, p: Any = None) -> str:
    """One of our metrics. scikit-learn's scripts often spell Euclidean as Minkowski with p = 2."""
    if p is not None and p != 2:
        raise ValueError(f"p must be 2, which is Euclidean distance, not {p!r}")
    if isinstance(metric, str) and metric in ("minkowski", "l2"):
        return "euclidean"
    inputs.check_choice("metric", metric, metrics.METRICS)
    return metric


def tag_metric(tags: Any, metric: Any) -> Any:
    """Tell scikit-learn what input a metric takes, so that cross-validation cuts it up correctly."""
    tags.input_tags.pairwise = tags.input_tags.positive_only = metric == "precomputed"
    tags.input_tags.allow_nan = metric == "nan_euclidean"
    return tags


class Remembered:
    """Rows that must not change, and each twin's form of them. The fast one's keeps its tree or sketches."""

    def __init__(self, rows: np.ndarray, metric: str) -> None:
        self.rows, self.metric = rows, metric
        self.prepared: dict[str, Any] = {}

    def check(self, backend: str) -> None:
        """Refuse bad rows now, and not at the first question."""
        self.points(backend)
        if self.metric == "nan_euclidean":
            assert_all_finite(self.rows, allow_nan=True, input_name="X")
        if self.metric == "precomputed":
            assert_all_finite(np.minimum(self.rows.min(), 0), input_name="X")
            metrics.check_square(*self.rows.shape)
            metrics.as_distance(self.rows.min(), *divmod(int(self.rows.argmin()), len(self.rows)))

    def points(self, backend: str) -> Any:
        if self.metric not in kmeans.METRICS:
            return self.rows
        if backend not in self.prepared:
            self.prepared[backend] = twin(backend).prepare(self.rows, self.metric, "X")
        return self.prepared[backend]

    def __reduce__(self) -> tuple[Any, ...]:
        return Remembered, (self.rows, self.metric)
