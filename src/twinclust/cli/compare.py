"""`twinclust compare`."""

from itertools import count
from pathlib import Path
from typing import Any

import click

from twinclust.cli import options as shared
from twinclust.cli.options import FILE, FORCE, Counts, input_options
from twinclust.files import check_target, is_marked
from twinclust.pages import as_page_path
from twinclust.study import compare
from twinclust.study.pictures import check_picture
from twinclust.study.racing.comparison import Check, is_our_csv

PICTURE = "twinclust-compare"
NEXT_STEPS = """
Next:
  twinclust trace kmeans --html kmeans.html     watch it run, line by line
  twinclust show kmeans                         read the two twins side by side
  twinclust profile kmeans                      see what each technique gains
  twinclust compare kmeans --with mine.py:f     check and race your own
  twinclust compare --all                       race the helpers too"""


@click.command("compare")
@click.argument("algorithms", nargs=-1)
@input_options(Counts())
@click.option(
    "--rungs", metavar="NAME[,NAME...]", help="Race rungs too: all, or plain, simd, screen, pruning."
)
@click.option("--all", "helpers", is_flag=True, help="Race every pair, and not just the main algorithms.")
@click.option("--memory", is_flag=True, help="Trace the peak memory of slow calls too.")
@click.option("--plot", type=FILE, help="Draw the times in this file.")
@click.option("--csv", type=FILE, help="Write a row for each contender at each size to this file.")
@click.option("--report", type=FILE, help="Write it all, with the plot, to one HTML page.")
@FORCE
def command(
    algorithms: tuple[str, ...], rungs: str | None, as_json: bool, force: bool, **options: Any
) -> None:
    """Time both twins of each ALGORITHM, and check that they return the same bits.

    With no arguments, it races the main algorithms on the handwritten digits and draws
    twinclust-compare.png. Several sizes, as in --rows 100,1000,10000, make a sweep.
    The exit status is 1 if the twins differ, or if a function of --with is wrong.
    """
    is_bare = not (algorithms or rungs or as_json or any(options.values()))
    plot, csv, report = (options.pop(name) for name in ("plot", "csv", "report"))
    plot = free_picture() if is_bare else plot
    for path, check_name in ((plot, check_picture), (csv, check_csv), (report, as_page_path)):
        if path:
            is_ours = is_our_csv if path is csv else is_marked
            check_name(path)
            check_target(path, force=force, inputs=shared.files_read(options), is_ours=is_ours)
    with shared.compiler_messages():
        found = compare(*algorithms, rungs=rungs.split(",") if rungs else (), progress=True, **options)
    shared.echo(Check(found) if len(found.checks) == 1 else found, as_json)
    shared.write_all({plot: found.plot, csv: found.to_csv, report: found.report}, force, as_json)
    if is_bare:
        click.echo(NEXT_STEPS)
    if not found.passed:
        raise SystemExit(1)


def free_picture() -> Path:
    """The first of the usual names that is not somebody else's file."""
    names = (Path(f"{PICTURE}{f'-{number}' * (number > 1)}.png") for number in count(1))
    return next(path for path in names if not path.exists() or (path.is_file() and is_marked(path)))


def check_csv(path: Path) -> None:
    if path.suffix.lower() != ".csv":
        raise ValueError(f"the name for --csv must end in .csv, unlike {path.name}")
