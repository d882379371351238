"""The command line: `python -m benchmarks`."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from benchmarks import chart, report, results, runner
from benchmarks.race import OURS, discover

NEW_FILE = click.Path(dir_okay=False, path_type=Path)
OLD_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
SECONDS = click.FloatRange(min=0)


@click.command()
@click.argument("filters", nargs=-1)
@click.option("--list", "list_only", is_flag=True, help="Name the races and their contenders; run nothing.")
@click.option("--ours", is_flag=True, help="Time only twinclust.")
@click.option("--target", help="Hold twinclust, but not its peers, to an instruction set such as avx2.")
@click.option("--budget", type=SECONDS, default=runner.BUDGET, help="Seconds to spend repeating each call.")
@click.option("--json", "output", type=NEW_FILE, help="Merge the results into this file, by race name.")
@click.option("--load", "saved", type=OLD_FILE, help="Print the results in this file; run nothing.")
@click.option("--markdown", is_flag=True, help="Print a Markdown table.")
@click.option("--chart", "picture", type=NEW_FILE, help="Draw the ratios in this image file.")
def main(
    filters: tuple[str, ...],
    list_only: bool,
    ours: bool,
    target: str | None,
    budget: float,
    output: Path | None,
    saved: Path | None,
    markdown: bool,
    picture: Path | None,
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
        arriving = (runner.run(races[name], budget, ours, target) for name in matching(races, filters))
    finished = []
    for result in arriving:
        finished.append(result)
        click.echo(report.as_text(result), err=markdown)
        if output:
            results.save(result, output)
    if markdown:
        click.echo(report.as_markdown(finished))
    if picture:
        chart.draw(finished, picture)
    click.echo(f"\n{report.summary(finished)}")
    sys.exit(int(any(OURS in result.failures for result in finished)))


def matching(names: Iterable[str], filters: tuple[str, ...]) -> list[str]:
    for text in filters:
        if not any(text in name for name in names):
            raise click.UsageError(f"No race has {text!r} in its name; see --list.")
    return [name for name in names if not filters or any(text in name for text in filters)]


if __name__ == "__main__":
    main()
