"""Try a learner's own version of an algorithm on ordinary and awkward inputs, then race it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import product
from math import inf
from random import Random
from typing import Any

import numpy as np

from twinclust.contract.results import plain
from twinclust.study import text
from twinclust.study.awkward import MAKERS, every_size, groups, lattice
from twinclust.study.comparing import (
    ONE_CALL,
    Comparison,
    cells,
    race,
    racing_source,
    run_reference,
    summarise,
)
from twinclust.study.data import Sample
from twinclust.study.judging import IDENTICAL, VERDICTS, WRONG, Trial, judge
from twinclust.study.learners import Learner, contained, load_function
from twinclust.study.pair import Size
from twinclust.study.pairs import find_pair
from twinclust.study.timing import LONG_CALL, Function, Timing, measure

# Smallest first, so that the first failure is the easiest to work through by hand.
SIZES = [
    *(Size(2, 1, 1), Size(3, 1, 2), Size(4, 1, 2), Size(5, 2, 2), Size(8, 2, 3)),
    *(Size(3, 9, 2), Size(20, 3, 4), Size(40, 9, 5)),
]
# Where squares underflow, the reference's answer is an accident of its formula that no one need copy.
FAIR_MAKERS = [maker for maker in MAKERS if maker is not every_size]
SEEDS = range(3)
ORDINARY = "ordinary"
# Every count up to 8 divides this, so the mean of up to 8 of its multiples is a whole number.
WHOLE_MEANS, MOST_WHOLE_ROWS = 840, 8
# Seconds for one small input, with room for a just-in-time compiler.
PATIENCE = 10.0
# In the race, the function has this many times the reference's seconds as well.
RACE_PATIENCE = 30
MOST_VALUES_SHOWN = 60
ONLY_AWKWARD = (
    "It is right on the small ordinary inputs, so look at ties, empty clusters and lost precision.\n"
    "`twinclust show {}` has the reference's rules."
)


@dataclass(frozen=True)
class Check:
    """What `check` found. `timing` is None if the function was too wrong to race."""

    function: str
    given: str
    trials: list[Trial]
    comparison: Comparison
    timing: Timing | None

    @property
    def verdict(self) -> str:
        """The worst of any input: "identical", "right up to rounding" or "wrong"."""
        return max((trial.verdict for trial in self.trials), key=VERDICTS.index)

    @property
    def example(self) -> Trial | None:
        """The smallest input that earned the verdict, unless that is "identical"."""
        earned = [trial for trial in self.trials if trial.verdict == self.verdict != IDENTICAL]
        return min(earned, key=lambda trial: trial.sample.rows.size, default=None)

    @property
    def unchecked(self) -> list[str]:
        """The fields of the result that the function does not return."""
        return list(dict.fromkeys(name for trial in self.trials for name in trial.unchecked))

    def counts(self) -> dict[str, dict[str, int]]:
        """For each kind of input, how many earned each verdict."""
        counted = Counter((trial.kind, trial.verdict) for trial in self.trials)
        return {kind: {verdict: counted[kind, verdict] for verdict in VERDICTS} for kind, _ in counted}

    def to_json(self) -> dict[str, Any]:
        example = self.example and {
            "kind": self.example.kind,
            "arguments": shown_arguments(self.example.sample),
            "difference": self.example.difference,
        }
        found = {"verdict": self.verdict, "unchecked": self.unchecked, "inputs": self.counts()}
        timing = self.timing and asdict(self.timing)
        yours = {
            "function": self.function,
            "given": self.given,
            **found,
            "example": example,
            "timing": timing,
        }
        return self.comparison.to_json() | {"yours": yours}

    def __str__(self) -> str:
        counts = [[kind, *(str(n or "") for n in each.values())] for kind, each in self.counts().items()]
        parts = [
            f"{self.function} against {self.comparison.races[0].algorithm}, given {self.given}",
            text.table([["input", *VERDICTS], *counts]),
            *self.race_text(),
            *([example_text(self.example)] if self.example else []),
        ]
        if self.verdict == WRONG and self.timing:
            parts.append(ONLY_AWKWARD.format(self.comparison.races[0].algorithm))
        left_out = f" (not returned, so not checked: {', '.join(self.unchecked)})" if self.unchecked else ""
        return "\n\n".join([*parts, f"verdict: {self.verdict}{left_out}"])

    def race_text(self) -> list[str]:
        twins = self.comparison.races[0]
        rows = [["", "seconds", "±", "peak", "speed-up"]]
        for name, timing in (
            ("reference", twins.reference),
            (self.function, self.timing),
            ("fast", twins.fast),
        ):
            if timing:
                rows.append([name, *cells(timing), text.factor(twins.reference.seconds / timing.seconds)])
        title = f"On {self.comparison.data}, {text.size(twins.size)} ({self.comparison.machine})"
        fault = [] if twins.identical else [f"The twins themselves differ: {twins.difference}"]
        return [title, text.table(rows), *self.comparison.notes, *fault]


def shown_arguments(sample: Sample) -> dict[str, Any]:
    """The arguments as plain values. Entries seed their `rng` with 0 unless they have a reason not to."""
    shown = {name: plain(value) for name, value in sample.arguments().items()}
    for name, value in shown.items():
        if hasattr(value, "random"):
            seeded = isinstance(value, Random) and value.getstate() == Random(0).getstate()
            shown[name] = "random.Random(0)" if seeded else f"a {type(value).__name__}"
    return shown


def example_text(trial: Trial) -> str:
    how = "is wrong" if trial.verdict == WRONG else "differs"
    lines = [f"The smallest input tried where it {how} ({trial.kind}, {text.size(trial.sample.size)}):"]
    if trial.sample.rows.size <= MOST_VALUES_SHOWN:
        lines += [f"    {name} = {value}" for name, value in shown_arguments(trial.sample).items()]
    else:
        lines.append("    too long to show here; --json has it in full")
    return "\n".join([*lines, f"There, {trial.difference}."])


def check(
    algorithm: str,
    function: Function | str,
    *,
    data: Any = None,
    rows: int | None = None,
    columns: int | None = None,
    k: int | None = None,
    repeats: int | None = None,
    memory: bool = False,
) -> Check:
    """Judge `function`, or "FILE.py:FUNCTION", against the reference, and race it against both twins.

    The options choose the race's input, as in `compare`.
    """
    pair = find_pair(algorithm)
    learner = Learner(load_function(function) if isinstance(function, str) else function, pair)
    source = racing_source(data, rows, columns, k, repeats)
    trials = list(small_trials(learner))
    twins, timing = race(*run_reference(source, learner.pair, ONE_CALL, repeats, memory), repeats), None
    if not any(trial.timed_out or (trial.kind, trial.verdict) == (ORDINARY, WRONG) for trial in trials):
        sample, seconds = twins.sample, PATIENCE + RACE_PATIENCE * twins.reference.seconds
        trials.append(judge(learner, source.name, sample, twins.result, seconds, exact=False))
        if trials[-1].answered:
            with contained():
                timing, _ = measure(
                    learner, lambda: learner.own(sample.arguments()), repeats, inf if memory else LONG_CALL
                )
    given = "NumPy arrays" if learner.takes_arrays else "lists"
    return Check(learner.name, given, trials, summarise(source, [twins]), timing)


def small_trials(learner: Learner) -> Iterator[Trial]:
    """Every kind of table at every size, up to the first on which the function hangs."""
    pair = learner.pair
    for (n, d, k), maker, seed in product(SIZES, FAIR_MAKERS, SEEDS):
        table = maker(np.random.default_rng([n, seed]), n, d)
        exact = pair.exact_on_whole_numbers and maker is lattice and n <= MOST_WHOLE_ROWS
        sample = Sample(pair, table * WHOLE_MEANS if exact else table, k)
        try:
            expected = pair.twin("reference")(**sample.arguments())
        except ValueError:
            continue  # there is no right answer to compare with
        kind = ORDINARY if maker is groups else maker.__name__.replace("_", " ")
        yield (trial := judge(learner, kind, sample, expected, PATIENCE, exact))
        if trial.timed_out:
            return
