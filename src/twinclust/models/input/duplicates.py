"""Tables in which most rows are repeated, as after a join. Copies say nothing new about density."""

import numpy as np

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
    """A number for each row that its copies share. These sort many times faster than rows do."""
    keys = np.zeros(len(rows), np.uint64)
    for column in rows.T:
        keys ^= (column.astype(float) + 0.0).view(np.uint64)  # adding 0 turns −0 into 0
        keys ^= keys >> np.uint64(32)
        keys *= MIXER
    return keys
