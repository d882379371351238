"""Judge one answer of a learner's function: identical, right up to rounding, or wrong."""

from collections import namedtuple
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import inf
from typing import Any

import numpy as np

from twinclust.contract.results import plain
from twinclust.study.arguments import with_arrays_changed
from twinclust.study.data import Sample
from twinclust.study.differences import WHOLE, Difference, differences
from twinclust.study.learners import Learner, TooSlow, contained, describe_error, time_limit

VERDICTS = IDENTICAL, ROUNDED, WRONG = "identical", "right up to rounding", "wrong"

# A tie falls either way about half the time, so this many nudges all but surely find it.
NUDGES = 40
# Another order of operations may lose this many times more than a nudge of the input moves the answer.
LEEWAY = 1000


@dataclass(frozen=True)
class Trial:
    """The verdict on one input. `difference` says where the answers part, or what was raised."""

    kind: str
    sample: Sample = field(repr=False)
    verdict: str
    difference: str | None = None
    answered: bool = True
    timed_out: bool = False
    unchecked: tuple[str, ...] = ()


def judge(learner: Learner, kind: str, sample: Sample, expected: Any, seconds: float, exact: bool) -> Trial:
    """`exact` means that nothing rounds on this input, so that no tie can be blamed on rounding."""
    try:
        with contained(), time_limit(seconds):
            found = learner(**learner.own(sample.arguments()))
    except (Exception, SystemExit, TooSlow) as error:
        problem = f"it raised {describe_error(error, learner.file)}"
        slow = isinstance(error, TooSlow)
        return Trial(kind, sample, WRONG, problem.replace("raised TooSlow:", "gave"), False, slow)
    returned = leading_fields(expected, found)
    unchecked = getattr(expected, "_fields", ())[len(returned) :] if returned is not expected else ()
    found_differences = list(differences(returned, found))
    if not found_differences:
        return Trial(kind, sample, IDENTICAL, unchecked=unchecked)
    gap = widest(found_differences)
    is_nonsense = any(each.is_nonsense for each in found_differences)
    if gap == 0 or (not exact and not is_nonsense and is_unstable(sample, expected, gap)):
        tie = "; a nudge to the input's last bits moves the reference's answer too" if gap else ""
        return Trial(kind, sample, ROUNDED, f"{found_differences[0]}{tie}", unchecked=unchecked)
    first = next(each for each in found_differences if each.gap)
    fields = getattr(expected, "_fields", ()) if first.place == WHOLE else ()
    hint = f"; return the tuple ({', '.join(fields)}), or its first few" if fields else ""
    return Trial(kind, sample, WRONG, f"{first}{hint}", unchecked=unchecked)


def leading_fields(expected: Any, found: Any) -> Any:
    """A learner may return a tuple of just the first few fields, such as (centres, labels)."""
    fields = getattr(expected, "_fields", ())
    if not isinstance(found, tuple) or not 0 < len(found) < len(fields):
        return expected
    return namedtuple("Leading", fields[: len(found)])(*expected[: len(found)])


def widest(found: Iterable[Difference]) -> float:
    return max((difference.gap for difference in found), default=0.0)


def is_unstable(sample: Sample, expected: Any, gap: float) -> bool:
    """Whether changing the last bits of the input can move the true answer about as far as `gap`."""
    rng, twin, expected = np.random.default_rng(0), sample.pair.twin("fast"), plain(expected)
    for _ in range(NUDGES):
        arguments = with_arrays_changed(sample.arguments(), lambda array: nudged(array, rng))
        try:
            moved = widest(differences(expected, twin(**arguments)))
        except ValueError:
            moved = inf
        if gap <= LEEWAY * moved:
            return True
    return False


def nudged(value: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if value.dtype.kind != "f":
        return value
    return value + np.spacing(value) * rng.integers(-4, 5, size=value.shape)
