"""Run a race: make its data once, then give each contender a process of its own, one at a time."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.race import HOME, OURS, Race
from benchmarks.results import Result, Timing
from benchmarks.worker import Job, Measured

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
PEERS_ON_AVX2 = {
    "OPENBLAS_CORETYPE": "Haswell",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "FAISS_OPT_LEVEL": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}


def run(
    race: Race,
    budget: float = BUDGET,
    peers: Collection[str] | None = None,
    target: str | None = None,
    package: str = HOME,
) -> Result:
    """Race the named `peers`, or all of them."""
    result = Result(f"{race.name}@{target}" if target else race.name, race.goal, aside=race.aside)
    measured = {}
    with TemporaryDirectory(prefix="twinclust-race-") as folder:
        try:
            write_data(race, Path(folder))
        except FileNotFoundError:
            result.skipped = "its data file is absent"
            return result
        for contender in race.contenders if peers is None else [OURS, *peers]:
            outcome = run_job(Job(package, race.name, contender, folder, budget, target))
            if isinstance(outcome, Measured):
                measured[contender] = outcome
            else:
                result.failures[contender] = outcome
    # The best of many runs beats the best of a few, so each is judged on as many as the slowest had.
    runs = min((len(found.times) for found in measured.values()), default=0)
    result.timings = {
        name: Timing(min(found.times[:runs]), runs, *found[1:]) for name, found in measured.items()
    }
    return result


def write_data(race: Race, folder: Path) -> None:
    for name, array in race.data().items():
        np.save(folder / f"{name}.npy", array, allow_pickle=False)


def run_job(job: Job) -> Measured | str:
    """What the contender measured, or why it could not."""
    environment = {name: value for name, value in os.environ.items() if name not in UNSET}
    environment |= PEERS_ON_AVX2 if job.target == "avx2" else {}
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    command = [sys.executable, "-m", "benchmarks.worker", json.dumps(job)]
    job.report.unlink(missing_ok=True)
    try:
        child = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=TIMEOUT)
    except subprocess.TimeoutExpired:
        return f"timed out after {TIMEOUT} s"
    if child.returncode == 0:
        return Measured(*json.loads(job.report.read_text()))
    if child.returncode < 0:
        return f"crashed: {signal.strsignal(-child.returncode)}"
    last_words = child.stderr.strip().rpartition("\n")[2] or f"exit status {child.returncode}"
    return f"{'missing' if last_words.startswith('ModuleNotFoundError') else 'crashed'}: {last_words}"
