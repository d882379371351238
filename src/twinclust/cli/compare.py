"""`twinclust compare`."""

from pathlib import Path
from typing import Any

import click

from twinclust.cli.options import FILE, check_output, check_picture, echo, input_options
from twinclust.study import check, compare
from twinclust.study.judging import WRONG

PICTURE = Path("twinclust-compare.png")


@click.command("compare")
@click.argument("algorithms", nargs=-1)
@input_options
@click.option("--memory", is_flag=True, help="Trace the peak memory of slow references too.")
@click.option("--plot", type=FILE, help="Draw the clusters and the times in this file.")
@click.option("--with", "yours", metavar="FILE.py:FUNCTION", help="Check and race your own version.")
def command(
    algorithms: tuple[str, ...], yours: str | None, plot: Path | None, as_json: bool, **options: Any
) -> None:
    """Time both twins of each ALGORITHM, or of all, and check that they return the same bits.

    With no arguments, it runs on the handwritten digits and draws twinclust-compare.png.
    The exit status is 1 if the twins differ, or if the function of --with is wrong.
    """
    if yours is not None:
        if len(algorithms) != 1 or plot:
            raise ValueError("--with needs exactly one algorithm, and no --plot")
        checked = check(algorithms[0], yours, **options)
        echo(checked, as_json)
        raise SystemExit(int(checked.verdict == WRONG or not checked.comparison.identical))
    if not (algorithms or plot or as_json) and set(options.values()) <= {None, False}:
        plot = PICTURE
    check_output(plot, options["data"])
    check_picture(plot)
    comparison = compare(*algorithms, **options, progress=True)
    echo(comparison, as_json)
    if plot:
        comparison.plot(plot)
        click.echo(f"Wrote {plot}", err=as_json)
    if not comparison.identical:
        raise SystemExit(1)
