"""Mark one attempt at one exercise: a mark for each rule, for what it must use, and for its speed."""

import re
from dataclasses import dataclass, replace
from functools import cache
from os.path import relpath
from pathlib import Path
from typing import Any, NamedTuple

from pygments.lexers import get_lexer_for_filename
from pygments.token import Comment, String

from twinclust.course.exercises import Exercise
from twinclust.course.speed import MAX_ITER, best_calls, race_input
from twinclust.study import text
from twinclust.study.checker import (
    CONVENTION,
    IDENTICAL,
    ROUNDED,
    WRONG,
    Failure,
    Report,
    Submission,
    examine,
)
from twinclust.study.checker.report import NOT_JUDGED, NOT_OFFERED, Finding
from twinclust.study.results import Result, Table, Verbatim
from twinclust.study.rules import close

# These have the answers ready. NumPy joins them in the weeks of plain Python.
BORROWED, PLAIN_WEEKS = ["twinclust", "sklearn", "scipy"], (1, 2)
# A goal that is missed by less than this factor is timed again, in case the machine was busy.
NEAR_MISS, MOST_RACES = 2, 3
UNJUDGED = "Not judged, because of another fault."


class Mark(NamedTuple):
    rule: str
    earned: bool
    remark: str


@dataclass(frozen=True, repr=False)
class Marks(Result):
    """`details` are blocks that explain the first mark lost."""

    exercise: Exercise
    marks: list[Mark]
    details: list[Any]

    @property
    def passed(self) -> bool:
        return all(each.earned for each in self.marks)

    @property
    def score(self) -> float:
        """From 0 to 1."""
        return sum(map(self.points, self.marks))

    def points(self, mark: Mark) -> float:
        """Every mark counts alike. Code to be mended keeps most rules from the start, so it needs all."""
        return (self.passed if self.exercise.spoil else mark.earned) / len(self.marks)

    def summary(self) -> str:
        earned = sum(each.earned for each in self.marks)
        return f"{self.exercise.file}: {earned} of {len(self.marks)} marks"

    def blocks(self) -> list[Any]:
        if len(self.marks) == 1:
            return self.details
        judged = [each for each in self.marks if each.remark != UNJUDGED]
        rows = [[each.rule, "yes" if each.earned else "NO", each.remark] for each in judged]
        waiting = ", ".join(each.rule for each in self.marks if each not in judged)
        later = [f"To be judged once that is mended: {waiting}."] if waiting else []
        return [Table([["rule", "mark", "remark"], *rows], left=(0, 1, 2)), *later, *self.details]

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"exercise": self.exercise.name, "week": self.exercise.week, "rule": each.rule}
            | {"points": self.points(each), "out_of": 1 / len(self.marks), "remark": each.remark}
            for each in self.marks
        ]


def mark(exercise: Exercise, path: Path, timed: bool = True) -> Marks:
    """Run the file at `path`. Without `timed`, a speed goal is left out."""

    def nothing(rule: str, why: str) -> Marks:
        return Marks(exercise, [Mark(rule, False, why.partition("\n")[0].rstrip(":"))], [Verbatim(why)])

    if not path.is_file():
        return nothing("handed in", f"There is no file {exercise.file}.")
    code = code_of(path)
    if library := borrowed(exercise, code):
        return nothing("own work", f"It imports {library}, which this exercise does without.")
    try:
        report = examine(exercise.pair, exercise.address(path))
    except ValueError as error:
        return nothing("runs", str(error))
    if (failure := report.example and report.example.failure) and failure.cause == "NotImplementedError":
        return nothing("begun", f"There is a TODO left: {failure}.")
    if missing := [name for name in report.unchecked if name not in model(exercise).unchecked]:
        return nothing("returns", f"It must return {' and '.join(missing)} too.")

    findings = {finding.rule: finding for finding in report.findings}
    required = [
        finding for finding in model(exercise).findings if finding.status not in (NOT_OFFERED, NOT_JUDGED)
    ]
    marks = [rule_mark(exercise, each, findings.get(each.rule)) for each in required]
    lost = [findings[each.rule] for each in marks if not each.earned and each.rule in findings]
    explained = sorted(
        (each for each in lost if each.example or each.conventions), key=lambda f: f.status != WRONG
    )
    details = explanation(exercise, explained[0]) if explained else []
    for name, pattern in exercise.uses.items():
        marks.append(Mark("technique", bool(re.search(pattern, code)), f"It uses {name}."))
    if exercise.goal and timed:
        marks.append(speed_mark(exercise, path) if report.can_race else Mark("speed", False, UNJUDGED))
        if not details and not marks[-1].earned:
            address = exercise.address(Path(relpath(path)))
            command = f"twinclust profile {exercise.algorithm} --with {address}"
            details = [Verbatim(f"To see where the time goes:\n    {command}")]
    return Marks(exercise, marks, [*report.notes, *details])


@cache
def model(exercise: Exercise) -> Report:
    """The solution's own report. Its rules are the ones marked, so that dropping an option drops no rule."""
    return examine(exercise.pair, exercise.address(exercise.solution_path))


def as_set(rule: Finding) -> str:
    """What a rule of the solution's report asks for: the solution's own convention, if it has one."""
    return f"The task's way: {' '.join(rule.conventions)}" if rule.conventions else rule.text


def explanation(exercise: Exercise, found: Finding) -> list[Any]:
    [rule] = [each for each in model(exercise).findings if each.rule == found.rule]
    warning = (
        "The task departs from the reference on this rule. Follow the task, and not the values expected."
    )
    return [*replace(found, text=as_set(rule)).blocks(), *[warning] * bool(rule.conventions)]


def rule_mark(exercise: Exercise, rule: Finding, found: Finding | None) -> Mark:
    if found is None or found.status == NOT_OFFERED:
        return Mark(rule.rule, False, f"Not offered. {as_set(rule)}")
    if found.status == NOT_JUDGED:
        return Mark(rule.rule, False, UNJUDGED)
    accepted = [
        IDENTICAL,
        *[ROUNDED] * (not exercise.same_bits),
        *[CONVENTION] * (rule.rule in exercise.conventions),
    ]
    remarks = {ROUNDED: "Right only up to rounding."} if exercise.same_bits else {}
    remarks[CONVENTION] = " ".join(found.conventions) + " The task asks otherwise." * (
        CONVENTION not in accepted
    )
    return Mark(rule.rule, found.status in accepted, remarks.get(found.status, as_set(rule)))


def speed_mark(exercise: Exercise, path: Path) -> Mark:
    pair, within = exercise.pair, exercise.goal["within"]
    arguments = race_input(pair, exercise.goal["size"], exercise.goal.get("max_iter", MAX_ITER))
    try:
        with (
            Submission(exercise.address(path), pair) as yours,
            Submission(exercise.address(exercise.solution_path), pair) as rung,
        ):
            for _ in range(MOST_RACES):
                theirs, ours = best_calls([yours, rung], arguments)
                if not within < (ratio := theirs.seconds / ours.seconds) < NEAR_MISS * within:
                    break
    except (Failure, ValueError) as failure:
        return Mark("speed", False, f"On {len(arguments['points']):,} rows, {failure}.")
    if not is_same_answer(ours.result, theirs.result):
        return Mark(
            "speed", False, f"On {len(arguments['points']):,} rows, its answer is not the solution's."
        )
    times = f"{text.duration(theirs.seconds)} is {ratio:.2f} times the solution's time"
    return Mark("speed", ratio <= within, f"{times}; the goal is {within} at most.")


def is_same_answer(ours: Any, theirs: Any) -> bool:
    if not isinstance(ours, tuple):
        return close(ours, theirs)
    return all(any(close(part, other) for other in theirs) for part in ours)


def code_of(path: Path) -> str:
    """The source without its comments and strings, where a word means nothing."""
    tokens = get_lexer_for_filename(path.name).get_tokens(path.read_text(encoding="utf-8", errors="replace"))
    return "".join(word for kind, word in tokens if kind not in Comment and kind not in String)


def borrowed(exercise: Exercise, code: str) -> str | None:
    libraries = "|".join(BORROWED + ["numpy"] * (exercise.week in PLAIN_WEEKS))
    found = re.search(rf"\b(?:from\s+|import\s+(?:[\w. ]+,\s*)*)({libraries})\b", code)
    return found[1] if found else None
