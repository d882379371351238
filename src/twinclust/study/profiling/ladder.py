"""The ladder: the fast twin, timed again as each technique is switched on, and a learner's place on it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from math import log
from typing import Any

from twinclust.study import text
from twinclust.study.data import Sample
from twinclust.study.extras import is_compiled
from twinclust.study.racing.contenders import PLAIN_LOOP, PYTHON, Twin, Yours, rungs
from twinclust.study.racing.race import Entry, Race, race
from twinclust.study.results import Result, Table

MEANINGS = {
    PYTHON: "The reference: lists of floats, and the interpreter.",
    PLAIN_LOOP: "The same loops with C types, one number at a time.",
    "+ SIMD": "C kernels work on several numbers with each instruction.",
    "+ screen": "Estimates with a proved error bound settle most comparisons; the rest are redone.",
    "+ pruning": "Bounds show that some work cannot matter, so it is never done.",
    "+ threads": "The work is shared among the cores, if there is enough of it.",
}
HEADER = ["rung", "time", "±", "processor", "gain", "speed-up", "avoided", "estimated", "route", "answer"]
NO_GAIN = "none"


@dataclass(frozen=True, repr=False)
class Ladder(Result):
    """A race of the rungs, and of any functions of yours."""

    race: Race

    @property
    def rungs(self) -> list[Entry]:
        return [entry for entry in self.race.entries if not entry.is_yours]

    @property
    def faults(self) -> list[str]:
        return [f"{rung.name}: {rung.difference}" for rung in self.rungs if rung.difference]

    def below(self, entry: Entry) -> Entry | None:
        """The rung before a rung."""
        place = 0 if entry.is_yours else self.rungs.index(entry)
        return self.rungs[place - 1] if place else None

    def passed_by(self, yours: Entry) -> int:
        """How many rungs a function has climbed: up to the first that is clearly quicker."""
        timing = yours.timing
        level = [
            timing.seconds < rung.timing.seconds or not timing.differs_from(rung.timing)
            for rung in self.rungs
        ]
        return level.index(False) if False in level else len(level)

    def in_order(self) -> list[Entry]:
        """The rungs, with each function of yours after those that it has climbed."""
        places = {rung.name: float(place) for place, rung in enumerate(self.rungs)}
        places |= {each.name: self.passed_by(each) - 0.5 for each in self.race.entries if each.is_yours}
        return sorted(self.race.entries, key=lambda entry: (places[entry.name], -entry.timing.seconds))

    def standing(self, yours: Entry) -> str:
        """Where a function stands, and what the next rung does."""
        climbed, parts = self.passed_by(yours), []
        if climbed:
            rung = self.rungs[climbed - 1]
            lead = (
                f"{yours.factor(rung)} as fast as" if yours.timing.differs_from(rung.timing) else "level with"
            )
            parts.append(f"`{yours.name}` is {lead} the rung “{rung.name}”.")
        if climbed < len(self.rungs):
            rung = self.rungs[climbed]
            parts.append(f"The rung “{rung.name}” is {rung.factor(yours)} as fast as `{yours.name}`.")
            parts += [MEANINGS[rung.name]] * (rung.name != PYTHON)
        return " ".join(parts)

    def shares(self, entry: Entry) -> tuple[float | None, float | None]:
        """The shares of the reference's distances that were avoided, and that a screen estimated."""
        tally = entry.tally
        # Estimates in a pair with no screen belong to another algorithm that it calls, such as its start.
        if not (tally and tally.needed) or (
            tally.screened and "screen" not in self.race.sample.pair.techniques
        ):
            return None, None
        return tally.avoided, tally.screened / tally.needed

    def cells(self, entry: Entry) -> list[str]:
        below = self.below(entry)
        gain = entry.factor(below)
        if below and not (
            entry.timing.noisy or below.timing.noisy or entry.timing.differs_from(below.timing)
        ):
            gain = NO_GAIN
        counted = [*map(text.share, self.shares(entry)), ", ".join(entry.tally.routes if entry.tally else ())]
        return [
            entry.name,
            *entry.times(),
            text.duration(entry.timing.cpu),
            gain,
            entry.factor(self.rungs[0]),
            *counted,
            entry.verdict,
        ]

    def summary(self) -> str:
        start = PYTHON if self.rungs[0].name == PYTHON else f"the {PLAIN_LOOP}"
        return f"From {start}, at {text.size(self.race.size)}"

    def blocks(self) -> list[Any]:
        entries = self.in_order()
        columns = zip(HEADER, *map(self.cells, entries), strict=True)
        rows = list(zip(*(column for column in columns if any(column[1:])), strict=True))
        slowest = max(entry.timing.seconds for entry in entries)
        powers = [log(slowest / entry.timing.seconds) for entry in entries]
        table = Table(
            rows,
            left=[place for place, name in enumerate(rows[0]) if name in ("rung", "route", "answer")],
            bars=[power / (max(powers) or 1) for power in powers],
            marked=[place for place, entry in enumerate(entries) if entry.is_yours],
            minor=("±", "processor", "avoided", "estimated", "route"),
        )
        return [
            f"{self.summary()}:",
            table,
            *self.faults,
            *(self.standing(each) for each in entries if each.is_yours),
        ]

    def rows(self) -> list[dict[str, Any]]:
        return [
            {letter: self.race.size.get(letter) for letter in "ndk"}
            | {"name": entry.name, **asdict(entry.timing), "noisy": entry.timing.noisy}
            | {"gain": entry.speed_up(self.below(entry)), "speed_up": entry.speed_up(self.rungs[0])}
            | dict(zip(("avoided", "estimated"), self.shares(entry), strict=True))
            | {"routes": entry.tally.routes if entry.tally else []}
            | {"answer": entry.verdict, "difference": entry.difference}
            for entry in self.in_order()
        ]


def climb(sample: Sample, from_python: bool, repeats: int | None, yours: Sequence[Yours] = ()) -> Ladder:
    """Time each rung on one input, and compare its result with the first rung's."""
    compiled = list(rungs(sample.pair).values()) if is_compiled() else []
    return Ladder(race(sample, [*[Twin(PYTHON, "reference")] * from_python, *compiled, *yours], repeats, 0))
