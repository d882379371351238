"""Time `twinclust cluster` from start to finish: `python -m benchmarks.cluster_command [ROWS...]`."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import click
import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.data import groups

_BATCH_ROWS = 50_000


def write_customers(path: Path, count: int) -> None:
    """An identifier, three categories and sixteen overlapping amounts, some skewed or blank."""
    rng, numbers = np.random.default_rng(0), groups(count, 16, count=12)
    with path.open("wb") as file:
        for start in range(0, count, _BATCH_ROWS):
            batch = numbers[start : start + _BATCH_ROWS]
            columns: dict[str, Any] = {"customer id": [f"C{start + row:07}" for row in range(len(batch))]}
            for name, levels in (("region", 12), ("plan", 4), ("channel", 2)):
                columns[name] = rng.choice([f"{name} {level}" for level in range(levels)], len(batch))
            for j, values in enumerate(batch.T):
                amounts = np.exp(5 + values / 3) if j % 2 else 50 + 4 * values
                columns[f"amount {j}"] = pa.array(amounts.round(2), mask=rng.random(len(batch)) < 0.01)
            options = pyarrow.csv.WriteOptions(include_header=not start, quoting_style="none")
            pyarrow.csv.write_csv(pa.table(columns), file, options)


def run(*arguments: str | Path) -> tuple[float, float]:
    """The seconds and the peak megabytes of a command, in a process of its own, imports and all."""
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    command = [sys.executable, "-m", "twinclust", *map(str, arguments)]
    start = perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ, file_actions=quiet), 0)
    if status:
        raise click.ClickException(f"twinclust {arguments[0]} failed")
    return perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


@click.command()
@click.argument("rows", nargs=-1, type=click.IntRange(100))
def main(rows: tuple[int, ...]) -> None:
    """Read a CSV file of ROWS rows by 20 columns, segment it, and write the table and the report."""
    for count in rows or (10_000, 100_000, 1_000_000):
        with TemporaryDirectory() as folder:
            write_customers(table := Path(folder, "customers.csv"), count)
            seconds, megabytes = run("cluster", table)
            size = table.stat().st_size / 1e6
            click.echo(
                f"{count:>10,} rows, {size:5.0f} MB file: {seconds:5.1f} s, {megabytes:5.0f} MB at most"
            )


if __name__ == "__main__":
    main()
