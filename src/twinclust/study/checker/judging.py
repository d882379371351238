"""Judge one answer: identical, right up to rounding, right by another convention, or wrong."""

from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from twinclust.study.answers import fields_of, read, renumbered
from twinclust.study.arguments import with_arrays_changed
from twinclust.study.checker.cases import BASICS, PRECISION, Case
from twinclust.study.checker.process import Failure
from twinclust.study.checker.submission import Submission
from twinclust.study.differences import Difference, walk
from twinclust.study.extras import is_compiled, quickest_backend
from twinclust.study.rulebook import Fields

IDENTICAL, ROUNDED, CONVENTION = "identical", "right up to rounding", "right by another convention"
WRONG = "wrong"
VERDICTS = IDENTICAL, ROUNDED, CONVENTION, WRONG

# A tie falls either way about half the time, so this many nudges all but surely find it.
NUDGES = 40
# With no fast twin, an input of more rows than this gets only a few.
MOST_ROWS_NUDGED, FEW_NUDGES = 100, 4
# Another order of operations may lose this many times more than a nudge of the input moves the answer.
LEEWAY = 1000
# And a tie that falls otherwise may spread to this many times more values.
SPREAD = 10
# An error under this share of the largest value is put down to precision.
LOST_DIGITS = 1e-6
# What a rulebook's function may raise on an answer of the wrong shape.
MISSHAPEN = (TypeError, ValueError, LookupError, ArithmeticError)


@dataclass(frozen=True)
class Trial:
    """The verdict on one rule from one input. `difference` says where the answers part, or what failed."""

    rule: str
    sample: Case = field(repr=False)
    verdict: str
    difference: str | None = None
    convention: str | None = None
    # The fields that were compared, from each side.
    expected: Fields = field(default_factory=dict, repr=False)
    found: Fields = field(default_factory=dict, repr=False)
    unchecked: tuple[str, ...] = ()
    is_renumbered: bool = False
    failure: Failure | None = None
    printed: str = field(default="", repr=False)

    @property
    def kind(self) -> str:
        return self.sample.kind


def attempt(yours: Submission, case: Case, seconds: float, settled: Container[str] = ()) -> list[Trial]:
    """Call the function and judge its answer."""
    try:
        answer = yours.call(case.given, seconds).result
    except Failure as failure:
        return [Trial(case.rules[0], case, WRONG, str(failure), failure=failure, printed=failure.printed)]
    return list(judge(case, answer, settled, yours.printed()))


def judge(case: Case, answer: Any, settled: Container[str] = (), printed: str = "") -> Iterator[Trial]:
    """The answer's main fields; then, if those are right, each field whose own rule is not `settled`."""
    expected, returned = tidied(case, case.expected, read(case.expected, answer))
    found = renumbered(expected, returned)
    own_rules = {rule.field: rule.name for rule in case.pair.rulebook.rules if rule.field}
    about: dict[str, Any] = {"printed": printed, "is_renumbered": found is not returned and found != returned}
    about["unchecked"] = tuple(name for name in expected if name not in found)

    def trials(rule: str, names: list[str]) -> Iterator[Trial]:
        verdict, difference = compare(case, expected, found, names)
        text = convention(case, expected, returned, names) if verdict == WRONG else None
        ours, theirs = ({name: side[name] for name in names} for side in (expected, returned))
        trial = Trial(rule, case, CONVENTION if text else verdict, difference, text, ours, theirs, **about)
        if trial.verdict == WRONG and rule != PRECISION and has_lost_digits(expected, found, names):
            yield replace(trial, verdict=ROUNDED)
            yield from [replace(trial, rule=PRECISION)] * (PRECISION not in settled)
        else:
            yield trial

    main = [name for name in found if name not in own_rules]
    if not main or (len(expected) > 1 and not any(isinstance(found[name], list) for name in main)):
        usage = f"it returned {answer!r:.60}; return the tuple ({', '.join(expected)}), or its main parts"
        yield Trial(case.rules[0], case, WRONG, usage, printed=printed)
        return
    yield from trials(case.rules[0], main)
    if not widest(gaps(expected, found, main)):
        for name, rule in own_rules.items():
            if name in found and rule not in settled:
                yield from trials(rule if case.rules == (BASICS,) else case.rules[0], [name])


def has_lost_digits(expected: Fields, found: Fields, names: list[str]) -> bool:
    """Whether the method is right and only the arithmetic is coarse, as in float32."""

    def is_close(name: str) -> bool:
        largest = np.nanmax(np.abs(np.array(expected[name], float)))
        return widest(gaps(expected, found, [name])) <= LOST_DIGITS * largest

    with suppress(*MISSHAPEN):
        return all(map(is_close, names))
    return False


def tidied(case: Case, expected: Fields, found: Fields) -> tuple[Fields, Fields]:
    if tidy := case.pair.rulebook.tidy:
        with suppress(*MISSHAPEN):
            return tidy(case.given, expected), tidy(case.given, found)
    return expected, found


def gaps(expected: Fields, found: Fields, names: list[str]) -> list[Difference]:
    return [difference for name in names for difference in walk(name, expected[name], found[name])]


def widest(differences: list[Difference]) -> float:
    return max((difference.gap for difference in differences), default=0.0)


def compare(case: Case, expected: Fields, found: Fields, names: list[str]) -> tuple[str, str | None]:
    differences = gaps(expected, found, names)
    if not differences:
        return IDENTICAL, None
    if not widest(differences):
        return ROUNDED, str(differences[0])
    first = next(each for each in differences if each.gap)
    is_excusable = not case.exact and not any(each.is_nonsense for each in differences)
    if is_excusable and any(is_like(differences, moved) for moved in nudged_gaps(case, expected, names)):
        return ROUNDED, f"{first}; a nudge to the input's last bits moves the reference's answer too"
    return WRONG, str(first)


def is_like(theirs: list[Difference], moved: list[Difference]) -> bool:
    """Whether a nudge moved the answer about as far as theirs is out, and in about as many places."""
    their_count, count = (sum(each.gap > 0 for each in side) for side in (theirs, moved))
    they_resize, resizes = (any(isinstance(each.expected, list) for each in side) for side in (theirs, moved))
    is_as_far = widest(theirs) <= LEEWAY * widest(moved)
    return is_as_far and their_count <= SPREAD * (count + SPREAD) and (resizes or not they_resize)


def nudged_gaps(case: Case, expected: Fields, names: list[str]) -> Iterator[list[Difference]]:
    """Where the true answer moves when the last bits of the input change, time after time."""
    rng, twin = np.random.default_rng(0), getattr(quickest_backend(), case.pair.name)

    def nudged(array: np.ndarray) -> np.ndarray:
        steps = rng.integers(-4, 5, size=array.shape) * (array != 0)
        return array + np.spacing(array) * steps if array.dtype.kind == "f" else array

    for _ in range(NUDGES if is_compiled() or case.size["n"] <= MOST_ROWS_NUDGED else FEW_NUDGES):
        arguments = case.arguments()
        arguments |= with_arrays_changed({n: a for n, a in arguments.items() if n != "weights"}, nudged)
        with suppress(ValueError, KeyError):  # the nudge spoilt the input, or the answer is misshapen
            _, moved = tidied(case, case.expected, fields_of(twin(**arguments)))
            yield gaps(expected, moved, names)


def convention(case: Case, expected: Fields, found: Fields, names: list[str]) -> str | None:
    """The first declared convention that explains how these fields differ."""
    own_rules = {each.name: each.field for each in case.pair.rulebook.rules if each.field}
    for each in case.pair.rulebook.conventions:
        if each.rule in own_rules:
            applies = names == [own_rules[each.rule]]
        else:
            applies = each.rule in (None, *case.rules) and names[0] not in own_rules.values()
        with suppress(*MISSHAPEN), np.errstate(all="ignore"):
            if applies and each.explains and (how := each.explains(case.in_full(), expected, found)):
                return how if isinstance(how, str) else each.text
    return None
