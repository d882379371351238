"""scikit-learn's interface to the search: the nearest rows, those within a radius, and their graphs."""

import sys
from copy import deepcopy
from functools import cached_property
from math import inf
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.utils.validation import check_is_fitted

from twinclust.contract import inputs
from twinclust.contract.metrics import find_metric
from twinclust.contract.neighbours import Neighbours, RadiusGraph
from twinclust.models.base import Estimator, TakesGraph, running
from twinclust.models.remembered import Remembered, check_search_hints, remember

MODES = ("connectivity", "distance")

SEARCH_PARAMETERS = """
    algorithm, leaf_size : as in scikit-learn
        They are checked, but cannot change the answer.
    metric : str or callable
        Any of docs/metrics.md. With "precomputed", X holds each row's distances to the fitted rows.
    p : float
        Minkowski's power: 1 is Manhattan distance, and 2 is Euclidean.
    metric_params : dict or None
        The metric's other parameters.
    backend : "fast" or "reference"
        Which twin finds the neighbours.
    n_jobs : int or None
        The most threads to use. None means every core that the process is allowed.
"""


class NeighbourSearch(TakesGraph, Estimator):
    """A model that remembers its rows, and finds the nearest of them. Of rows equally far, the earliest."""

    X_fit_: np.ndarray
    n_neighbors: int
    algorithm: str
    leaf_size: int
    metric: Any
    p: float | None
    metric_params: dict[str, Any] | None
    backend: str
    n_jobs: int | None

    def kneighbors(self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        """The distances to each row's neighbours and their numbers, nearest first.

        With no X, each fitted row's neighbours among the others.
        """
        distances, indices = self._search(self._encode(X), n_neighbors)
        return (distances, indices) if return_distance else indices

    def kneighbors_graph(
        self, X: Any = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> csr_matrix:
        """`kneighbors` as a sparse matrix, which holds 1 or the distance for each neighbour."""
        return self._as_matrix(self._nearest(self._encode(X), n_neighbors), mode)

    def _search(self, rows: np.ndarray | None, k: int | None) -> Neighbours:
        with running(self.backend, self.n_jobs):
            return self._known.nearest(self.backend, self.n_neighbors if k is None else k, rows)

    def _nearest(self, rows: np.ndarray | None, k: int | None) -> RadiusGraph:
        distances, indices = self._search(rows, k)
        starts = np.arange(0, indices.size + 1, indices.shape[1])
        return RadiusGraph(distances.ravel(), indices.ravel(), starts)

    def _as_matrix(self, graph: RadiusGraph, mode: str) -> csr_matrix:
        inputs.check_choice("mode", mode, MODES)
        values = graph.distances if mode == "distance" else np.ones(len(graph.indices))
        return csr_matrix((values, graph.indices, graph.starts), (len(graph.starts) - 1, len(self._known)))

    def _encode(self, X: Any) -> np.ndarray | None:
        if not hasattr(self, "X_fit_"):
            check_is_fitted(self, "X_fit_")
        return None if X is None else self._known.encode(X, self)

    def _remember(self, X: Any, target_count: int | None = None) -> None:
        if self.n_neighbors is not None:
            inputs.check_count("n_neighbors", self.n_neighbors)
        check_search_hints(self.algorithm, self.leaf_size)
        if isinstance(X, NeighbourSearch) and X._known.coding is None:  # coded rows are not the user's
            X = X.X_fit_
        known = remember(X, self.metric, self.p, self.metric_params, self)
        if target_count not in (None, len(known)):
            raise ValueError(f"X and y have inconsistent numbers of samples: {len(known)} and {target_count}")
        if not known.is_precomputed:  # or a later change to X would leave the tree describing other rows
            known = known.with_rows(known.rows.copy())
        with running(self.backend, self.n_jobs):
            known.check(self.backend)
        self._known, self.X_fit_, self.n_samples_fit_ = known, known.rows, len(known)
        self.effective_metric_, self.effective_metric_params_ = metric_in_force(known)

    @cached_property
    def _known(self) -> Remembered:
        """`fit` sets this. A model whose attributes were set by hand makes it on first use."""
        return remember(deepcopy(self.X_fit_), self.metric, self.p, self.metric_params)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "algorithm" not in state and state.get("metric") == "euclidean":  # the default of version 0.1.0
            state = state | {"metric": "minkowski"}
        super().__setstate__(state)
        if "_known" in state:  # version 0.1.0 kept the rows only there
            self.X_fit_ = self._known.rows


class NearestNeighbors(NeighbourSearch):
    __doc__ = f"""Find the fitted rows that are nearest to a row, or within a radius of it.

    Parameters
    ----------
    n_neighbors : int
        How many `kneighbors` finds, unless told.
    radius : float
        How far `radius_neighbors` reaches, unless told. A row at exactly this distance is within it.\
{SEARCH_PARAMETERS}
    Attributes
    ----------
    X_fit_ : array, the fitted rows, which are the whole model
    """

    def __init__(
        self,
        *,
        n_neighbors: int = 5,
        radius: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: Any = "minkowski",
        p: float | None = 2,
        metric_params: dict[str, Any] | None = None,
        backend: str = "fast",
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.backend = backend
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Remember the rows of X. `y` is ignored."""
        if self.radius not in (None, inf):
            inputs.check_not_negative("radius", self.radius)
        self._remember(X)
        return self

    def radius_neighbors(
        self,
        X: Any = None,
        radius: Any = None,
        return_distance: bool = True,
        sort_results: bool = False,
    ) -> Any:
        """For each row, an array of distances and one of row numbers, by number or, if sorted, by distance.

        With no X, each fitted row's neighbours among the others. `radius` may have a value for each row.
        """
        graph = self._within(self._encode(X), radius, sort_results)
        indices = split(graph.indices, graph.starts)
        return (split(graph.distances, graph.starts), indices) if return_distance else indices

    def radius_neighbors_graph(
        self,
        X: Any = None,
        radius: Any = None,
        mode: str = "connectivity",
        sort_results: bool = False,
    ) -> csr_matrix:
        """`radius_neighbors` as a sparse matrix, which holds 1 or the distance for each neighbour."""
        return self._as_matrix(self._within(self._encode(X), radius, sort_results), mode)

    def _within(self, rows: np.ndarray | None, radius: Any, sort_results: bool) -> RadiusGraph:
        radius = self.radius if radius is None else radius
        count = len(self._known) if rows is None else rows.shape[0]
        if np.ndim(radius) and (np.shape(radius) != (count,) or not np.min(radius) >= 0):
            raise ValueError(f"radius must be at least 0: one number, or one for each of the {count} rows")
        widest = np.max(radius) if np.ndim(radius) else radius
        with running(self.backend, self.n_jobs):
            graph = self._known.within(self.backend, sys.float_info.max if widest == inf else widest, rows)
        if not sort_results and not np.ndim(radius):
            return graph
        queries = np.repeat(np.arange(count), np.diff(graph.starts))
        kept = np.flatnonzero(graph.distances <= np.broadcast_to(radius, count)[queries])
        starts = np.searchsorted(kept, graph.starts)
        if sort_results:
            kept = kept[np.lexsort((graph.distances[kept], queries[kept]))]
        return RadiusGraph(graph.distances[kept], graph.indices[kept], starts)


def metric_in_force(known: Remembered) -> tuple[Any, dict[str, Any]]:
    """The metric's own name, and its parameters, fitted ones included."""
    if known.foreign is not None:
        return known.foreign.metric, known.foreign.parameters
    entry = find_metric(known.metric)
    if entry.ranges:
        return entry.name, {"ranges": entry.ranges}
    return entry.name, {"p": entry.p} if entry.name == "minkowski" else {}


def split(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """An array of arrays, even if they are all of one length."""
    bounds = starts.tolist()
    return np.fromiter(map(values.__getitem__, map(slice, bounds, bounds[1:])), object, len(bounds) - 1)


def kneighbors_graph(
    X: Any, n_neighbors: int, *, mode: str = "connectivity", include_self: bool | str = False, **options: Any
) -> csr_matrix:
    """The sparse graph that links each row to its nearest. `options` are those of `NearestNeighbors`.

    With `include_self`, a row is a candidate for its own neighbour; "auto" means in "connectivity" mode only.
    """
    model, rows = graph_search(X, mode, include_self, options)
    return model._as_matrix(model._nearest(rows, n_neighbors), mode)


def radius_neighbors_graph(
    X: Any, radius: float, *, mode: str = "connectivity", include_self: bool | str = False, **options: Any
) -> csr_matrix:
    """The sparse graph that links each row to those within the radius. The rest is as `kneighbors_graph`."""
    model, rows = graph_search(X, mode, include_self, options)
    return model._as_matrix(model._within(rows, radius, False), mode)


def graph_search(
    X: Any, mode: str, include_self: Any, options: dict[str, Any]
) -> tuple[NearestNeighbors, Any]:
    """A fitted search, and the encoded rows to ask about. X may be such a search already."""
    if include_self not in (True, False, "auto"):
        raise ValueError(f"include_self must be True, False or 'auto', not {include_self!r}")
    model = X if isinstance(X, NearestNeighbors) else NearestNeighbors(**options).fit(X)
    for name in {"metric", "p", "metric_params"} & set(options) if model is X else ():
        if options[name] != getattr(X, name):
            raise ValueError(f"{name} is {options[name]!r}, but X was fitted with {getattr(X, name)!r}")
    asks_itself = mode == "connectivity" if include_self == "auto" else include_self
    return model, model.X_fit_ if asks_itself else None
