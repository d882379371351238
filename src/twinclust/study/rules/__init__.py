"""The rulebooks of the pairs, a module for each family. study/rulebook.py says what one may hold."""

from collections.abc import Container
from typing import Any

import numpy as np

from twinclust.study.rulebook import Arguments, Fields, Rule

# A convention is recognised by arithmetic of its own, which agrees only to about this share of the values.
TOLERANCE = 1e-9


def close(ours: Any, theirs: Any) -> bool:
    """Whether two tables have one shape and, but for rounding, the same numbers."""
    ours, theirs = np.asarray(ours, float), np.asarray(theirs, float)
    floor = TOLERANCE**1.5 * np.abs(ours).max(initial=0)
    return ours.shape == theirs.shape and np.allclose(theirs, ours, TOLERANCE, floor)


def agree(ours: Fields, theirs: Fields, but: Container[str] = ()) -> bool:
    """Whether every field that both have is `close`."""
    return all(close(ours[name], theirs[name]) for name in theirs if name in ours and name not in but)


def has_tied_minimum(table: Any) -> bool:
    """Whether any row has its smallest value twice."""
    table = np.asarray(table)
    return bool(((table == table.min(axis=1, keepdims=True)).sum(axis=1) > 1).any())


def has_copies(arguments: Arguments) -> bool:
    return len(np.unique(arguments["points"], axis=0)) < len(arguments["points"])


# List it first, and a function that leaves a row out by its value is blamed for nothing else.
COPIES = Rule("repeats", "A copy of a row is another row, at a distance of 0.", when=has_copies)
