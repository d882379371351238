"""The list of ways to choose k, with what each one needs."""

from collections.abc import Callable
from inspect import signature
from typing import Any, NamedTuple

from twinclust.contract import inputs
from twinclust.models.kmeans import KMeans
from twinclust.models.mixture import GaussianMixture
from twinclust.models.prototypes import PrototypeModel
from twinclust.selection import auto
from twinclust.selection.canopy import by_canopies
from twinclust.selection.criteria import by_aic, by_bic
from twinclust.selection.dic import by_dic
from twinclust.selection.elbow import by_elbow
from twinclust.selection.evolution import by_evolution
from twinclust.selection.gap import by_gap
from twinclust.selection.hierarchical import by_hierarchy
from twinclust.selection.silhouette import by_silhouette
from twinclust.selection.stability import by_stability
from twinclust.selection.sweep import Curve, metric_of
from twinclust.selection.valleys import by_valleys


def is_kmeans(estimator: Any) -> bool:
    return estimator is None or (isinstance(estimator, KMeans) and estimator.metric == "euclidean")


def is_euclidean(estimator: Any) -> bool:
    return metric_of(estimator) == "euclidean" and not isinstance(estimator, PrototypeModel)


def has_likelihood(estimator: Any) -> bool:
    return is_kmeans(estimator) or isinstance(estimator, GaussianMixture)


def has_full_mixture(estimator: Any) -> bool:
    return has_likelihood(estimator) and getattr(estimator, "covariance_type", "full") == "full"


def has_cost(estimator: Any) -> bool:
    return metric_of(estimator) in ("euclidean", "cosine")


def has_rows(estimator: Any) -> bool:
    return metric_of(estimator) != "precomputed"


class Method(NamedTuple):
    """A function from a sweep to a curve, the most rows it reads by default, and the estimators it serves."""

    run: Callable[..., Curve]
    most_rows: int
    serves: Callable[[Any], bool] = is_kmeans
    can_say_one: bool = True

    def takes(self, option: str) -> bool:
        return option in list(signature(self.run).parameters)[1:]


METHODS = {
    "valleys": Method(by_valleys, 10_000, is_euclidean),
    "silhouette": Method(by_silhouette, 20_000, lambda estimator: True, can_say_one=False),
    "hierarchical": Method(by_hierarchy, 10_000, can_say_one=False),
    "evolution": Method(by_evolution, 10_000),
    "elbow": Method(by_elbow, 20_000, has_cost, can_say_one=False),
    "gap": Method(by_gap, 5_000),
    "stability": Method(by_stability, 5_000, has_rows),
    "canopy": Method(by_canopies, 20_000, can_say_one=False),
    "aic": Method(by_aic, 10_000, has_likelihood),
    "bic": Method(by_bic, 10_000, has_likelihood),
    "dic": Method(by_dic, 5_000, has_full_mixture),
}


def methods_for(method: Any, estimator: Any) -> dict[str, Method]:
    """The methods that a name, or a list of names, stands for with this estimator."""
    possible = [name for name, each in METHODS.items() if each.serves(estimator)]
    if method == "all":
        names = possible
    elif method == "auto":
        names = [
            name for name in (auto.FOR_OTHERS, auto.FOR_KMEANS)[is_kmeans(estimator)] if name in possible
        ]
    else:
        names = [method] if isinstance(method, str) else method
    for name in names or [method]:
        inputs.check_choice("method", name, [*METHODS, *(("auto", "all") if name is method else ())])
        if name not in possible:
            maker = type(estimator).__module__.partition(".")[0]
            raise ValueError(
                f"method {name!r} cannot judge {maker}'s {estimator!r}: use {', '.join(possible)} or auto"
            )
    return {name: METHODS[name] for name in names}
