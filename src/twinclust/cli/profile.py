"""`twinclust profile`."""

from pathlib import Path
from typing import Any

import click

from twinclust.cli.options import FILE, check_output, check_picture, echo, input_options
from twinclust.pages import as_page_path
from twinclust.study import profile


@click.command("profile")
@click.argument("algorithm")
@input_options
@click.option("--plot", type=FILE, help="Draw time against n, d and k in this file.")
@click.option("--report", type=FILE, help="Write it all, with the plots, to one HTML page.")
def command(algorithm: str, plot: Path | None, report: Path | None, as_json: bool, **options: Any) -> None:
    """Show where ALGORITHM spends its time, how that grows, and what each technique of the fast twin gains.

    The exit status is 1 if any rung of the ladder changes the result.
    """
    for path in (plot, report):
        check_output(path, options["data"])
    check_picture(plot)
    report = report and as_page_path(report)
    found = profile(algorithm, **options, progress=True)
    echo(found, as_json)
    for path, write in ((plot, found.plot), (report, found.report)):
        if path:
            write(path)
            click.echo(f"Wrote {path}", err=as_json)
    if not found.identical:
        raise SystemExit(1)
