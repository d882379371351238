"""Time one function. Its arguments are made afresh for each call, off the clock."""

import platform
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf
from statistics import median
from time import perf_counter
from typing import Any

from twinclust.contract.inputs import check_count
from twinclust.study.pair import Arguments

Function = Callable[..., Any]
MakeArguments = Callable[[], Arguments]

# Unless a number of runs is asked for, a quick call is repeated up to this often.
MOST_RUNS = 25
QUICK_CALLS = 0.04
# Beside a call of this many seconds, warming up is lost in the noise.
LONG_CALL = 1.0


@dataclass(frozen=True)
class Timing:
    """The median, least and greatest of some runs, in seconds, and the most memory that a call added.

    `spread` is the median distance of a run from the median, as a share of it. One run has none.
    """

    seconds: float
    fastest: float
    slowest: float
    runs: int
    spread: float | None
    peak_bytes: int | None = None

    @classmethod
    def of(cls, times: list[float]) -> "Timing":
        middle = median(times)
        spread = median(abs(each - middle) for each in times) / middle if len(times) > 1 else None
        return cls(middle, min(times), max(times), len(times), spread)


def check_repeats(repeats: int | None) -> None:
    if repeats is not None:
        check_count("repeats", repeats)


def timed(function: Function, make: MakeArguments) -> tuple[float, Any]:
    """The seconds that one call takes, and its result."""
    arguments = make()
    start = perf_counter()
    result = function(**arguments)
    return perf_counter() - start, result


def peak_bytes(function: Function, make: MakeArguments) -> int:
    """The most bytes that one call holds at once, beyond its arguments. Tracing slows Python tenfold."""
    arguments, was_tracing = make(), tracemalloc.is_tracing()
    tracemalloc.start()
    tracemalloc.reset_peak()
    before = tracemalloc.get_traced_memory()[0]
    try:
        function(**arguments)
        return tracemalloc.get_traced_memory()[1] - before
    finally:
        if not was_tracing:
            tracemalloc.stop()


def repeated(function: Function, make: MakeArguments, repeats: int | None, budget: float) -> Timing:
    """Time that many calls or, if it is None, at least two and as many as fit in `budget` seconds."""
    times: list[float] = []
    deadline = perf_counter() + (0 if repeats else budget)
    while len(times) < (repeats or 2) or (len(times) < MOST_RUNS and perf_counter() < deadline):
        times.append(timed(function, make)[0])
    return Timing.of(times)


def measure(
    function: Function, make: MakeArguments, repeats: int | None, longest_traced: float = inf
) -> tuple[Timing, Any]:
    """Warm up, time further calls, and trace the memory of one more if a call is short enough."""
    first, result = timed(function, make)
    if first > LONG_CALL and not repeats:
        timing = Timing.of([first, timed(function, make)[0]])
    else:
        timing = repeated(function, make, repeats, QUICK_CALLS)
    peak = peak_bytes(function, make) if timing.fastest <= longest_traced else None
    return replace(timing, peak_bytes=peak), result


def machine() -> str:
    """What the times were taken on."""
    from twinclust import fast

    with fast.settings() as settings:
        threads = settings.thread_count()
    kernels = f"{settings.target} kernels, {threads} thread{'s' * (threads > 1)}"
    return f"{platform.machine()}, {kernels}, Python {platform.python_version()}"
