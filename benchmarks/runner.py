"""Run a race: make its data once, then give each contender a process of its own, one at a time."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.race import HOME, OURS, Race
from benchmarks.results import Result, Timing
from benchmarks.worker import Job

BUDGET = 0.4
TIMEOUT = 600
# The first two slow the peers' BLAS. The rest bind only some contenders; `taskset` limits the cores of all.
UNSET = (
    "OPENBLAS_CORETYPE",
    "OPENBLAS_L2_SIZE",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OMP_NUM_THREADS",
)


def run(
    race: Race,
    budget: float = BUDGET,
    ours_only: bool = False,
    target: str | None = None,
    package: str = HOME,
) -> Result:
    result = Result(f"{race.name}@{target}" if target else race.name, race.goal)
    with TemporaryDirectory(prefix="twinclust-race-") as folder:
        try:
            write_data(race, Path(folder))
        except FileNotFoundError:
            result.skipped = "its data file is absent"
            return result
        for contender in [OURS] if ours_only else race.contenders:
            outcome = run_job(Job(package, race.name, contender, folder, budget, target))
            if isinstance(outcome, Timing):
                result.timings[contender] = outcome
            else:
                result.failures[contender] = outcome
    return result


def write_data(race: Race, folder: Path) -> None:
    for name, array in race.data().items():
        np.save(folder / f"{name}.npy", array, allow_pickle=False)


def run_job(job: Job) -> Timing | str:
    """What the contender measured, or why it could not."""
    environment = {name: value for name, value in os.environ.items() if name not in UNSET}
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    command = [sys.executable, "-m", "benchmarks.worker", json.dumps(job)]
    job.report.unlink(missing_ok=True)
    try:
        child = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=TIMEOUT)
    except subprocess.TimeoutExpired:
        return f"timed out after {TIMEOUT} s"
    if child.returncode == 0:
        return Timing(**json.loads(job.report.read_text()))
    if child.returncode < 0:
        return f"crashed: {signal.strsignal(-child.returncode)}"
    last_words = child.stderr.strip().rpartition("\n")[2] or f"exit status {child.returncode}"
    return f"{'missing' if last_words.startswith('ModuleNotFoundError') else 'crashed'}: {last_words}"
