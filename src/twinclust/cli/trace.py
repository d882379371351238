"""`twinclust trace`."""

from ast import literal_eval
from pathlib import Path
from typing import Any

import click

from twinclust.cli.options import FILE, FORCE
from twinclust.study import trace
from twinclust.study.tracing.player import SHAPES


@click.command("trace")
@click.argument("algorithm")
@click.option("--html", type=FILE, help="The page to write.  [default: ALGORITHM.html]")
@click.option("--data", metavar="FILE", help=f"Your own rows, of two columns; or {', '.join(SHAPES)}.")
@click.option("--rows", type=int, help="How many rows to take, 150 at most.")
@click.option("-k", type=int, help="The number of clusters, or of neighbours.")
@click.option(
    "--set", "settings", multiple=True, metavar="NAME=VALUE", help="An option of the reference: eps=0.5."
)
@FORCE
def command(algorithm: str, html: Path | None, settings: tuple[str, ...], **options: Any) -> None:
    """Record the reference of ALGORITHM as it runs, and write a page that plays it line by line."""
    html = html or Path(f"{algorithm}.html")
    found = trace(algorithm, html, **options | dict(map(setting, settings)))
    click.echo("\n".join([*found.notes, f"Wrote {html}: {found.summary()}"]))


def setting(words: str) -> tuple[str, Any]:
    name, is_given, value = words.partition("=")
    if not is_given or name in ("algorithm", "html"):
        raise ValueError(f"--set takes one of the reference's options as NAME=VALUE, not {words!r}")
    try:
        return name, literal_eval(value)
    except (ValueError, SyntaxError):
        return name, value  # a bare word, as in metric=manhattan
