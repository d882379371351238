"""A large table, a block of rows at a time. Needs neither Dask nor the fast twin."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from twinclust.contract import storage


def block_rows(table: np.ndarray) -> int:
    """How many rows fill one block, once widened to float64."""
    return max(1, storage.BLOCK_BYTES // (8 * table.shape[1]))


@contextmanager
def naming_rows(start: int, unit: str = "row") -> Iterator[None]:
    """Errors number a block's rows from 0, so say where that is."""
    try:
        yield
    except ValueError as error:
        if start and "row" in str(error):
            raise ValueError(f"counting rows from {unit} {start} of X: {error}") from error
        raise


def in_blocks(function: Callable[[np.ndarray], np.ndarray], table: np.ndarray) -> np.ndarray:
    step, first = block_rows(table), function(table[:1])
    result = np.empty((len(table), *first.shape[1:]), first.dtype)
    for start in range(0, len(table), step):
        with naming_rows(start):
            result[start : start + step] = function(table[start : start + step])
    return result
