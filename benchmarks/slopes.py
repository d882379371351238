"""How far the slopes of `twinclust profile` move when every core is busy.

Run `python -m benchmarks.slopes [NAME ...]` on a quiet machine. It makes the load itself.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click
from joblib import cpu_count

from twinclust import study
from twinclust.study import text

ALGORITHMS = ("lloyd", "dbscan", "em", "linkage")
MOST_GAP = 0.25
# It comes and goes, and fills the caches, as a browser or a compiler does.
LOAD = """
import random, time
import numpy as np
values = np.ones(4_000_000)
while True:
    stop = time.perf_counter() + random.uniform(0.2, 2)
    while time.perf_counter() < stop:
        values *= 1.0
        sum(range(50_000))
    time.sleep(random.uniform(0, 0.1))
"""


@contextmanager
def every_core_busy() -> Iterator[None]:
    loads = [subprocess.Popen([sys.executable, "-c", LOAD]) for _ in range(cpu_count())]
    try:
        yield
    finally:
        for load in loads:
            load.kill()
            load.wait()


@click.command()
@click.argument("algorithms", nargs=-1)
def main(algorithms: tuple[str, ...]) -> None:
    rows, gaps = [["algorithm", "twin", "power of", "quiet", "busy", "gap"]], []
    for name in algorithms or ALGORITHMS:
        quiet = study.profile(name, progress=True).curves
        with every_core_busy():
            busy = study.profile(name, progress=True).curves
        for one, other in zip(quiet, busy, strict=True):
            if one.exponent is not None and other.exponent is not None:
                gaps.append(abs(one.exponent - other.exponent))
                rows.append([name, one.backend, one.letter, one.slope, other.slope, f"{gaps[-1]:.2f}"])
    click.echo(text.table(rows, left=(0, 1)))
    click.echo(f"\n{sum(gap <= MOST_GAP for gap in gaps)} of {len(gaps)} are within {MOST_GAP}.")


if __name__ == "__main__":
    main()
