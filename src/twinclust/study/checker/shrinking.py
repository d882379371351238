"""Make a failing input as small and as round as it can be, and still fail for the same reason."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from twinclust.study.arguments import with_arrays_changed
from twinclust.study.checker.cases import BASICS, EXAMPLE, Case
from twinclust.study.checker.judging import Trial
from twinclust.study.rulebook import Arguments

MOST_ATTEMPTS = 400
# Each crash costs a new process.
MOST_CRASHES = 12
# With fewer rows than this, there is hardly a clustering to look at.
FEWEST_ROWS = 3


def shrunk(trial: Trial, attempt: Callable[[Case], list[Trial]]) -> Trial:
    """Take the first simpler input that fails in the same way, and start again from that one."""
    cause = trial.failure and trial.failure.cause
    if trial.kind == EXAMPLE or cause == "hang":
        return trial
    budget, allowed = MOST_CRASHES if cause == "crash" else MOST_ATTEMPTS, {BASICS, *trial.sample.rules}
    candidates = simpler(trial.sample.given, trial.sample.exact)
    fewest = min(FEWEST_ROWS, trial.sample.size["n"])
    while budget > 0 and (given := next(candidates, None)) is not None:
        case = replace(trial.sample, given=given)
        if case.size["n"] < fewest or not (case.is_fair and set(case.rules) <= allowed):
            continue
        budget -= 1
        for again in attempt(case):
            if again.failure and again.failure.cause == "hang":
                return trial
            if symptom(again) == symptom(trial):
                trial, candidates = again, simpler(given, case.exact)
                break
    return trial


def symptom(trial: Trial) -> tuple[Any, ...]:
    return trial.rule, trial.verdict, trial.convention, trial.failure and trial.failure.cause


def simpler(given: Arguments, exact: bool) -> Iterator[Arguments]:
    """With fewer rows, then fewer columns, then a smaller k, then fewer digits."""
    shapes: list[tuple[int, ...]] = []
    with_arrays_changed(given, lambda array: shapes.append(array.shape))
    for axis in (0, 1):
        for length in sorted({shape[axis] for shape in shapes if len(shape) > axis}, reverse=True):
            for cut in cuts(length):
                yield with_arrays_changed(given, partial(without, axis=axis, length=length, cut=cut))
                if axis == 0 and len(shapes) > 1:  # rows and centres may be equally many by chance
                    yield from one_at_a_time(given, partial(without, axis=0, length=length, cut=cut))
    if given.get("k", 1) > 1:
        yield given | {"k": given["k"] - 1}
    for decimals in () if exact else (0, 1, 2, 4):
        rounded = {name: rounded_to(decimals, value) for name, value in given.items()}
        if repr(listed(rounded)) != repr(listed(given)):
            yield rounded


def one_at_a_time(given: Arguments, change: Callable[[np.ndarray], np.ndarray]) -> Iterator[Arguments]:
    tables = {name: value for name, value in given.items() if isinstance(value, np.ndarray)}
    changed = {name: smaller for name, value in tables.items() if (smaller := change(value)) is not value}
    return (given | {name: smaller} for name, smaller in changed.items() if len(changed) > 1)


def cuts(length: int) -> Iterator[slice]:
    """Halves, quarters and so on, down to single places."""
    width = length // 2
    while width:
        yield from (slice(start, start + width) for start in range(0, length, width))
        width //= 2


def without(array: np.ndarray, axis: int, length: int, cut: slice) -> np.ndarray:
    if array.ndim <= axis or array.shape[axis] != length:
        return array
    is_pairwise = array.shape == (length, length) and np.array_equal(array, array.T)
    smaller = np.delete(array, cut, axis)
    return np.delete(smaller, cut, 1 - axis) if is_pairwise else smaller


def rounded_to(decimals: int, value: Any) -> Any:
    def rounded(array: np.ndarray) -> np.ndarray:
        return array.round(decimals) + 0.0 if array.dtype.kind == "f" else array  # adding 0 turns −0 into 0

    return (
        (round(value, decimals) or value) if isinstance(value, float) else with_arrays_changed(value, rounded)
    )


def listed(given: Arguments) -> Arguments:
    return with_arrays_changed(given, np.ndarray.tolist)
