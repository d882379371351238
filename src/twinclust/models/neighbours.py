"""k-nearest-neighbour prediction: ask the k nearest known rows, and let them vote or take their mean."""

from contextlib import suppress
from functools import cached_property, reduce
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from twinclust.contract import inputs
from twinclust.models.base import check_no_times
from twinclust.models.nearest import SEARCH_PARAMETERS, NeighbourSearch

WEIGHTS = ("uniform", "distance")
MOST_VOTES = 1 << 17  # rows × classes counted at a time, so that thousands of classes need little memory

PARAMETERS = f"""

    Parameters
    ----------
    n_neighbors : int
        How many rows to ask. Of rows equally far, the earliest are asked.
    weights : "uniform", "distance" or callable
        "distance" weighs a neighbour by 1 / its distance; any at distance 0 then decide alone.
        A callable turns an array of distances into weights of the same shape.{SEARCH_PARAMETERS}
    Attributes
    ----------
    X_fit_, y_fit_ : arrays, the training rows and their targets, which are the whole model
    """


class NeighbourModel(MultiOutputMixin, NeighbourSearch):
    """A model whose `fit` only remembers the rows and their targets."""

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: Any = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: Any = "minkowski",
        p: float | None = 2,
        metric_params: dict[str, Any] | None = None,
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.backend = backend
        self.n_jobs = n_jobs

    def _learn(self, X: Any, targets: np.ndarray) -> None:
        if not callable(self.weights) and self.weights is not None:
            inputs.check_choice("weights, unless callable,", self.weights, WEIGHTS)
        self._remember(X, len(targets))
        self.y_fit_ = targets

    def _ask(self, X: Any) -> tuple[np.ndarray, np.ndarray | None]:
        """Each row's neighbours, and their weights unless those are uniform."""
        distances, indices = self.kneighbors(X)
        if callable(self.weights):
            return indices, checked_weights(self.weights(distances), distances.shape)
        return indices, inverse_distances(distances) if self.weights == "distance" else None


class KNeighborsClassifier(ClassifierMixin, NeighbourModel):
    __doc__ = "The class with most votes among the nearest rows; in a tie, the nearest one's." + PARAMETERS

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Remember the rows of X and their classes. y may have a column for each of several outputs."""
        y = as_targets(y)
        y = column_or_1d(y, warn=True) if y.shape[1:] == (1,) else y
        if y.dtype.kind in "fc":
            check_classification_targets(y)  # refuses measurements, which are a regressor's
        outputs = as_outputs(y)
        self._learn(X, y.copy())
        self._outputs, self.outputs_2d_ = outputs, y.ndim == 2
        self.classes_ = [classes for classes, _ in outputs] if self.outputs_2d_ else outputs[0][0]
        return self

    @cached_property
    def _outputs(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return as_outputs(as_targets(self.y_fit_))

    def predict(self, X: Any) -> np.ndarray:
        """Each row's class. With X=None, each training row's, by the others' votes."""
        indices, weights = self._ask(X)
        found = [classes[winners(codes[indices], weights, len(classes))] for classes, codes in self._outputs]
        return np.column_stack(found) if len(found) > 1 else found[0]

    def predict_proba(self, X: Any) -> Any:
        """Each class's share of the votes, in the order of `classes_`. The largest is `predict`'s class."""
        indices, weights = self._ask(X)
        found = [shares(codes[indices], weights, len(classes)) for classes, codes in self._outputs]
        return found if len(found) > 1 else found[0]


class KNeighborsRegressor(RegressorMixin, NeighbourModel):
    __doc__ = "The mean target of the nearest rows." + PARAMETERS

    _renamed: ClassVar = {"_targets": "y_fit_"}

    def fit(self, X: Any, y: Any) -> Self:
        """Remember the rows of X and their targets. y may have a column for each of several outputs."""
        y = as_targets(y)
        check_no_times(y, "y")
        if y.dtype.kind not in "fiub" or not np.isfinite(y).all():
            y = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
        self._learn(X, y.astype(np.float64))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Each row's target. With X=None, each training row's, from the others."""
        indices, weights = self._ask(X)
        targets = np.asarray(self.y_fit_, float)[indices]
        if weights is None:
            return row_sums(targets) / indices.shape[1]
        weights = weights[..., None] if targets.ndim == 3 else weights
        return row_sums(targets * weights) / row_sums(weights)


def as_targets(y: Any) -> np.ndarray:
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")
    if np.ma.isMaskedArray(y) and np.ma.is_masked(y):
        raise ValueError("y has masked values: drop those rows, or fill them")
    targets = np.asarray(y)
    if targets.dtype == object and hasattr(y, "columns") and len(set(y.dtypes)) == 1:  # nullable
        targets = np.column_stack([y[name].to_numpy() for name in y.columns])
    if targets.ndim not in (1, 2) or not targets.size:
        raise ValueError(
            f"y should be a 1d array or a table, with a row for each of X's, not {targets.shape}"
        )
    # NumPy would turn the 1 of [1, "a"] into "1".
    if targets.dtype.kind == "U" and isinstance(y, list | tuple):
        given = np.array(y, object)
        return targets if all(isinstance(label, str) for label in given.flat) else given
    return targets


def as_outputs(y: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    return [as_classes(column) for column in y.reshape(len(y), -1).T]


def as_classes(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct labels, sorted if they can be and otherwise as they come, and each row's place in them."""
    if labels.dtype.kind in "iu" and 0 <= labels.min() <= labels.max() < len(labels):
        is_used = np.bincount(labels.astype(np.intp, copy=False)) > 0  # quicker than sorting
        return np.flatnonzero(is_used).astype(labels.dtype), (is_used.cumsum() - 1)[labels]
    if labels.dtype != object:
        return np.unique(labels, return_inverse=True)
    names = list(dict.fromkeys(labels))
    if any(name is None or str(name == name) != "True" for name in names):  # NaN, or pandas' NA
        raise ValueError("y has a missing label: drop those rows, or give them a class of their own")
    with suppress(TypeError):
        names = sorted(names)
    places = {name: place for place, name in enumerate(names)}
    return np.fromiter(names, object), np.fromiter(map(places.__getitem__, labels), np.intp)


def inverse_distances(distances: np.ndarray) -> np.ndarray:
    """In proportion to 1 / distance, but at most 1. Where the nearest is at 0 or ∞, its equals share all."""
    nearest = distances[:, :1]
    return np.divide(nearest, distances, out=np.ones_like(distances), where=distances != nearest)


def checked_weights(weights: Any, shape: tuple[int, ...]) -> np.ndarray:
    weights = np.asarray(weights, float)
    if weights.shape != shape or not (np.isfinite(weights).all() and weights.min() >= 0):
        raise ValueError("the weights function must give a finite weight, not negative, for each distance")
    if not weights.any(axis=1).all():
        raise ValueError("the weights function gave all the neighbours of some row a weight of zero")
    return weights


def row_sums(values: np.ndarray) -> np.ndarray:
    """Added nearest first. The order of NumPy's `sum` depends on the shape."""
    return reduce(np.add, values.swapaxes(0, 1))


def votes(codes: np.ndarray, weights: np.ndarray | None, classes: int) -> np.ndarray:
    """Each class's votes in each row, from the class of each neighbour."""
    cells = codes + np.arange(0, len(codes) * classes, classes)[:, None]
    counted = np.bincount(cells.ravel(), None if weights is None else weights.ravel(), len(codes) * classes)
    return counted.reshape(-1, classes)


def leaders(counted: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """In each row, the class of the nearest neighbour whose class has the most votes."""
    rows = np.arange(len(codes))
    return codes[rows, counted[rows[:, None], codes].argmax(axis=1)]


def winners(codes: np.ndarray, weights: np.ndarray | None, classes: int) -> np.ndarray:
    found, step = np.empty(len(codes), np.intp), 1 + MOST_VOTES // classes
    for start in range(0, len(codes), step):
        part = slice(start, start + step)
        counted = votes(codes[part], None if weights is None else weights[part], classes)
        found[part] = leaders(counted, codes[part])
    return found


def shares(codes: np.ndarray, weights: np.ndarray | None, classes: int) -> np.ndarray:
    """The winner of a tie gains one last bit, because scikit-learn promises that `argmax` finds it."""
    counted = votes(codes, weights, classes)
    result = counted / (codes.shape[1] if weights is None else row_sums(weights)[:, None])
    winning = np.arange(len(codes)), leaders(counted, codes)
    highest = result[winning]
    is_tied = (result == highest[:, None]).sum(axis=1) > 1
    result[winning] = np.where(is_tied, np.nextafter(highest, 1), highest)
    return result
