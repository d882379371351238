"""Time calls so that the figures can be trusted, and say when they cannot.

Every call is timed on two clocks. The wall clock is what a user waits; the processor's stops while another
program has the core. Where the second falls behind the first, the machine was busy.
"""

import platform
import sys
import time
import tracemalloc
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from math import log
from statistics import median
from typing import Any, NamedTuple

from twinclust.contract.inputs import check_count
from twinclust.study.extras import is_compiled

Function = Callable[..., Any]
# A function with its arguments, ready to run once.
Call = partial[Any]

# Windows counts processor time in ticks of 16 ms, too coarse for a quick call.
processor_clock = time.perf_counter if sys.platform == "win32" else time.process_time
# A run that spent over this share of its time waiting for a core was disturbed.
MOST_WAITING = 0.1
# A median that might be out by more than this share is no figure to quote.
MOST_ERROR = 0.1
FEWEST_ROUNDS, MOST_ROUNDS = 3, 12
# A quick call is repeated in its turn, and the first is dropped: it finds the cache full of another's data.
TURN_SECONDS, MOST_IN_A_TURN = 0.015, 6


class Run(NamedTuple):
    """The seconds of one call: on the wall clock, and on the processors, all threads together."""

    wall: float
    cpu: float

    @property
    def waited(self) -> float:
        """The share of the wall time in which no thread of ours ran."""
        return max(0.0, 1 - self.cpu / self.wall)

    @property
    def working(self) -> float:
        """The wall time less the waiting: for one thread, what the call takes on a quiet machine."""
        return min(self)


@dataclass(frozen=True)
class Timing:
    """The median, least and greatest wall time of some runs, in seconds, and the median processor time.

    `spread` is the median distance of a run from the median, as a share of it; one run has none. `waited` is
    the median share of a run spent waiting for a core. `peak_bytes` is the most memory that a call added.
    """

    seconds: float
    fastest: float
    slowest: float
    runs: int
    spread: float | None
    cpu: float
    waited: float
    peak_bytes: int | None = None

    @classmethod
    def of(cls, runs: Sequence[Run]) -> "Timing":
        """Disturbed runs are left out, if enough others remain."""
        undisturbed = [run for run in runs if run.waited <= MOST_WAITING]
        counted = undisturbed if len(undisturbed) >= FEWEST_ROUNDS else runs
        walls = [run.wall for run in counted]
        cpu, waited = median(run.cpu for run in counted), median(run.waited for run in counted)
        return cls(median(walls), min(walls), max(walls), len(runs), spread_of(walls), cpu, waited)

    @property
    def busy(self) -> bool:
        return self.waited > MOST_WAITING

    @property
    def error(self) -> float:
        """About the standard error of the median, as a share of it; never under 1%."""
        return max(0.01, 2 * (self.spread or 0) / self.runs**0.5)

    @property
    def noisy(self) -> bool:
        return self.busy or self.error > MOST_ERROR

    def differs_from(self, other: "Timing") -> bool:
        """Whether the gap between two times is more than twice their errors together."""
        return abs(log(self.seconds / other.seconds)) > 2 * (self.error + other.error)


def spread_of(times: Sequence[float]) -> float | None:
    middle = median(times)
    return median(abs(each - middle) for each in times) / middle if len(times) > 1 else None


def check_repeats(repeats: int | None) -> None:
    if repeats is not None:
        check_count("repeats", repeats)


def timed(call: Call) -> tuple[Run, Any]:
    """One call's times and its result."""
    cpu, wall = processor_clock(), time.perf_counter()
    result = call()
    return Run(time.perf_counter() - wall, processor_clock() - cpu), result


def turn(call: Call, most: int) -> list[Run]:
    """One call, or up to `most` of a quick one. Each has its own arguments, copied off the clock."""
    runs: list[Run] = []
    while len(runs) < most and sum(run.wall for run in runs) < TURN_SECONDS:
        runs.append(timed(partial(call.func, *deepcopy(call.args), **deepcopy(call.keywords)))[0])
    return runs[1:] or runs


def interleaved(
    turns: Sequence[Callable[[int], list[Run]]],
    repeats: int | None,
    seconds: float,
    fewest: int = FEWEST_ROUNDS,
) -> list[list[Run]]:
    """The runs of several calls, which take turns so that a busy spell slows them all alike.

    There are `repeats` rounds of one run each or, if it is None, as many rounds as fit in `seconds`.
    """
    runs: list[list[Run]] = [[] for _ in turns]
    deadline = time.perf_counter() + seconds
    for done in range(repeats or MOST_ROUNDS):
        if not repeats and done >= fewest and time.perf_counter() > deadline:
            break
        for take_turn, taken in zip(turns, runs, strict=True):
            taken += take_turn(1 if repeats else MOST_IN_A_TURN)
    return runs


def peak_bytes(call: Call) -> int:
    """The most bytes that one call holds at once, beyond its arguments. Tracing slows Python tenfold."""
    was_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    tracemalloc.reset_peak()
    before = tracemalloc.get_traced_memory()[0]
    try:
        call()
        return tracemalloc.get_traced_memory()[1] - before
    finally:
        if not was_tracing:
            tracemalloc.stop()


def machine() -> str:
    """What the times were taken on."""
    kernels = "no compiled twins"
    if is_compiled():
        from twinclust import fast

        with fast.settings() as settings:
            threads = settings.thread_count()
        kernels = f"{settings.target} kernels, {threads} thread{'s' * (threads > 1)}"
    return f"{platform.machine()}, {kernels}, Python {platform.python_version()}"
