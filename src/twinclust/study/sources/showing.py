"""Read the twins side by side: in a terminal, on a page or in a notebook."""

import os
import shutil
import sys
from dataclasses import dataclass
from importlib import import_module
from textwrap import fill
from typing import Any

import click

from twinclust.contract.inputs import check_count
from twinclust.pages import render
from twinclust.study.results import Page
from twinclust.study.sources.calls import anchor, linked
from twinclust.study.sources.files import Source
from twinclust.study.sources.reading import Reading, readings
from twinclust.study.sources.terminal import NARROWEST, as_text

WIDTH_WITHOUT_TERMINAL = 160
# The folded part of a page, in reading order. A file goes under the first of these that its name starts with.
SECTIONS = {
    "reference/": "The rest of the reference",
    "fast/accel/": "The faster routes, and the plan that picks one",
    "fast/engine/": "The engine",
    "cext/": "C kernels",
    "fast/": "The rest of the fast twin",
    "": "Rules that both twins share",
}
BENEATH = "What these call in turn, down to the C kernels, is on the page: twinclust show {} --html page.html"


@dataclass(frozen=True, repr=False)
class Sources(Page):
    """The two sources of an algorithm, or of all."""

    name: str | None
    readings: list[Reading]

    def summary(self) -> str:
        return f"{self.readings[0].name if self.name else 'Every pair'}, side by side"

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"name": each.name, "file": each.file, "line": each.lines[0].number, "lines": len(each.lines)}
            for reading in self.readings
            for each in reading.definitions()
        ]

    def text(self, width: int | None = None) -> str:
        """It has colour only if it is going to a terminal."""
        if width is None:
            width = max(NARROWEST, shutil.get_terminal_size((WIDTH_WITHOUT_TERMINAL, 0)).columns)
        check_count("width", width, least=NARROWEST)
        text = "".join(as_text(reading, width) for reading in self.readings)
        text += f"{fill(BENEATH.format(self.name), width)}\n" if self.name else ""
        return text if sys.stdout.isatty() and not os.environ.get("NO_COLOR") else click.unstyle(text)

    def page(self) -> str:
        shown = [each for reading in self.readings for each in reading.definitions()]
        files = list(dict.fromkeys(file for reading in self.readings for file in reading.machinery()))
        sections: dict[str, list[Source]] = {heading: [] for heading in SECTIONS.values()}
        for file in sorted(files, key=lambda file: file.name):
            sections[next(SECTIONS[start] for start in SECTIONS if file.name.startswith(start))].append(file)
        anchors = set(map(anchor, shown + [each for file in files for each in file.definitions]))
        helpers = {"anchor": anchor, "linked": linked, "anchors": anchors, "shown": set(shown)}
        return render("show.html", title=self.summary(), readings=self.readings, sections=sections, **helpers)

    def __str__(self) -> str:
        return self.text()


def in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


def show(
    algorithm: str | None = None,
    html: str | os.PathLike[str] | None = None,
    width: int | None = None,
    force: bool = False,
) -> None:
    """Print an algorithm's two sources, function against function; by default, every algorithm's.

    With `html`, write them to that file instead, as one page in which calls are links and the engine and the
    C kernels are folded away. In a notebook, that page appears inline. `width` is the
    terminal's unless given.
    """
    sources = Sources(algorithm, readings(algorithm))
    if html is not None:
        sources.report(html, force)
    elif in_notebook() and width is None:
        import_module("IPython.display").display(sources)
    else:
        click.echo(sources.text(width), nl=False)
