"""The k-modes and k-prototypes estimators: code the table, run from each start, keep the best, decode it."""

import warnings
from collections.abc import Iterator
from itertools import islice
from math import fsum, inf
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from twinclust.contract import inputs
from twinclust.contract.mixed import Mixed, as_gamma
from twinclust.contract.results import Partition
from twinclust.models.base import Estimator, as_rng, in_column_order, progress_bar, running, twin
from twinclust.models.input.blockwise import blockwise
from twinclust.models.input.categorical import (
    Coding,
    are_codes,
    as_arrays,
    as_columns,
    blanked,
    find_categorical,
    gaps,
    named_columns,
)
from twinclust.models.input.fit_data import as_sample_weights
from twinclust.models.own_dissimilarity import OwnPrototypes, dissimilarities, own_function
from twinclust.models.starts.prototypes import STARTS, MixedProblem

# A start is dropped if this many more steps like its last would leave it behind. More is slower and safer.
PATIENCE = 30


class PrototypeModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, Estimator):
    """What k-modes and k-prototypes share. New rows need only the centres, `categorical_` and `gamma_`."""

    def __init__(
        self,
        n_clusters: int = 8,
        max_iter: int = 100,
        *,
        cat_dissim: Any = None,
        init: Any = "cao",
        n_init: int = 30,
        verbose: bool | int = False,
        random_state: Any = None,
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_iter = max_iter
        self.cat_dissim = cat_dissim
        self.init = init
        self.n_init = n_init
        self.verbose = verbose
        self.random_state = random_state
        self.backend = backend
        self.n_jobs = n_jobs

    @blockwise
    def predict(self, X: Any, categorical: Any = None) -> np.ndarray:
        """The number of each row's nearest centre. `categorical`, if given, must be as in `fit`."""
        with running(self.backend, self.n_jobs):
            table, centres, gamma = self._against_centres(X)
            if categorical is not None:
                width = np.shape(self._centroids())[1]
                if named_columns(categorical, X, width) != (used := self._rule(width)[0]):
                    raise ValueError(f"categorical must be the columns used in fit, {used}")
            if any(self._functions()):
                return self._distances(table, centres, gamma).argmin(axis=1).astype(np.int32)
            return np.asarray(twin(self.backend).nearest_prototypes(table, centres, gamma), np.int32)

    @blockwise
    def transform(self, X: Any) -> np.ndarray:
        """The dissimilarity of each row to each centre: squared distance + γ × mismatches."""
        with running(self.backend, self.n_jobs):
            return self._distances(*self._against_centres(X))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the cost of these rows about the fitted centres, so that higher is better."""
        with running(self.backend, self.n_jobs):
            table, centres, gamma = self._against_centres(X)
            weights = as_sample_weights(self.backend, sample_weight, len(table.codes))
            if any(self._functions()):
                costs = self._distances(table, centres, gamma).min(axis=1)
                return -fsum(costs if weights is None else costs * weights)
            return -twin(self.backend).Prototypes(table, centres, gamma, weights).inertia

    def _functions(self) -> Mixed:
        """The user's own dissimilarities, of numbers and of categories. None is the usual one."""
        return Mixed(
            *(own_function(name, getattr(self, name, None)) for name in ("num_dissim", "cat_dissim"))
        )

    def _distances(self, table: Mixed, centres: Mixed, gamma: float) -> np.ndarray:
        if any(functions := self._functions()):
            return dissimilarities(twin(self.backend), functions, table, centres, gamma)
        return np.asarray(twin(self.backend).prototype_distances(table, centres, gamma))

    def _fit(self, X: Any, columns: list[Any], categorical: list[int], gamma: Any, weights: Any) -> Self:
        inputs.check_cluster_count(self.n_clusters, len(columns[0]))
        inputs.check_count("max_iter", self.max_iter, least=0)
        inputs.check_count("n_init", self.n_init)
        coding = Coding(twin(self.backend), len(columns), categorical)
        with (
            running(self.backend, self.n_jobs),
            progress_bar(self.verbose, "prototypes", "iterations") as bar,
        ):
            weights = as_sample_weights(self.backend, weights, len(columns[0]))
            problem = MixedProblem(coding.twin, coding.sort(coding.encode(columns)), weights, gamma)
            starts = self._starts(problem, coding, X)
            problem.best, costs = self._run(problem, next(starts), inf, bar)
            for centres in starts:
                partition, its_costs = self._run(problem, centres, problem.best.inertia, bar)
                if partition.inertia < problem.best.inertia:
                    problem.best, costs = partition, its_costs
        best, weightless = problem.best, problem.odds[:, None] == 0
        unknown = Mixed(*((half | weightless).all(axis=0) for half in gaps(problem.table)))
        self._keep(X, coding.decode(blanked(as_arrays(best.centres), unknown)), categorical, problem.gamma)
        self._categories = coding.categories if any(self._functions()) else None
        self.labels_ = np.asarray(best.labels, np.int32)
        self.cost_ = self.inertia_ = best.inertia
        self.n_iter_, self.epoch_costs_ = best.iterations, costs
        if best.inertia == 0:
            found = np.count_nonzero(np.bincount(self.labels_, problem.weights))
            if found < self.n_clusters:
                message = f"{found} centres match every row of X, fewer than n_clusters={self.n_clusters}"
                warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return self

    def _starts(self, problem: MixedProblem, coding: Coding, X: Any) -> Iterator[Mixed]:
        init = in_column_order(self.init, X)
        if isinstance(init, str):
            inputs.check_choice("init", init.lower(), tuple(STARTS))
            starts = STARTS[init.lower()](problem, self.n_clusters, as_rng(self.random_state))
            # A Python function is called for every row, so there Cao's own start has to do.
            is_single = init.lower() == "cao" and not coding.numeric and any(self._functions())
            return islice(starts, 1 if is_single else self.n_init)
        if isinstance(init, list) and [np.ndim(np.array(half, object)) for half in init] == [2, 2]:
            halves = as_columns(init[0], "init") + as_columns(init[1], "init")  # [numbers, categories]
            inputs.check_columns("two halves of init", len(halves), len(coding.numeric + coding.categorical))
            init = np.array([halves[i] for i in np.argsort(coding.numeric + coding.categorical)], object).T
        columns = as_columns(init, "init")
        inputs.check_columns("centres in init", len(columns), len(coding.numeric + coding.categorical))
        if len(columns[0]) != self.n_clusters:
            raise ValueError(f"init gives {len(columns[0])} centres, but n_clusters={self.n_clusters}")
        return iter([problem.complete(coding.encode(columns))])

    def _run(
        self, problem: MixedProblem, centres: Mixed, rival: float, bar: Any
    ) -> tuple[Partition, list[float]]:
        """Iterate from one start, giving up if it has no prospect of a cost below the rival's."""
        if any(functions := self._functions()):
            fit = OwnPrototypes(problem, centres, functions)
        else:
            fit = problem.twin.Prototypes(problem.points, centres, problem.gamma, problem.weights)
        costs = [fit.inertia]
        while fit.iterations < self.max_iter and fit.changed:
            fit.update()
            fit.assign()
            costs.append(fit.inertia)
            if bar is not None:
                bar.update()
            if fit.inertia - rival > PATIENCE * max(0, costs[-2] - costs[-1]):
                break
        return fit.partition(), costs

    def _keep(self, X: Any, centres: np.ndarray, categorical: list[int], gamma: float) -> None:
        """Store the centres in the form that X came in."""
        validate_data(self, X, skip_check_array=True)
        if not categorical:
            centres = centres.astype(float)
        elif type(X) is np.ndarray and len(categorical) == X.shape[1]:
            centres = centres.astype(X.dtype)
        self.cluster_centers_ = self.cluster_centroids_ = centres
        self.categorical_, self.gamma_ = categorical, gamma
        if hasattr(X, "iloc"):
            self.cluster_centers_ = type(X)(centres, columns=X.columns).infer_objects()

    def _against_centres(self, X: Any) -> tuple[Mixed, Mixed, float]:
        """New rows and the centres in one coding, and γ. A column that the centres lack is left out."""
        centroids = self._centroids()
        is_plain = type(centroids) is np.ndarray and not hasattr(self, "feature_names_in_")
        is_plain = is_plain and not any(self._functions())
        if is_plain and are_codes(X, centroids) and len(self._rule(X.shape[1])[0]) == X.shape[1]:
            return Mixed(None, X), Mixed(None, centroids), self._rule(X.shape[1])[1]
        columns, centre_columns = as_columns(X), as_columns(centroids, "centres")
        validate_data(self, X, reset=False, skip_check_array=True)
        inputs.check_columns("centres", len(centre_columns), len(columns))
        categorical, gamma = self._rule(len(columns))
        coding = Coding(twin(self.backend), len(columns), categorical)
        if fitted := getattr(self, "_categories", None):  # cat_dissim needs the codes of the fit
            coding.categories = [list(known) for known in fitted]
        centres, table = coding.encode(centre_columns), coding.encode(columns)
        unknown = Mixed(*(half.all(axis=0) for half in gaps(centres)))
        if any(half.any() for half in unknown):
            table = blanked(table, unknown)
            centres = Mixed(*map(np.where, unknown, (0.0, 0), centres))
        return table, centres, gamma

    def _centroids(self) -> Any:
        """The centres, under either of their names."""
        if hasattr(self, "cluster_centroids_"):
            return self.cluster_centroids_
        check_is_fitted(self, "cluster_centers_")
        return self.cluster_centers_

    def _rule(self, width: int) -> tuple[list[int], float]:
        """Which columns are categories, and the cost of a mismatch."""
        return self.categorical_, self.gamma_

    @property
    def _n_features_out(self) -> int:
        return len(self._centroids())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class KModes(PrototypeModel):
    """k-modes clustering: every column is a category, and the cost is a count of mismatches.

    Parameters
    ----------
    n_clusters : int
        The number of centres.
    max_iter : int
        The most iterations from one start.
    cat_dissim : callable or None
        In place of a count of mismatches: `f(centres, row, X=, membship=)`, on codes, as in kmodes.
    init : "cao", "huang", "random" (in any letter case) or a table
        The starting centres. A table is in the values and column order of X.
    n_init : int
        How many starts to try, unless `init` is a table. "cao" gives the same result whatever the seed.
    verbose, random_state, backend, n_jobs
        As for `KMeans`.

    Attributes
    ----------
    cluster_centroids_ : array of shape (n_clusters, n_features), in the values and column order of X
    cluster_centers_ : the same, as a DataFrame if X was one
    labels_ : array of shape (n_samples,), each row's nearest centre
    cost_, inertia_ : float, the weighted sum of dissimilarities
    n_iter_ : int, how often the centres were moved
    epoch_costs_ : list of float, the cost at the start and after each iteration
    """

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X. None, NaN, NaT and NA are missing. `y` is ignored."""
        columns = as_columns(X)
        return self._fit(X, columns, list(range(len(columns))), 1.0, sample_weight)

    def _rule(self, width: int) -> tuple[list[int], float]:
        return list(range(width)), 1.0


class KPrototypes(PrototypeModel):
    """k-prototypes clustering of numbers and categories: the cost is squared distance + γ × mismatches.

    It has the parameters and attributes of `KModes`, and also these. Here "cao" draws at random.

    Parameters
    ----------
    gamma : float or None
        The cost of one mismatch. None means half the mean variance of the numeric columns; once fitted,
        the attribute reads as that number.
    num_dissim : callable or None
        In place of the squared distance: `f(centres, row)`, on the numeric columns.
    categorical : places, names, a mask, or None
        The columns that hold categories. None means those that do not hold numbers. `fit` takes it too.

    Attributes
    ----------
    categorical_ : list of int, the places of the categorical columns
    gamma_ : float, the γ that was used
    """

    def __init__(
        self,
        n_clusters: int = 8,
        max_iter: int = 100,
        *,
        num_dissim: Any = None,
        cat_dissim: Any = None,
        init: Any = "cao",
        n_init: int = 10,
        gamma: float | None = None,
        categorical: Any = None,
        verbose: bool | int = False,
        random_state: Any = None,
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        common = {"verbose": verbose, "random_state": random_state, "backend": backend, "n_jobs": n_jobs}
        super().__init__(n_clusters, max_iter, cat_dissim=cat_dissim, init=init, n_init=n_init, **common)
        self.num_dissim = num_dissim
        self.gamma = gamma
        self.categorical = categorical

    @property
    def gamma(self) -> float | None:
        """As given or, if that was None, as fitted: where users of the kmodes package look for it."""
        given = vars(self)["gamma"]
        return getattr(self, "gamma_", None) if given is None else given

    @gamma.setter
    def gamma(self, value: float | None) -> None:
        self.__dict__["gamma"] = value

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters as given, so that a clone or a second fit chooses its own γ."""
        return super().get_params(deep) | {"gamma": vars(self)["gamma"]}

    def fit(self, X: Any, y: Any = None, categorical: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X. None, NaN, NaT and NA are missing. `y` is ignored."""
        given = vars(self)["gamma"]
        columns, gamma = as_columns(X), None if given is None else as_gamma(given)
        return self._fit(X, columns, self._places(X, columns, categorical), gamma, sample_weight)

    @classmethod
    def from_centres(cls, centres: Any, gamma: float, categorical: Any = None, **options: Any) -> Self:
        """A model that places new rows as the one that had these centres did. For k-modes, γ is 1."""
        columns = as_columns(centres, "centres")
        model = cls(len(columns[0]), init=centres, gamma=gamma, categorical=categorical, **options)
        coding = Coding(twin(model.backend), len(columns), model._places(centres, columns, None))
        model._keep(centres, coding.decode(coding.encode(columns)), coding.categorical, as_gamma(gamma))
        return model

    def _places(self, X: Any, columns: list[Any], categorical: Any) -> list[int]:
        chosen = self.categorical if categorical is None else categorical
        return find_categorical(X, columns) if chosen is None else named_columns(chosen, X, len(columns))
