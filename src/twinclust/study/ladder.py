"""The ladder: the one fast twin, timed again as each of its techniques is switched on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import log
from typing import Any

from twinclust.study import text
from twinclust.study.data import Sample
from twinclust.study.differences import first_difference
from twinclust.study.pair import Pair
from twinclust.study.timing import Timing, repeated, timed

PYTHON, PLAIN_LOOP = "plain Python", "plain Cython loop"
# Each technique's rung, and the setting that switches it off.
SWITCHES: dict[str, tuple[str, dict[str, Any]]] = {
    "simd": ("+ SIMD", {"simd": False}),
    "screen": ("+ screen", {"screen": "off"}),
    "pruning": ("+ pruning", {"pruning": False}),
    "threads": ("+ threads", {"threads": 1}),
}
MEANINGS = {
    PYTHON: "The reference: lists of floats, and the interpreter.",
    PLAIN_LOOP: "The same loops with C types, one number at a time.",
    "+ SIMD": "C kernels work on several numbers with each instruction.",
    "+ screen": "Cheap estimates with a proved error bound settle most comparisons; the rest are rechecked.",
    "+ pruning": "Bounds show that some work cannot matter, so it is never done.",
    "+ threads": "The work is shared among the cores, if there is enough of it.",
}
PLAIN_SETTINGS: dict[str, Any] = {"simd": False, "threads": 1}
RUNG_SECONDS = 0.2


@dataclass(frozen=True)
class Rung:
    """`avoided` is the share of the reference's distances not worked out in float64, where they are counted.

    `estimated` is the share that a screen looked at instead. `speed_up` is over the ladder's first rung,
    `gain` over the rung below, and `difference` is None if the result is that of the first rung.
    """

    name: str
    timing: Timing
    speed_up: float = 1.0
    gain: float | None = None
    avoided: float | None = None
    estimated: float | None = None
    difference: str | None = None

    def cells(self) -> list[str]:
        times = [text.duration(self.timing.seconds), text.spread(self.timing.spread)]
        factors = [text.factor(self.gain), text.factor(self.speed_up)]
        verdict = "" if self.gain is None else text.yes_or_no(self.difference is None)
        return [self.name, *times, *factors, text.share(self.avoided), text.share(self.estimated), verdict]


@dataclass(frozen=True)
class Ladder:
    size: dict[str, int]
    rungs: list[Rung]

    @property
    def title(self) -> str:
        start = PYTHON if self.rungs[0].name == PYTHON else f"the {PLAIN_LOOP}"
        return f"The ladder from {start}, at {text.size(self.size)}"

    def height(self, rung: Rung) -> float:
        """From 0 for no speed-up to 1 for the best, on a log scale."""
        best = max(each.speed_up for each in self.rungs)
        return log(rung.speed_up, best) if rung.speed_up > 1 else 0.0

    @property
    def faults(self) -> list[str]:
        return [f"{rung.name}: {rung.difference}" for rung in self.rungs if rung.difference]

    def table(self) -> list[list[str]]:
        header = ["rung", "time", "±", "gain", "speed-up", "avoided", "estimated", "identical"]
        return [header, *(rung.cells() for rung in self.rungs)]


def compiled_rungs(pair: Pair) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each rung's name and settings: those above it are switched off, so the top is the default."""
    yield PLAIN_LOOP, PLAIN_SETTINGS
    for place, technique in enumerate(pair.techniques, start=1):
        above = [SWITCHES[later][1] for later in pair.techniques[place:]]
        yield SWITCHES[technique][0], {name: value for switch in above for name, value in switch.items()}


def climb(sample: Sample, from_python: bool, repeats: int | None) -> Ladder:
    """Time each rung on one input, and compare its result with the first rung's."""
    from twinclust import fast

    rungs: list[Rung] = []
    if from_python:
        reference = sample.pair.twin("reference")
        seconds, expected = timed(reference, sample.arguments)
        timing = repeated(reference, sample.arguments, repeats, 0) if repeats else Timing.of([seconds])
        rungs.append(Rung(PYTHON, timing))
    twin = sample.pair.twin("fast")
    for name, switches in compiled_rungs(sample.pair):
        tally, arguments = fast.Tally(), sample.arguments()
        with fast.settings(**switches, tally=tally):
            result = twin(**arguments)
        with fast.settings(**switches):
            timing = repeated(twin, sample.arguments, repeats, RUNG_SECONDS)
        rung = Rung(name, timing)
        # Estimates in a pair with no screen belong to another algorithm that it calls, such as its start.
        if tally.needed and (not tally.screened or "screen" in sample.pair.techniques):
            rung = replace(rung, avoided=tally.avoided, estimated=tally.screened / tally.needed)
        if rungs:
            speed_up, gain = (below.timing.seconds / timing.seconds for below in (rungs[0], rungs[-1]))
            rung = replace(rung, speed_up=speed_up, gain=gain, difference=first_difference(expected, result))
        else:
            expected = result
        rungs.append(rung)
    return Ladder(sample.size, rungs)
