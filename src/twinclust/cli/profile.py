"""`twinclust profile`."""

from pathlib import Path
from typing import Any

import click

from twinclust.cli import options as shared
from twinclust.cli.options import FILE, FORCE, input_options
from twinclust.files import check_target
from twinclust.pages import as_page_path
from twinclust.study import profile
from twinclust.study.pictures import check_picture


@click.command("profile")
@click.argument("algorithm")
@input_options(click.INT)
@click.option("--plot", type=FILE, help="Draw time against n, d and k in this file.")
@click.option("--report", type=FILE, help="Write it all, with the plots, to one HTML page.")
@FORCE
def command(
    algorithm: str, plot: Path | None, report: Path | None, as_json: bool, force: bool, **options: Any
) -> None:
    """Show where ALGORITHM spends its time, what each technique of the fast twin gains, and how it grows.

    With --with, say why your own version is slow, and where it stands on the ladder.
    The exit status is 1 if any rung of the ladder changes the result.
    """
    for path, check_name in ((plot, check_picture), (report, as_page_path)):
        if path:
            check_name(path)
            check_target(path, force=force, inputs=shared.files_read(options))
    with shared.compiler_messages():
        found = profile(algorithm, **options, progress=True)
    shared.echo(found, as_json)
    shared.write_all({plot: found.plot, report: found.report}, force, as_json)
    if not found.identical:
        raise SystemExit(1)
