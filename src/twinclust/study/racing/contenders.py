"""Whatever can be timed on a sample: a twin, a rung of the ladder, or a learner's function."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from twinclust.study.checker import Failure, Submission, examine
from twinclust.study.checker.report import Report
from twinclust.study.data import LONGEST_CALL, Sample
from twinclust.study.differences import first_difference
from twinclust.study.extras import quickest_backend
from twinclust.study.pair import Arguments, Pair
from twinclust.study.timing import Call, Function, Run, timed, turn

# A learner's function or its "FILE:FUNCTION" address, or several.
Functions = Function | str | Sequence[Function | str]

IDENTICAL, DIFFERENT = "identical", "DIFFERENT"
PYTHON, PLAIN_LOOP = "plain Python", "plain Cython loop"
# Each technique's rung, and the setting that switches it off.
SWITCHES: dict[str, tuple[str, dict[str, Any]]] = {
    "simd": ("+ SIMD", {"simd": False}),
    "screen": ("+ screen", {"screen": "off"}),
    "pruning": ("+ pruning", {"pruning": False}),
    "threads": ("+ threads", {"threads": 1}),
}
RUNGS = ("plain", *SWITCHES)


class Answer(NamedTuple):
    """A contender's first call on a sample, judged against the first contender's."""

    run: Run
    result: Any
    verdict: str
    difference: str | None = None
    tally: Any = None


class Contender(ABC):
    name: str

    @abstractmethod
    def apply(self, tool: Callable[[Call], Any], sample: Sample) -> Any:
        """What `tool` makes of one call on the sample."""

    @abstractmethod
    def answer(self, sample: Sample, expected: Answer | None) -> Answer: ...

    def turn(self, sample: Sample, most: int) -> list[Run]:
        return self.apply(partial(turn, most=most), sample)

    def seconds(self, sample: Sample) -> float:
        """Roughly what a call takes, however busy the machine is."""
        return self.turn(sample, 1)[0].working

    def has_time_for(self, sample: Sample, seconds: float) -> bool:
        return len(sample.within(seconds, self.seconds).rows) == len(sample.rows)


@dataclass(frozen=True, eq=False)
class Twin(Contender):
    """One of the library's two functions; the fast one under these `fast.settings`."""

    name: str
    backend: str
    settings: dict[str, Any] = field(default_factory=dict)

    def switched(self, **more: Any) -> AbstractContextManager[Any]:
        if self.backend == "reference":
            return nullcontext()
        from twinclust import fast

        return fast.settings(**self.settings, **more)

    def call(self, sample: Sample) -> Call:
        return partial(sample.pair.twin(self.backend), **sample.arguments())

    def apply(self, tool: Callable[[Call], Any], sample: Sample) -> Any:
        call = self.call(sample)
        with self.switched():
            return tool(call)

    def answer(self, sample: Sample, expected: Answer | None) -> Answer:
        call, tally = self.call(sample), quickest_backend().Tally() if self.backend == "fast" else None
        with self.switched(tally=tally):
            run, result = timed(call)
        difference = first_difference(expected.result, result) if expected else None
        return Answer(
            run, result, DIFFERENT if difference else IDENTICAL if expected else "", difference, tally
        )


REFERENCE, FAST = Twin("reference", "reference"), Twin("fast", "fast")


def rungs(pair: Pair) -> dict[str, Twin]:
    """The compiled rungs, by technique. On each, those above are switched off, so the top is the default."""
    found = {"plain": Twin(PLAIN_LOOP, "fast", {"simd": False, "threads": 1})}
    for place, technique in enumerate(pair.techniques, start=1):
        above = [SWITCHES[later][1] for later in pair.techniques[place:]]
        settings = {name: value for switch in above for name, value in switch.items()}
        found[technique] = Twin(SWITCHES[technique][0], "fast", settings)
    return found


@dataclass(eq=False)
class Yours(Contender):
    """A learner's function, in its own process. `report` is the checker's, and grows with each sample."""

    name: str
    submission: Submission
    report: Report
    has_raced: bool = False

    def apply(self, tool: Callable[[Call], Any], sample: Sample) -> Any:
        def in_child(function: Function, args: list[Any], kwargs: Arguments) -> Any:
            return tool(partial(function, *args, **kwargs))

        try:
            return self.submission.apply(in_child, sample.arguments(), 3 * LONGEST_CALL)
        except Failure as failure:
            raise Stopped(self, sample, failure) from None

    def answer(self, sample: Sample, expected: Answer | None) -> Answer:
        if expected:
            more = self.report.including(
                self.submission, sample.arguments(), "the race's input", expected.result
            )
            # One line for all the races is enough, unless a later one does worse.
            if more.verdict != self.report.verdict or not self.has_raced:
                self.report, self.has_raced = more, True
        return Answer(self.turn(sample, 1)[0], None, self.report.verdict if expected else "not compared")


class Stopped(Exception):
    """A learner's function gave no answer while it was being measured."""

    def __init__(self, yours: Yours, sample: Sample, failure: Failure) -> None:
        super().__init__(f"{yours.name} could not be timed on {len(sample.rows):,} rows: {failure}")
        self.yours = yours


@contextmanager
def examined(pair: Pair, functions: Functions) -> Iterator[list[Yours]]:
    """Check each function, and keep it loaded for the block."""
    with ExitStack() as stack:
        entered: list[Yours] = []
        for function in [functions] if isinstance(functions, str) or callable(functions) else functions:
            report = examine(pair, function)
            submission = stack.enter_context(Submission(function, report.pair))
            entered.append(Yours(submission.name, submission, report))
        taken = [REFERENCE.name, FAST.name, *(yours.name for yours in entered)]
        for yours in entered:
            if taken.count(yours.name) > 1:
                yours.name += f" ({yours.submission.path})" if yours.submission.path else ""
        for place, yours in enumerate(entered, start=1):
            if yours.name in [REFERENCE.name, FAST.name, *(other.name for other in entered[: place - 1])]:
                yours.name += f" #{place}"
            yours.report = replace(yours.report, function=yours.name)
        yield entered


def common_job(pair: Pair, entered: list[Yours]) -> Pair:
    """The pair with only the options that every function takes, so that all do the same work."""

    def arguments(rows: Any, k: int) -> Arguments:
        first, *others = (yours.submission.pair.arguments(rows, k) for yours in entered)
        return {name: value for name, value in first.items() if all(name in other for other in others)}

    return replace(entered[0].submission.pair, arguments=arguments) if entered else pair
