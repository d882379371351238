"""Put a submission through a pair's cases, and trace each fault to one rule."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from statistics import mode
from typing import Any

from twinclust.study.checker import submission
from twinclust.study.checker.cases import BASICS, GENERAL_RULES, ORDINARY, Case, Suite
from twinclust.study.checker.chance import by_frequency, can_be_counted
from twinclust.study.checker.judging import CONVENTION, ROUNDED, VERDICTS, WRONG, Trial, attempt
from twinclust.study.checker.report import NOT_JUDGED, NOT_OFFERED, Finding, Report
from twinclust.study.checker.shrinking import shrunk
from twinclust.study.checker.submission import Submission
from twinclust.study.pair import Pair
from twinclust.study.pairs import find_pair

# After one hang the function is given less time, and after this many no more inputs.
MOST_HANGS, SHORTER_AFTER_HANG = 3, 5
# How a function says that it lacks a method or a metric, and not that it has a fault there.
REFUSAL = r"raised (NotImplementedError|(Value|Key)Error($| \(|: .*(unknown|support|invalid|must be|{})))"
MOST_COUNTED_CASES = 2
# Up to this many small answers in a row may match the reference's by chance.
LUCKY_MATCHES = 5

suites: dict[tuple[Any, ...], Suite] = {}


def examine(pair: Pair | str, function: Callable[..., Any] | str) -> Report:
    """Check a function, or "FILE:FUNCTION", against the reference, rule by rule. Nothing is timed."""
    pair = find_pair(pair) if isinstance(pair, str) else pair
    with Submission(function, pair, checked=True) as yours:
        examination = best_reading(yours, as_named(pair, yours))
        examination.run(examination.suite.beyond_basics)
        return examination.report()


def suite_for(pair: Pair, taken: frozenset[str]) -> Suite:
    """Kept, with the reference's answers, so that a class is graded for little more than one student."""
    return suites.setdefault((pair.title, id(pair.rulebook), repr(pair.fixed), taken), Suite(pair, taken))


def as_named(pair: Pair, yours: Submission) -> Pair:
    """A function called `ward` that takes no `method` means Ward's."""
    words = re.findall(r"[a-z]+", yours.name.lower())
    named = [
        alias for alias, options in pair.aliases.items() if alias in words and is_open(options, pair, yours)
    ]
    return pair.called(named[0]) if named else pair


def is_open(options: dict[str, Any], pair: Pair, yours: Submission) -> bool:
    """Whether neither the user nor the function's signature has a say in these options."""
    return bool(options) and not set(options) & {*pair.fixed, *yours.binding.taken}


def readings(yours: Submission, pair: Pair) -> Iterator[tuple[Pair, str | None]]:
    """What the function may be meant to do: the reference's defaults, or options that it has built in."""
    yield pair, None
    built_in = {repr(each.options): (each.options, each.text) for each in pair.rulebook.conventions}
    for options in pair.aliases.values():
        listed = ", ".join(f"{name}={value!r}" for name, value in options.items())
        built_in[repr(options)] = options, f"It does what the reference does with `{listed}`."
    for options, text in built_in.values():
        if is_open(options, pair, yours):
            yield pair.with_options(options), text


def best_reading(yours: Submission, pair: Pair) -> "Examination":
    """The first reading under which the basics pass, or else the one under which it got furthest."""
    tried: list[Examination] = []
    for by_chance in (False, True):
        for reading, convention in readings(yours, pair):
            examination = Examination(yours, suite_for(reading, yours.binding.taken), convention, by_chance)
            examination.run(examination.suite.basics)
            if not (trials := examination.trials[BASICS]) and tried:
                continue
            if examination.status(BASICS) != WRONG:
                return examination
            if trials[-1].failure:
                return tried[0] if tried else examination
            tried.append(examination)
        if any(len(each.trials[BASICS]) > LUCKY_MATCHES for each in tried):
            break  # it draws as the reference does, so its fault lies elsewhere
    return max(tried, key=lambda each: (not each.by_chance, len(each.trials[BASICS])))


def is_refusal(rule: str, trial: Trial) -> bool:
    """`rule` is such as "method=ward"."""
    return bool(re.search(REFUSAL.format(rule.replace("=", "|")), str(trial.failure), re.IGNORECASE))


class Examination:
    """The trials so far. With `by_chance`, answers are counted over many seeds, not compared one by one."""

    def __init__(self, yours: Submission, suite: Suite, convention: str | None, by_chance: bool) -> None:
        self.yours, self.suite, self.convention, self.by_chance = yours, suite, convention, by_chance
        self.trials: defaultdict[str, list[Trial]] = defaultdict(list)
        # The first trial of the worst verdict, for each rule that has been wrong or unconventional.
        self.faults: dict[str, Trial] = {}
        self.hangs = 0

    def status(self, rule: str) -> str:
        return max((trial.verdict for trial in self.trials[rule]), key=VERDICTS.index, default=NOT_JUDGED)

    def run(self, cases: list[Case]) -> None:
        for case in filter(self.is_telling, cases):
            for trial in self.attempt(case):
                self.record(trial)

    def is_telling(self, case: Case) -> bool:
        """Whether a wrong answer to it would be news."""
        rule, *others = case.rules
        if self.hangs >= MOST_HANGS or self.status(rule) == WRONG or set(others) & set(self.faults):
            return False
        if self.by_chance:
            is_wanted = rule not in GENERAL_RULES and len(self.trials[rule]) < MOST_COUNTED_CASES
            return is_wanted and not others and can_be_counted(case)
        return True

    def attempt(self, case: Case, settled: set[str] | None = None) -> list[Trial]:
        seconds = submission.PATIENCE / (SHORTER_AFTER_HANG if self.hangs else 1)
        if self.by_chance:
            return [by_frequency(self.yours, case, seconds)]
        if settled is None:
            is_basic = case.rules == (BASICS,)
            settled = {rule for rule, trial in self.faults.items() if trial.verdict == WRONG or not is_basic}
        return attempt(self.yours, case, seconds, settled)

    def record(self, trial: Trial) -> None:
        if trial.failure and trial.failure.cause == "hang":
            self.hangs += MOST_HANGS if trial.rule == BASICS else 1
        is_general = trial.rule in GENERAL_RULES and self.status(BASICS) == CONVENTION
        if is_general and trial.verdict == WRONG and trial.kind != ORDINARY and not trial.failure:
            return  # with other basics, there is no telling how far rounding may move its answer
        said = " ".join(
            each.convention or "" for rule in self.faults if rule != trial.rule for each in self.trials[rule]
        )
        if trial.convention and (is_general or trial.convention.removeprefix("It ") in said):
            trial = replace(trial, verdict=ROUNDED, difference=None, convention=None)  # once is enough
        self.trials[trial.rule].append(trial)
        if trial.verdict == WRONG or (trial.verdict == CONVENTION and trial.rule not in self.faults):
            self.faults[trial.rule] = trial

    def finding(self, rule: str, text: str) -> Finding:
        status, trials = self.status(rule), self.trials[rule]
        inputs = len({each.sample for each in trials})
        earned = [each for each in trials if each.verdict == status and (each.difference or each.convention)]
        # On a few rows two conventions can look alike, so the commonest is named.
        usual = mode([each.convention for each in earned] or [None])
        example = next((each for each in earned if each.convention == usual), None)
        if example and status == WRONG:
            if rule != BASICS and self.status(BASICS) == WRONG and not self.is_field(rule):
                return Finding(rule, text, NOT_JUDGED, inputs)
            if "=" in rule and inputs == 1 and is_refusal(rule, example):
                return Finding(rule, text, NOT_OFFERED, inputs)
        # Only the first rule that rounds has its input shown.
        is_shown = status != ROUNDED or rule == next(r for r in self.suite.texts if self.status(r) == ROUNDED)
        if example and is_shown and not self.by_chance:
            example = shrunk(example, lambda case: self.attempt(case, set(self.faults) - {rule}))
        built_in = self.convention if rule == BASICS and status != WRONG else None
        conventions = tuple(filter(None, [built_in, usual]))
        return Finding(rule, text, CONVENTION if built_in else status, inputs, example, conventions)

    def is_field(self, name: str) -> bool:
        return any(rule.name == name and rule.field for rule in self.suite.book.rules)

    def report(self) -> Report:
        """A rule is left out if there is no input for it, or if it is about a field that was not returned."""
        trials = [trial for each in self.trials.values() for trial in each]
        unchecked = list(dict.fromkeys(name for trial in trials for name in trial.unchecked))
        posed = {BASICS, *(case.rules[0] for case in self.suite.beyond_basics)}
        posed |= {rule.name for rule in self.suite.book.rules if rule.field and rule.field not in unchecked}
        findings = [self.finding(rule, text) for rule, text in self.suite.texts.items() if rule in posed]
        yours, suite = self.yours, self.suite
        built_in = {name: value for name, value in suite.defaults.items() if name not in suite.taken}
        return Report(
            function=yours.name,
            pair=suite.pair,
            given=yours.given,
            options=built_in | suite.pair.fixed,
            notes=yours.binding.notes,
            findings=findings,
            trials=trials,
            unchecked=unchecked,
        )
