"""The child process: it times one contender in one race, and writes down what it measured."""

import json
import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from benchmarks.race import OURS, Call, discover


class Measured(NamedTuple):
    times: list[float]  # of the calls after the first
    megabytes: float | None
    quality: float
    iterations: int | None


class Job(NamedTuple):
    package: str
    race: str
    contender: str
    folder: str  # holds the race's arrays, one .npy file each
    budget: float
    target: str | None

    @property
    def report(self) -> Path:
        return Path(self.folder, "timing.json")


def measure(job: Job) -> Measured:
    """The first call warms up and gives the peak memory, before any allocator has pages to reuse."""
    race = discover(job.package)[job.race]
    arrays = {path.stem: np.load(path) for path in Path(job.folder).glob("*.npy")}
    with instruction_set(job):
        call = race.contenders[job.contender](**arrays, **race.options)
        before = reset_peak()
        answer = call()
        megabytes = None if before is None else max(0.0, peak() - before)
        deadline, times = perf_counter() + job.budget, [timed(call)]
        while perf_counter() < deadline:
            times.append(timed(call))
    iterations = None if answer.iterations is None else int(answer.iterations)
    return Measured(times, megabytes, float(race.quality(answer.value, **arrays)), iterations)


def instruction_set(job: Job) -> AbstractContextManager[Any]:
    if job.contender != OURS:
        return nullcontext()
    from twinclust.fast import settings  # loaded before the call, as every peer's own extension is

    return settings(target=job.target) if job.target else nullcontext()


def timed(call: Call) -> float:
    start = perf_counter()
    call()
    return perf_counter() - start


def reset_peak() -> float | None:
    """Lower the peak to the memory now in use, and return it. Only Linux can."""
    try:
        Path("/proc/self/clear_refs").write_text("5")
    except OSError:
        return None
    return peak()


def peak() -> float:
    """The most memory that this process has held, in megabytes."""
    kibibytes = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return int(kibibytes) * 1024 / 1e6


if __name__ == "__main__":
    given = Job(*json.loads(sys.argv[1]))
    given.report.write_text(json.dumps(measure(given)))
