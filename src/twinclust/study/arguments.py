"""Pieces from which an entry in `pairs/` makes its arguments. Each is repeatable and works on any table."""

from collections.abc import Callable
from typing import Any

import numpy as np


def spaced_rows(rows: np.ndarray, count: int) -> np.ndarray:
    """That many rows, evenly spaced through the table: starting centres, or queries."""
    return rows[np.arange(count) * len(rows) // count]


def banded_labels(rows: np.ndarray, k: int) -> np.ndarray:
    """Labels 0 to k − 1, each of them used: equal bands along the sum of the columns."""
    ranks = np.argsort(np.argsort(rows.sum(axis=1), kind="stable"))
    return ranks * k // len(rows)


def categories(rows: np.ndarray, levels: int = 4) -> np.ndarray:
    """The table as whole-number codes below `levels`, by cutting each column at its quantiles."""
    cuts = np.quantile(rows, np.arange(1, levels) / levels, axis=0)
    return (rows > cuts[:, np.newaxis]).sum(axis=0)


def radius(rows: np.ndarray, neighbours: int = 5) -> float:
    """A positive distance within which a typical row has that many others."""
    place = min(neighbours, len(rows) - 1)
    squares = [np.partition(((rows - row) ** 2).sum(axis=1), place)[place] for row in spaced_rows(rows, 9)]
    # A little over, or some row would lie on the very edge, where rounding decides.
    return 1.001 * float(np.sqrt(np.median(squares))) or 1.0


def with_arrays_changed(value: Any, change: Callable[[np.ndarray], Any]) -> Any:
    """The same arguments with `change` applied to each array, those inside tuples too."""
    if isinstance(value, dict):
        return {name: with_arrays_changed(each, change) for name, each in value.items()}
    if type(value) is tuple:
        return tuple(with_arrays_changed(each, change) for each in value)
    return change(value) if isinstance(value, np.ndarray) else value


def nearest_labels(rows: Any, centres: Any) -> np.ndarray:
    """For a picture of a result that has centres but no labels."""
    return np.argmin([np.square(np.subtract(rows, centre)).sum(axis=1) for centre in centres], axis=0)
