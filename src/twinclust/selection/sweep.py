"""The fits that every way of choosing k shares, and the curve that each one returns."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from math import fsum, isnan
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import OutlierMixin, clone

from twinclust.models.base import as_array, twin
from twinclust.models.hierarchies import Hierarchy
from twinclust.models.kmeans import KMeans
from twinclust.models.mixture import GaussianMixture

MIXTURE_TOL = 1e-4  # surplus components creep for hundreds of iterations, and gain next to nothing


class Curve(NamedTuple):
    """One method's scores, and the k that it picks."""

    k: int
    measure: str  # what the scores are, and which way is better
    scores: dict[int, float]
    errors: dict[int, float] | None = None
    threshold: float | None = None
    estimator: Any = None  # the model that the method vouches for, if it is not the sweep's
    notes: tuple[str, ...] = ()


def highest(scores: dict[int, float]) -> int:
    """The k with the highest score: the smallest if several tie, and 1 if none has a score."""
    return max((k for k in sorted(scores) if not isnan(scores[k])), key=scores.__getitem__, default=1)


def lowest(scores: dict[int, float]) -> int:
    return highest({k: -score for k, score in scores.items()})


def count_parameter(estimator: Any) -> str:
    """What an estimator calls k."""
    if isinstance(estimator, type):
        raise ValueError(f"estimator must be an instance, such as {estimator.__name__}(), and not the class")
    parameters = estimator.get_params(deep=False) if hasattr(estimator, "get_params") else {}
    is_clusterer = hasattr(estimator, "fit_predict") and not isinstance(estimator, OutlierMixin)
    for name in ("n_clusters", "n_components"):
        if is_clusterer and name in parameters:
            return name
    raise ValueError(f"estimator must be a clusterer with n_clusters or n_components, not {estimator!r}")


def metric_of(estimator: Any) -> str:
    return getattr(estimator, "metric", None) or "euclidean"


@dataclass
class Sweep:
    """Some rows, the values of k to try, and each fit once it has been asked for. `ks` starts with 1."""

    rows: Any
    ks: list[int]
    given: Any  # the user's estimator, or None for k-means
    seed: int
    backend: str
    bar: Any
    kept: dict[Any, Any] = field(default_factory=dict)

    @property
    def twin(self) -> ModuleType:
        return twin(self.backend)

    @property
    def metric(self) -> str:
        return metric_of(self.given)

    def of_kmeans(self) -> "Sweep":
        """This sweep if it is of k-means, and otherwise a k-means sweep of the same rows."""
        return (
            self
            if self.given is None or isinstance(self.given, KMeans)
            else replace(self, given=None, kept={})
        )

    def generator(self) -> np.random.RandomState:
        """Each method draws from a fresh one, so its answer does not depend on which others ran."""
        return np.random.RandomState(self.seed)

    def each(self, task: str, ks: Iterable[int] | None = None) -> Iterator[int]:
        """The values of k, counted on the progress bar."""
        for k in self.ks if ks is None else ks:
            self.bar.set_postfix_str(f"{task}, k = {k} of {self.ks[-1]}", refresh=False)
            self.bar.update()
            yield k

    def nearest_k(self, count: int) -> int:
        """The value in the range that is nearest to a count. Several clusters never become one."""
        return min(self.ks[1:] if count > 1 and self.ks[1:] else [1], key=lambda k: abs(k - count))

    def keep(self, key: Any, make: Callable[[], Any]) -> Any:
        if key not in self.kept:
            self.kept[key] = make()
        return self.kept[key]

    def estimator(self, k: int) -> Any:
        """An unfitted model of k clusters."""
        model = KMeans() if self.given is None else clone(self.given)
        own = model.get_params(deep=False)
        settings: dict[str, Any] = {count_parameter(model): k, "distance_threshold": None}
        if self.backend != "fast":
            settings["backend"] = self.backend
        if own.get("random_state") is None:
            settings["random_state"] = self.seed
        return model.set_params(**{name: value for name, value in settings.items() if name in own})

    def model(self, k: int) -> Any:
        return self.keep(("model", k), lambda: self.estimator(k).fit(self.rows))

    def labels(self, k: int) -> np.ndarray:
        if isinstance(self.given, Hierarchy):  # one tree holds every k
            return self.model(1).cut(k)
        model = self.model(k)
        return np.asarray(model.labels_ if hasattr(model, "labels_") else model.predict(self.rows))

    def cost(self, k: int) -> float:
        """The model's own inertia or, if it has none, the squared distances to its clusters' means."""
        if not isinstance(self.given, Hierarchy) and hasattr(self.model(k), "inertia_"):
            return float(self.model(k).inertia_)
        return fsum(part.inertia for part in self.centred(self.labels(k)))

    def centred(self, labels: np.ndarray) -> list[Any]:
        """For each cluster, the `Partition` that holds its mean and its inertia."""
        rows = as_array(self.rows)
        groups = (rows[labels == label] for label in np.unique(labels))
        return [self.twin.lloyd(group, group[:1], None, self.metric, 1) for group in groups]

    def mixture(self, k: int) -> GaussianMixture:
        """The user's mixture of k Gaussians, or else one with full covariances that starts from k-means."""
        if isinstance(self.given, GaussianMixture):
            return self.model(k)
        centres = self.model(k).cluster_centers_
        mixture = GaussianMixture(k, tol=MIXTURE_TOL, means_init=centres, backend=self.backend)
        return self.keep(("mixture", k), lambda: mixture.fit(self.rows))
