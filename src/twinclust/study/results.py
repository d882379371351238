"""What every result of the study tools can do: print, show in a notebook, and become a page or a data frame.

A result describes itself once, as a list of blocks. Each block has a form in text, which is its `str`, and
one in HTML, which is the macro of its name in pages/blocks.html. A plain string is a paragraph.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Container, Sequence
from dataclasses import dataclass
from textwrap import indent
from typing import Any, NamedTuple

from twinclust.pages import framed, render, write_page
from twinclust.study import text
from twinclust.study.extras import need
from twinclust.study.sources.colouring import Line

FRAME_PIXELS = 680


@dataclass(frozen=True)
class Heading:
    words: str

    def __str__(self) -> str:
        return f"{self.words}\n{'=' * len(self.words)}"


@dataclass(frozen=True)
class Verbatim:
    """Text whose lines and spaces matter, such as an input or a compiler's message."""

    words: str

    def __str__(self) -> str:
        return self.words


@dataclass(frozen=True)
class Table:
    """A header and rows of cells, aligned right but for the columns in `left`.

    On a page, each row may have a bar from 0 to 1 long, the rows in `marked` stand out, and on a phone the
    columns whose headers are in `minor` give way.
    """

    rows: Sequence[Sequence[str]]
    left: Container[int] = (0,)
    bars: Sequence[float] = ()
    marked: Container[int] = ()
    minor: Container[str] = ()

    def __str__(self) -> str:
        return text.table(self.rows, self.left)


@dataclass(frozen=True)
class Cards:
    """Headline figures, each with what it means. Only a page has them."""

    figures: Sequence[tuple[str, str]]

    def __str__(self) -> str:
        return ""


class Measured(NamedTuple):
    """A line of source and its figures. On a page, `heat` (0 to 1) shades it and a click opens `detail`."""

    line: Line
    cells: Sequence[str]
    heat: float = 0.0
    remark: str = ""
    detail: str = ""


@dataclass(frozen=True)
class Listing:
    """Source, with the figures that `header` names beside each line."""

    title: str
    header: Sequence[str]
    lines: Sequence[Measured]

    def __str__(self) -> str:
        rows = [[str(each.line.number), *each.cells, each.line.text] for each in self.lines]
        header, rule, *body = text.table(
            [["line", *self.header, self.title], *rows], [len(self.header) + 1]
        ).split("\n")
        shown = [header, rule]
        for row, each in zip(body, self.lines, strict=True):
            shown += [row, indent(text.paragraph(f"^ {each.remark}"), " " * 6)] if each.remark else [row]
        return "\n".join(shown)


class Page(ABC):
    """Something that is a page of its own. A dataclass that inherits this needs `repr=False`."""

    @abstractmethod
    def summary(self) -> str:
        """What it is or what was found, in one short line."""

    @abstractmethod
    def rows(self) -> list[dict[str, Any]]:
        """The figures as records, all with the same keys."""

    @abstractmethod
    def page(self) -> str:
        """One HTML page that needs no other file."""

    def report(self, path: str | os.PathLike[str], force: bool = False) -> None:
        """Write the page."""
        write_page(path, self.page(), force)

    def to_frame(self) -> Any:
        """The figures as a pandas DataFrame."""
        return need("pandas", "to_frame()").DataFrame(self.rows())

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summary()}>"

    def _repr_html_(self) -> str:
        return framed(self.page(), self.summary(), FRAME_PIXELS)


class Result(Page):
    """A page made of blocks, which can be printed too, and needs no frame in a notebook."""

    @abstractmethod
    def blocks(self) -> list[Any]:
        """The whole report, in reading order."""

    def title(self) -> str:
        return self.summary()

    def page(self) -> str:
        return render("result.html", title=self.title(), blocks=self.blocks())

    def __str__(self) -> str:
        parts = (text.paragraph(block) if isinstance(block, str) else str(block) for block in self.blocks())
        return "\n\n".join(filter(None, parts))

    def _repr_html_(self) -> str:
        return render("result_inline.html", blocks=self.blocks())
