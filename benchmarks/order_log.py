"""Time `twinclust cluster` on a log of orders: `python -m benchmarks.order_log [ROWS...]`."""

from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.cluster_command import run
from twinclust.tables.samples import sample_orders

_LINES_EACH = 11  # a made-up customer has a little more, on average


def write_orders(path: Path, count: int) -> None:
    sample_orders(count // _LINES_EACH + 10).tail(count).to_csv(path, index=False)


@click.command()
@click.argument("rows", nargs=-1, type=click.IntRange(1000))
def main(rows: tuple[int, ...]) -> None:
    """Read ROWS lines of orders, roll them up, segment the customers, and write the table and the report."""
    for count in rows or (5_000_000,):
        with TemporaryDirectory() as folder:
            # A child starts from its parent's peak of memory, so the parent must never hold the log.
            with get_context("spawn").Pool(1) as pool:
                pool.apply(write_orders, (log := Path(folder, "orders.csv"), count))
            seconds, megabytes = run("cluster", log)
            size = log.stat().st_size / 1e6
            click.echo(
                f"{count:>10,} lines, {size:4.0f} MB file: {seconds:5.1f} s, {megabytes:5.0f} MB at most"
            )


if __name__ == "__main__":
    main()
