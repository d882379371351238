"""Methods that treat each row alone: a block at a time on a memory map, lazily on a Dask collection."""

from collections.abc import Callable
from copy import copy
from functools import partial, wraps
from typing import Any, NoReturn

import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

from twinclust.contract import storage
from twinclust.distributed.blocks import in_blocks, naming_rows
from twinclust.distributed.dask_input import UNORDERED, as_dask_array, is_frame, is_shuffled

RowMethod = Callable[..., np.ndarray]


class TakesDask:
    """Marks the estimators that leave a Dask collection on its workers. The others refuse one."""

    def __getstate__(self) -> dict[str, Any]:
        """Lazy labels stay out of a pickle: their graph holds the training rows."""
        state: Any = super().__getstate__()
        return {name: value for name, value in state.items() if not storage.is_lazy(value)}


def blockwise(method: RowMethod) -> RowMethod:
    """Make `predict`, or its like, neither copy a memory map nor gather a Dask collection."""

    @wraps(method)
    def on_any_rows(self: Any, X: Any, *more: Any, **options: Any) -> np.ndarray:
        if type(X) is not np.ndarray or X.base is not None:  # spares the smallest calls two more
            if storage.is_mapped(X) and X.ndim == 2:
                return in_blocks(lambda rows: method(self, rows, *more, **options), X)
            if storage.is_lazy(X) and isinstance(self, TakesDask):
                if is_shuffled(X):
                    refuse_unordered(X)
                return lazily(self, method.__name__, X)
        return method(self, X, *more, **options)

    return on_any_rows


def columns_of(table: Any) -> Any:
    """An in-memory table with no rows and a Dask collection's columns, for scikit-learn to check."""
    if table.ndim != 2:
        raise ValueError(f"X must be 2-D, not {table.ndim}-D: reshape it, or select its columns with a list")
    return table._meta if hasattr(table, "columns") else np.empty((1, table.shape[1]))


def lazily(estimator: Any, name: str, table: Any) -> Any:
    """A method's answers as a Dask array or, where a DataFrame's rows get one value each, as a Series."""
    check_is_fitted(estimator)
    validate_data(estimator, columns_of(table), reset=False, skip_check_array=True)
    # Only the parameters travel to the workers, and the scheduler already gives each core a chunk.
    model = copy(estimator).set_params(n_jobs=estimator.n_jobs or 1)
    for attribute in ("labels_", "feature_names_in_"):
        vars(model).pop(attribute, None)
    empty = on_block(model, name, None, np.ones((1, table.shape[1])))[:0]
    if is_frame(table) and empty.ndim == 1:
        # An array could not be assigned to the frame: Dask fuses the partitions of each in its own way.
        return table.map_partitions(partial(on_partition, model, name, empty), meta=(None, empty.dtype))
    rows = as_dask_array(table).rechunk({1: -1})
    shape = {"drop_axis": 1} if empty.ndim == 1 else {"chunks": (rows.chunks[0], empty.shape[1:])}
    return rows.map_blocks(partial(on_block, model, name, empty), meta=empty, **shape)


def lazy_labels(estimator: Any, table: Any) -> Any:
    """`labels_` for a Dask collection. If its rows have no fixed order, computing them raises the remedy."""
    if not is_shuffled(table):
        return lazily(estimator, "predict", table)
    if is_frame(table):
        return table.map_partitions(refuse_unordered, meta=(None, np.int32))
    return table.map_blocks(refuse_unordered, drop_axis=1, meta=np.empty(0, np.int32))


def refuse_unordered(rows: Any) -> NoReturn:
    raise ValueError(UNORDERED.format("an answer for each row"))


def on_partition(model: Any, name: str, if_empty: Any, frame: Any) -> Any:
    from pandas import Series

    with naming_rows(len(frame) and frame.index[0], "index"):
        return Series(on_block(model, name, if_empty, frame.to_numpy()), frame.index)


def on_block(model: Any, name: str, if_empty: Any, rows: np.ndarray, block_id: Any = (0,)) -> np.ndarray:
    with naming_rows(block_id[0], "the start of chunk"):
        return np.asarray(getattr(model, name)(rows)) if len(rows) else if_empty
