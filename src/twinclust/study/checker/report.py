"""What the checker found, rule by rule, with the smallest input on which each fault shows."""

from dataclasses import dataclass, field, replace
from pprint import pformat
from random import Random
from textwrap import indent
from typing import Any

from twinclust.contract.results import plain
from twinclust.study import text
from twinclust.study.answers import fields_of
from twinclust.study.checker.cases import BASICS, Case
from twinclust.study.checker.chance import DRAWS, OWN_DRAWS
from twinclust.study.checker.judging import CONVENTION, IDENTICAL, ROUNDED, VERDICTS, WRONG, Trial, attempt
from twinclust.study.checker.signatures import required_and_options
from twinclust.study.checker.submission import Submission
from twinclust.study.pair import Pair
from twinclust.study.results import Heading, Result, Table, Verbatim
from twinclust.study.rulebook import Arguments

NOT_JUDGED, NOT_OFFERED = "not judged", "not offered"
SHORT = {IDENTICAL: "identical", ROUNDED: "to rounding", CONVENTION: "convention", WRONG: "WRONG"}
RACE = "race input"
# Seconds on a race's input, which the reference takes at most half a minute over.
RACE_PATIENCE = 120
LONGEST_VALUE_SHOWN, MOST_PRINTED_LINES, WIDTH = 1200, 8, 96


@dataclass(frozen=True)
class Finding:
    """One rule. `status` is the worst verdict of its inputs, or "not judged" or "not offered"."""

    rule: str
    text: str
    status: str
    inputs: int
    example: Trial | None = None
    conventions: tuple[str, ...] = ()

    @property
    def is_kept(self) -> bool:
        return self.status in (IDENTICAL, ROUNDED)

    def blocks(self) -> list[Any]:
        """What the rule is, and where the function departs from it."""
        title = {WRONG: "Broken", CONVENTION: "Another convention", ROUNDED: "Rounding"}[self.status]
        said = [f"The rule: {self.text}"] if self.status == WRONG else list(self.conventions)
        shown = (
            example_blocks(self.example)
            if self.example and self.example.verdict == self.status and self.example.difference
            else []
        )
        return [Heading(f"{title}: {self.rule}"), *said, *shown]

    def to_json(self) -> dict[str, Any]:
        about = {"rule": self.rule, "text": self.text, "status": self.status, "inputs": self.inputs}
        return about | {"conventions": list(self.conventions), "example": example_json(self.example)}


@dataclass(frozen=True, repr=False)
class Report(Result):
    """`options` are those that the reference was held to, and `unchecked` the fields not returned."""

    function: str
    pair: Pair
    given: str
    options: Arguments
    notes: list[str]
    findings: list[Finding]
    trials: list[Trial] = field(repr=False)
    unchecked: list[str]

    @property
    def verdict(self) -> str:
        """The worst of any rule."""
        verdicts = [finding.status for finding in self.findings if finding.status in VERDICTS]
        return max(verdicts, key=VERDICTS.index, default=WRONG)

    @property
    def passed(self) -> bool:
        return self.verdict != WRONG

    @property
    def broken(self) -> list[str]:
        """The rules on which it is wrong."""
        return [finding.rule for finding in self.findings if finding.status == WRONG]

    @property
    def can_race(self) -> bool:
        """Whether it is right on ordinary tables, and never hung."""
        hung = any(trial.failure and trial.failure.cause == "hang" for trial in self.trials)
        return not hung and not {BASICS, RACE} & set(self.broken)

    @property
    def example(self) -> Trial | None:
        """The smallest input that earned the verdict, unless that is "identical"."""
        earned = [each.example for each in self.findings if each.example and each.status == self.verdict]
        return min(earned, key=lambda trial: trial.sample.size["n"], default=None)

    def including(self, yours: Submission, arguments: Arguments, name: str, expected: Any = None) -> "Report":
        """The report with a race's input too, called `name`, and given to the build that is timed."""
        case = Case(self.pair, arguments, name, (RACE,))
        if expected is not None:
            vars(case)["expected"] = fields_of(expected)
        differing = {each.rule for each in self.findings if each.status in (CONVENTION, WRONG)}
        draws_its_own = any(OWN_DRAWS in each.conventions for each in self.findings)
        if draws_its_own or not case.is_fair or set(case.rules) & differing:
            return self  # its answer is already known to differ
        trials = attempt(yours, case, RACE_PATIENCE, differing)
        worst = max(trials, key=lambda trial: VERDICTS.index(trial.verdict))
        conventions = (worst.convention,) if worst.convention else ()
        rule = f"It is right on {name}, built as it is timed."
        finding = Finding(RACE, rule, worst.verdict, 1, worst if worst.difference else None, conventions)
        return replace(self, findings=[*self.findings, finding], trials=[*self.trials, *trials])

    def summary(self) -> str:
        broken = f" ({', '.join(self.broken)})" if self.broken else ""
        return f"{self.function} against {self.pair.title}: {self.verdict}{broken}"

    def blocks(self) -> list[Any]:
        return [*self.overview(), *self.details(), self.verdict_line()]

    def overview(self) -> list[Any]:
        options = ", ".join(f"{name}={value!r}" for name, value in self.options.items() if value is not None)
        held = f" with `{options}`" if options else ""
        kept = [finding.rule for finding in self.findings if finding.is_kept]
        others = [finding.rule for finding in self.findings if finding.status in (CONVENTION, WRONG)]
        if len(kept) == len(self.findings):
            tally = f"It keeps all {len(kept)} rules."
        elif len(kept) + len(others) == len(self.findings) and len(others) < len(kept):
            tally = f"It passes on everything but {', '.join(others)}."
        else:
            tally = f"It keeps {len(kept)} of {len(self.findings)} rules."
        rows = [
            [each.rule, SHORT.get(each.status, each.status), str(each.inputs), each.text.replace("`", "")]
            for each in self.findings
        ]
        marked = [place for place, each in enumerate(self.findings) if each.status == WRONG]
        table = Table(
            [["rule", "verdict", "inputs", "what it says"], *rows], (0, 1, 3), marked=marked, minor=["inputs"]
        )
        title = f"`{self.function}` against the reference's `{self.pair.name}`{held}, given {self.given}."
        return [f"{title} {tally}", table, *self.notes]

    def details(self) -> list[Any]:
        """Every fault; or, if there is none, one place where it rounds otherwise."""
        shown = [each for status in (WRONG, CONVENTION) for each in self.findings if each.status == status]
        shown = shown or [each for each in self.findings if each.example and each.status == ROUNDED][:1]
        advice = [f"`twinclust show {self.pair.title}` has the reference's source."] * (self.verdict == WRONG)
        advice = [self.usage()] * (BASICS in self.broken) + advice
        return [*(block for finding in shown for block in finding.blocks()), *advice]

    def usage(self) -> str:
        """A function that is wrong from the start may take or return something else altogether."""
        required, fields = required_and_options(self.pair)[0], list(self.trials[0].sample.expected)
        returns = f" It returns `({', '.join(fields)})`." if len(fields) > 1 else ""
        return f"The reference is `{self.pair.name}({', '.join(required)})`. {self.pair.summary}{returns}"

    def verdict_line(self) -> str:
        is_renumbered = any(each.is_renumbered and each.rule == BASICS for each in self.trials)
        remarks = ["with the clusters under other numbers"] * (is_renumbered and self.passed)
        remarks += [f"not returned, so not checked: {', '.join(self.unchecked)}"] * bool(self.unchecked)
        return f"verdict: {self.verdict}" + (f" ({'; '.join(remarks)})" if remarks else "")

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"rule": each.rule, "status": each.status, "inputs": each.inputs, "text": each.text}
            | {"difference": each.example and each.example.difference}
            for each in self.findings
        ]

    def to_json(self) -> dict[str, Any]:
        return {
            "function": self.function,
            "given": self.given,
            "options": self.options,
            "verdict": self.verdict,
            "unchecked": self.unchecked,
            "rules": [finding.to_json() for finding in self.findings],
            "example": example_json(self.example),
        }


def shown_arguments(case: Case) -> dict[str, Any]:
    return {
        name: seeded(value) if isinstance(value, Random) else plain(value)
        for name, value in case.given.items()
    }


def seeded(rng: Random) -> str:
    seeds = (seed for seed in range(DRAWS) if Random(seed).getstate() == rng.getstate())
    return f"random.Random({next(seeds, '...')})"


def example_json(trial: Trial | None) -> dict[str, Any] | None:
    if trial is None:
        return None
    return {"kind": trial.kind, "arguments": shown_arguments(trial.sample), "difference": trial.difference}


def example_blocks(trial: Trial) -> list[Any]:
    """The input as lines that can be pasted into Python, then both answers."""
    case = trial.sample
    lines = [assignment(name, value) for name, value in shown_arguments(case).items()]
    for name in trial.expected:
        lines.append(indent(assignment(f"expected {name}", trial.expected[name]), "# "))
        lines.append(indent(assignment(f"    your {name}", trial.found[name]), "# "))
    reasons = [how for how in case.turns_on.values() if isinstance(how, str)]
    blocks = [
        f"The smallest input found ({case.kind}, {text.size(case.size)}):",
        Verbatim(indent("\n".join(lines), "    ")),
        f"There, {'. So '.join([*reasons, trial.difference or ''])}.",
    ]
    if printed := trial.printed.splitlines()[-MOST_PRINTED_LINES:]:
        blocks += ["It printed:", Verbatim("\n".join(f"    {line:.{WIDTH}}" for line in printed))]
    return blocks


def assignment(name: str, value: Any) -> str:
    shown = value if name == "rng" else pformat(value, width=WIDTH - len(name), compact=True)
    if len(shown) > LONGEST_VALUE_SHOWN:
        return f"{name} = ...  # too long to show; the report's JSON has the input in full"
    return f"{name} = " + shown.replace("\n", "\n" + " " * (len(name) + 3))
