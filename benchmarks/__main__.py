"""The command line: `python -m benchmarks`."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from benchmarks import page, report, results, runner
from benchmarks.race import OURS, discover

NEW_FILE = click.Path(dir_okay=False, path_type=Path)
OLD_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
SECONDS = click.FloatRange(min=0)


@click.command()
@click.argument("filters", nargs=-1)
@click.option("--list", "list_only", is_flag=True, help="Name the races and their contenders; run nothing.")
@click.option("--ours", is_flag=True, help="Time only twinclust.")
@click.option("--fastest", is_flag=True, help="Leave out the peers that lost in the committed results.")
@click.option("--target", help="Hold twinclust to an instruction set. With avx2, the peers are held too.")
@click.option("--budget", type=SECONDS, default=runner.BUDGET, help="Seconds to spend repeating each call.")
@click.option("--json", "output", type=NEW_FILE, help="Merge the results into this file, by race name.")
@click.option("--load", "saved", type=OLD_FILE, help="Print the results in this file; run nothing.")
def main(
    filters: tuple[str, ...],
    list_only: bool,
    ours: bool,
    fastest: bool,
    target: str | None,
    budget: float,
    output: Path | None,
    saved: Path | None,
) -> None:
    """Race twinclust against its peers, in every race whose name contains one of the FILTERS.

    A ratio is the fastest peer's best time over ours. Memory is how far the first call raised the process's
    peak. Run nothing else meanwhile. The exit status is 1 if twinclust failed to run.
    """
    races = discover()
    if list_only:
        for name in matching(races, filters):
            click.echo(f"{name}: {', '.join(races[name].contenders)}")
        return
    arriving: Iterator[results.Result]
    if saved:
        loaded = results.load(saved)
        arriving = (loaded[name] for name in matching(loaded, filters))
    else:
        past = results.load(page.RESULTS) if fastest else {}
        rivals = {name: [result.fastest_peer] for name, result in past.items() if result.fastest_peer}
        chosen = matching(races, filters)
        arriving = (
            runner.run(races[name], budget, [] if ours else rivals.get(name), target) for name in chosen
        )
    finished = []
    for result in arriving:
        finished.append(result)
        click.echo(report.as_text(result))
        if output:
            results.save(result, output)
    click.echo(f"\n{report.summary(finished)}")
    sys.exit(int(any(OURS in result.failures for result in finished)))


def matching(names: Iterable[str], filters: tuple[str, ...]) -> list[str]:
    for text in filters:
        if not any(text in name for name in names):
            raise click.UsageError(f"No race has {text!r} in its name; see --list.")
    return [name for name in names if not filters or any(text in name for text in filters)]


if __name__ == "__main__":
    main()
