"""Tables that are not in this process's memory: memory maps and Dask collections."""

from mmap import mmap
from typing import Any

# A memory map up to this size is treated as any array. A larger one is never copied whole.
BLOCK_BYTES = 16 << 20


def is_mapped(table: Any) -> bool:
    """Whether this is a large `np.memmap`, or a view of one."""
    owner = getattr(table, "base", None) if hasattr(type(table), "base") else None
    if owner is None or table.nbytes <= BLOCK_BYTES:
        return False
    while getattr(owner, "base", None) is not None:
        owner = owner.base
    return isinstance(owner, mmap)


def is_lazy(table: Any) -> bool:
    """Whether this is a Dask array, DataFrame or Series."""
    return hasattr(type(table), "__dask_graph__")


def check_in_memory(table: Any, name: str) -> None:
    """Refuse a Dask collection, which NumPy would silently gather from every worker."""
    if is_lazy(table):
        advice = f"pass {name}.compute() if it fits"
        if name in ("X", "points"):
            advice += ", or use KMeans or GaussianMixture, which leave the rows on the workers"
        raise TypeError(f"{name} is a Dask collection, but this needs every row in memory: {advice}")
