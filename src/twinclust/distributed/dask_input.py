"""Dask arrays and DataFrames as rows in a known order. Nothing here imports Dask."""

import re
from typing import Any

from twinclust.contract.storage import is_lazy

# The inner tasks of a shuffle or join, which a persisted result no longer has. Dask has no call that tells.
SHUFFLING = re.compile(r"zpartd|split-\w*shuffle|shuffle-transfer|hash-join-transfer|inter-broadcastjoin")
UNORDERED = (
    "these rows come from a shuffle (a merge, sort or set_index), so Dask may order them differently each "
    "time, and {} would not line up with them. Call `frame = frame.persist()` first, then choose its columns"
)


def is_frame(table: Any) -> bool:
    """Whether this is a Dask DataFrame or Series."""
    return hasattr(type(table), "to_dask_array")


def as_dask_array(table: Any) -> Any:
    return table.to_dask_array() if is_frame(table) else table


def with_known_shape(table: Any) -> Any:
    """An array whose chunks' sizes are known. They are counted on the array, since Dask fuses partitions."""
    array = as_dask_array(table)
    return array if all(size >= 0 for size in array.shape) else array.copy().compute_chunk_sizes()


def is_shuffled(table: Any) -> bool:
    """Whether computing this twice may give its rows in two orders."""
    if not is_lazy(table):
        return False
    names = {key[0] if isinstance(key, tuple) else key for key in as_dask_array(table).dask}
    return any(SHUFFLING.search(str(name)) for name in names)


def lined_up(rows: Any, weights: Any) -> tuple[Any, Any]:
    """Rows and their weights in one order. If they come from a shuffle, it must run once for both."""
    if not getattr(weights, "ndim", isinstance(weights, list | tuple)):  # None, or one weight for all
        return rows, weights
    if not (is_shuffled(rows) or is_shuffled(weights)):
        return rows, weights
    if not (is_frame(rows) and is_frame(weights) and share_partitions(rows, weights)):
        raise ValueError(UNORDERED.format("sample_weight"))
    both = rows.assign(twinclust_weight=weights).persist()
    return both[list(rows.columns)], both.twinclust_weight


def share_partitions(frame: Any, series: Any) -> bool:
    """Whether both are columns of one DataFrame."""
    from dask.dataframe.dask_expr._expr import are_co_aligned

    return are_co_aligned(frame.expr, series.expr)
