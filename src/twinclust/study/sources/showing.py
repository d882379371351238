"""Read the twins side by side, in a terminal or on a page."""

import os
import shutil
import sys

import click

from twinclust.contract.inputs import check_count
from twinclust.pages import as_page_path, render
from twinclust.study.sources.matching import OPENING, twins
from twinclust.study.sources.files import reached_from, sources_in, twinned_modules
from twinclust.study.sources.terminal import NARROWEST, as_text

WIDTH_WITHOUT_TERMINAL = 160
SHELVES = {"fast/support": "Support modules", "cext": "C kernels", "contract": "Shared rules"}


def show(
    algorithm: str | None = None, html: str | os.PathLike[str] | None = None, width: int | None = None
) -> None:
    """Print an algorithm's two sources, function against function; by default, every algorithm's.

    With `html`, write them to that file instead, as one page that also has their support modules and
    C kernels. `width` is the terminal's unless given.
    """
    if html is None:
        click.echo(side_by_side(algorithm, width), nl=False)
    else:
        as_page_path(html).write_text(source_page(algorithm), encoding="utf-8")


def side_by_side(algorithm: str | None = None, width: int | None = None) -> str:
    """The text that `show` prints. It has colour only if it is going to a terminal."""
    if width is None:
        width = max(NARROWEST, shutil.get_terminal_size((WIDTH_WITHOUT_TERMINAL, 0)).columns)
    check_count("width", width, least=NARROWEST)
    text = "".join(as_text(twins(module), width) for module in twinned_modules(algorithm))
    return text if sys.stdout.isatty() and not os.environ.get("NO_COLOR") else click.unstyle(text)


def source_page(algorithm: str | None = None) -> str:
    """The page that `show` writes."""
    pairs = [twins(module) for module in twinned_modules(algorithm)]
    reached = {pair.name: reached_from(pair.reference, pair.fast) for pair in pairs}
    needed = set().union(*reached.values())
    shelves = {
        title: [source for source in sources_in(folder) if algorithm is None or source in needed]
        for folder, title in SHELVES.items()
    }
    return render(
        "show.html", algorithm=algorithm, pairs=pairs, shelves=shelves, reached=reached, opening=OPENING
    )
