"""One race: some contenders on one input, each answer judged and each call timed in turn."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from math import inf
from typing import Any

from twinclust.study import text
from twinclust.study.data import Sample
from twinclust.study.racing.contenders import FAST, REFERENCE, Answer, Contender, Yours
from twinclust.study.results import Result, Table
from twinclust.study.timing import FEWEST_ROUNDS, Timing, interleaved, peak_bytes

# Beside a call of this many seconds, warming up is lost in the noise, so the first call counts as a run.
LONG_CALL = 1.0
# Rounds beyond the fewest are run for this long.
RACE_SECONDS = 0.25
BUSY = (
    "The machine was busy: some calls spent up to {} of their time waiting for a core. The wall times are "
    "too long, and what threads gain cannot be seen. Measure again when it is quiet."
)
NOISE = "A figure marked ? is noise: it could be out by over 10%, or its runs were kept waiting."


@dataclass(frozen=True)
class Entry:
    """How one contender did. `difference` is where a twin's answer parts from the first contender's."""

    name: str
    timing: Timing
    verdict: str
    difference: str | None
    is_yours: bool
    tally: Any = field(repr=False, default=None)

    def times(self) -> list[str]:
        """The cells for the time and its spread."""
        timing = self.timing
        return [text.doubted(text.duration(timing.seconds), timing.noisy), text.spread(timing.spread)]

    def speed_up(self, over: "Entry | None") -> float | None:
        return over.timing.seconds / self.timing.seconds if over else None

    def factor(self, over: "Entry | None") -> str:
        """The speed-up as a cell."""
        is_noise = self.timing.noisy or bool(over and over.timing.noisy)
        return text.doubted(text.factor(self.speed_up(over)), is_noise and over is not self)


@dataclass(frozen=True, repr=False)
class Race(Result):
    """Every contender on one input. `result` is the first contender's answer."""

    algorithm: str
    size: dict[str, int]
    entries: list[Entry]
    sample: Sample
    result: Any

    def entry(self, name: str) -> Entry | None:
        return next((entry for entry in self.entries if entry.name == name), None)

    def timing(self, name: str) -> Timing | None:
        entry = self.entry(name)
        return entry.timing if entry else None

    @property
    def reference(self) -> Timing | None:
        return self.timing(REFERENCE.name)

    @property
    def fast(self) -> Timing | None:
        return self.timing(FAST.name)

    @property
    def speed_up(self) -> float | None:
        """The fast twin's over the reference, if both ran."""
        return self.reference.seconds / self.fast.seconds if self.reference and self.fast else None

    @property
    def difference(self) -> str | None:
        return next((entry.difference for entry in self.entries if entry.difference), None)

    @property
    def identical(self) -> bool:
        """Whether the library's own contenders agree to the bit. A learner's has its verdict."""
        return self.difference is None

    def summary(self) -> str:
        times = ", ".join(f"{entry.name} {entry.times()[0]}" for entry in self.entries)
        return f"{self.algorithm} at {text.size(self.size)}: {times}"

    def blocks(self) -> list[Any]:
        reference, fast = self.entry(REFERENCE.name), self.entry(FAST.name)
        rows = [[text.size(self.size), "time", "±", "processor", "peak", "speed-up", "÷ fast", "answer"]]
        for entry in self.entries:
            costs = text.duration(entry.timing.cpu), text.memory(entry.timing.peak_bytes)
            factors = entry.factor(reference), fast.factor(entry) if fast else ""
            rows.append([entry.name, *entry.times(), *costs, *factors, entry.verdict])
        marked = [place for place, entry in enumerate(self.entries) if entry.is_yours]
        return [Table(rows, (0, 7), marked=marked, minor=("±", "processor", "peak"))]

    def rows(self) -> list[dict[str, Any]]:
        about = {"algorithm": self.algorithm, **{letter: self.size.get(letter) for letter in "ndk"}}
        return [
            about
            | {"contender": entry.name, **asdict(entry.timing), "noisy": entry.timing.noisy}
            | {"speed_up": entry.speed_up(self.entry(REFERENCE.name)), "answer": entry.verdict}
            for entry in self.entries
        ]

    def to_json(self) -> dict[str, Any]:
        twins = {
            name: timing and asdict(timing)
            for name in ("reference", "fast")
            for timing in [self.timing(name)]
        }
        found = {"speed_up": self.speed_up, "identical": self.identical, "difference": self.difference}
        return {"algorithm": self.algorithm, **self.size, **twins, **found, "contenders": self.rows()}


def race(
    sample: Sample, contenders: Sequence[Contender], repeats: int | None, longest_traced: float = inf
) -> Race:
    """A call that takes over `longest_traced` seconds does not have its memory traced."""
    answers: list[Answer] = []
    for contender in contenders:
        expected = answers[0] if answers and not isinstance(contenders[0], Yours) else None
        answers.append(contender.answer(sample, expected))
    long = [[answer.run] if answer.run.working > LONG_CALL and not repeats else [] for answer in answers]
    turns = [partial(contender.turn, sample) for contender in contenders]
    rounds = interleaved(turns, repeats, RACE_SECONDS, FEWEST_ROUNDS - any(long))
    entries = []
    for contender, answer, first, runs in zip(contenders, answers, long, rounds, strict=True):
        peak = contender.apply(peak_bytes, sample) if answer.run.working <= longest_traced else None
        timing = replace(Timing.of(first + runs), peak_bytes=peak)
        is_yours = isinstance(contender, Yours)
        entries.append(
            Entry(contender.name, timing, answer.verdict, answer.difference, is_yours, answer.tally)
        )
    return Race(sample.pair.title, sample.size, entries, sample, answers[0].result)


def warnings_about(races: Sequence[Race]) -> list[str]:
    """What a reader must know before quoting these times."""
    timings = [entry.timing for race in races for entry in race.entries]
    waited = [timing.waited for timing in timings if timing.busy]
    busy = [BUSY.format(text.spread(max(waited)))] if waited else []
    return busy + [NOISE] * any(timing.noisy for timing in timings)
