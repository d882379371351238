"""The rows of a fit, wherever they are: in memory, in a memory map, or in a Dask collection."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from twinclust.contract import inputs
from twinclust.contract.kmeans import METRICS
from twinclust.contract.storage import is_lazy, is_mapped
from twinclust.distributed.dask_input import lined_up, with_known_shape
from twinclust.models.base import as_array, fitting_rows, new_rows
from twinclust.models.input.blockwise import TakesDask, columns_of
from twinclust.models.input.fit_data import Problem, as_sample_weights, pose


def fitting_table(estimator: BaseEstimator, X: Any, sample_weight: Any) -> tuple[Any, Any]:
    """`fitting_rows` and their weights, except that a Dask collection stays lazy."""
    if not is_lazy(X):
        return fitting_rows(estimator, X), sample_weight
    validate_data(estimator, columns_of(X), skip_check_array=True)
    return lazy_rows(X, sample_weight)


def new_table(estimator: BaseEstimator, X: Any, sample_weight: Any, fitted: str) -> tuple[Any, Any]:
    """`new_rows` and their weights, except that a Dask collection stays lazy if the estimator takes one."""
    if not (is_lazy(X) and isinstance(estimator, TakesDask)):
        return new_rows(estimator, X, fitted), sample_weight
    check_is_fitted(estimator, fitted)
    validate_data(estimator, columns_of(X), reset=False, skip_check_array=True)
    return lazy_rows(X, sample_weight)


def lazy_rows(X: Any, sample_weight: Any) -> tuple[Any, Any]:
    X, sample_weight = lined_up(X, sample_weight)
    rows = with_known_shape(X)
    if not rows.size:
        inputs.as_rows([], "X")
    return rows, sample_weight


def needs_converting(X: np.ndarray, metric: str) -> bool:
    """Whether the fast twin would copy these rows, rather than read them in place."""
    is_native = X.flags.c_contiguous and X.flags.aligned and X.dtype in (np.float32, np.float64)
    return metric == "cosine" or not is_native


def pose_anywhere(estimator: Any, X: Any, sample_weight: Any, metric: str, alignment: int = 1) -> Problem:
    """`pose`, in chunks if the rows need it. Each chunk then starts on a multiple of `alignment`."""
    backend = estimator.backend
    if not (is_lazy(X) or (backend == "fast" and is_mapped(X) and needs_converting(X, metric))):
        return pose(backend, X, sample_weight, metric)
    if backend != "fast":
        raise ValueError(f'a Dask collection needs backend="fast", not {backend!r}')
    inputs.check_choice("metric", metric, METRICS)
    from twinclust.distributed import backend as chunked
    from twinclust.distributed.table import ChunkedTable, MappedTable
    from twinclust.models.input.chunked_fit_data import ChunkedProblem

    table: ChunkedTable
    if is_lazy(X):
        from twinclust.distributed.on_dask import DaskTable

        # Unless `n_jobs` says otherwise, a task has one thread: the scheduler gives each core a chunk.
        table = DaskTable(X, sample_weight, metric, alignment, as_array, estimator.n_jobs is not None)
    else:
        table = MappedTable(X, as_sample_weights(backend, sample_weight, len(X)), metric, alignment)
    table.census.check()
    return ChunkedProblem(chunked, table, table.weights if table.census.is_weighted else None, metric)
