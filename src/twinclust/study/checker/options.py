"""The values that the checker tries for each option, known by the option's name or by its default's type."""

from typing import Any

import numpy as np
from numpy.random import Generator

from twinclust import reference
from twinclust.contract.metrics import METRICS
from twinclust.study.rulebook import HUGE_TOL, Arguments, Rulebook


def table_of(arguments: Arguments) -> np.ndarray:
    """The first argument, which has a row for each point. Of numbers and codes, it is the codes."""
    first = next(iter(arguments.values()))
    return first[-1] if isinstance(first, tuple) else first


def whole_weights(arguments: Arguments, rng: Generator) -> np.ndarray:
    return rng.integers(1, 5, len(table_of(arguments))).astype(float)


def any_weights(arguments: Arguments, rng: Generator) -> np.ndarray:
    """In large units, or in such small ones that they add up to less than 1."""
    return rng.uniform(0.2, 3, len(table_of(arguments))) * rng.choice([1, 1, 0.01])


def some_zero_weights(arguments: Arguments, rng: Generator) -> np.ndarray:
    weights = any_weights(arguments, rng)
    weights[rng.permutation(len(weights))[: len(weights) // 4]] = 0
    return weights


def other_rows(arguments: Arguments, rng: Generator) -> np.ndarray:
    rows = table_of(arguments)[1::2]
    return rows + rng.normal(size=rows.shape)


BY_NAME: dict[str, tuple[str, list[Any]]] = {
    "weights": ("A row counts as often as its weight.", [whole_weights, any_weights, some_zero_weights]),
    "metric": ("", list(METRICS)),
    "max_iter": ("It stops after `max_iter` iterations, converged or not.", [1, 2]),
    "tol": ("It stops early once the change is within `tol`.", [0.05, HUGE_TOL]),
    "queries": ("With no queries, each point asks, and leaves itself out.", [None, other_rows]),
    "others": ("With `others`, each point meets those rows instead.", [other_rows]),
}


def values_to_try(book: Rulebook, name: str, default: Any) -> list[Any]:
    if name in book.options:
        return list(book.options[name])
    if name in BY_NAME:
        return BY_NAME[name][1]
    if isinstance(default, bool):
        return [not default]
    if isinstance(default, int):
        return [1, 2, default + 1]
    return [default / 4 or 0.1, 1.5 * default or 1.0] if isinstance(default, float) else []


def rule_for(name: str, value: Any) -> tuple[str, str]:
    """A rule's name and text. Each choice of a method or metric is a rule of its own."""
    if isinstance(value, str):
        return f"{name}={value}", f"It is right with `{name}={value!r}`."
    return name, BY_NAME[name][0] if name in BY_NAME else f"It is right whatever `{name}` is."


def with_option(arguments: Arguments, name: str, value: Any, rng: Generator) -> Arguments:
    """The arguments with one option set, and with the points in the form that it calls for."""
    changed = arguments | {name: value(arguments, rng) if callable(value) else value}
    if name == "metric" and "points" in arguments:
        points = arguments["points"]
        if value == "precomputed":
            changed["points"] = np.array(reference.pairwise_distances(points))
            if arguments.get("queries") is not None:
                changed["queries"] = np.array(reference.pairwise_distances(arguments["queries"], points))
        elif value == "nan_euclidean":
            is_missing = (rng.random(points.shape) < 0.2) & (np.arange(points.shape[1]) > 0)
            changed["points"] = np.where(is_missing, np.nan, points)
    return changed
