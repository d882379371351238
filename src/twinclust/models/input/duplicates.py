"""Tables in which most rows are repeated, as after a join. Copies say nothing new about density."""

from typing import Any

import numpy as np

from twinclust.contract.sparse import is_sparse, without_duplicates

FEW_DISTINCT = 20  # so few distinct rows may each be a cluster
MIXER = np.uint64(0x9E3779B97F4A7C15)


def thinned(rows: np.ndarray) -> np.ndarray | None:
    """The numbers of the rows to keep so that the usual row stands once; None if it does already.

    A row with many more copies than usual keeps that lead.
    """
    keys = fingerprints(rows)
    counts = np.unique(keys, return_counts=True)[1]
    usual = int(np.median(counts))
    if usual == 1 or len(counts) <= FEW_DISTINCT:
        return None
    firsts = np.unique(keys, return_index=True)[1]  # a much slower sort, so only now
    return np.sort(np.repeat(firsts, np.maximum(counts // usual, 1)))


def fingerprints(rows: np.ndarray) -> np.ndarray:
    """A number for each row that its copies share. These sort many times faster than rows do.

    The engine's hash table (duplicate_rows.pyx) is not used: this must also run with nothing compiled.
    """
    if is_sparse(rows):
        return sparse_fingerprints(rows)
    keys = np.zeros(len(rows), np.uint64)
    for column in rows.T:
        keys ^= (column.astype(float) + 0.0).view(np.uint64)  # adding 0 turns −0 into 0
        keys ^= keys >> np.uint64(32)
        keys *= MIXER
    return keys


def sparse_fingerprints(rows: Any) -> np.ndarray:
    """The sum of the fingerprints of a row's cells that are not 0."""
    cells = without_duplicates(rows).tocoo()
    hashes = fingerprints(np.column_stack([cells.col, cells.data, cells.col]))
    keys = np.zeros(rows.shape[0], np.uint64)
    np.add.at(keys, cells.row, hashes * (cells.data != 0))
    return keys
