"""`twinclust show`."""

from pathlib import Path

import click

from twinclust.study.sources.showing import show, side_by_side


@click.command("show")
@click.argument("algorithm", required=False)
@click.option(
    "--html",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a page instead, with the support modules and C kernels too.",
)
@click.option("--width", type=int, help="Columns of text.  [default: the terminal's]")
def command(algorithm: str | None, html: Path | None, width: int | None) -> None:
    """Show the reference and the fast twin side by side, function against function.

    ALGORITHM is a family (kmeans), a function (lloyd) or a module (seeding); by default, all of them.
    Between the two sides, = marks a line that both have.
    """
    if html is None:
        click.echo_via_pager(side_by_side(algorithm, width))
    else:
        show(algorithm, html)
        click.echo(f"Wrote {html}")
