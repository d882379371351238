"""`twinclust show`."""

from pathlib import Path

import click

from twinclust.cli.options import FILE, FORCE
from twinclust.study.sources.reading import readings
from twinclust.study.sources.showing import Sources, show


@click.command("show")
@click.argument("algorithm", required=False)
@click.option("--html", type=FILE, help="Write a page instead, with calls as links down to the C kernels.")
@click.option("--width", type=int, help="Columns of text.  [default: the terminal's]")
@FORCE
def command(algorithm: str | None, html: Path | None, width: int | None, force: bool) -> None:
    """Show the reference and the fast twin side by side, function against function.

    ALGORITHM is a usual name (kmeans, ward), a function (lloyd) or a module (distance); by default, all.
    Between the two sides, = marks a line that both have.
    """
    if html is None:
        click.echo_via_pager(Sources(algorithm, readings(algorithm)).text(width))
    else:
        show(algorithm, html, force=force)
        click.echo(f"Wrote {html}")
