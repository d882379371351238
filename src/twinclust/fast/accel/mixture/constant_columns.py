"""Columns that are constant in a sample, but perhaps not in the table that it came from."""

from typing import Any

import numpy as np

CELLS = 1 << 18  # compared at a time: few enough to stay in the cache, and to stop soon after the last find


def constant_columns(sample: np.ndarray) -> np.ndarray:
    return np.flatnonzero((sample == sample[0]).all(axis=0))


def first_others(rows: np.ndarray, weights: Any, columns: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The row `usual`, with each of `columns` changed to the first other value in a row that has weight."""
    found, start = usual.astype(float), 0
    while len(columns) and start < len(rows):
        span = slice(start, start + CELLS // len(columns) + 1)
        part = rows[span, columns]
        differs = part != usual[columns]
        if weights is not None:
            differs[weights[span] == 0] = False
        varied = differs.any(axis=0)
        found[columns[varied]] = part[differs[:, varied].argmax(axis=0), varied]
        columns, start = columns[~varied], span.stop
    return found
