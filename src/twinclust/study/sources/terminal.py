"""Two twins as text, side by side."""

import re
from collections.abc import Iterator
from itertools import groupby, zip_longest
from textwrap import fill

import click

from twinclust.study.sources.colouring import Line, Span
from twinclust.study.sources.matching import Match
from twinclust.study.sources.reading import Reading

NARROWEST = 40
SIDE_BY_SIDE = 80  # in fewer columns, one twin goes above the other
NUMBERED = 60  # a narrower side has no room for line numbers
WIDEST_SIDE = 114  # a line of source and its number

# The terminal's own colours, so that they suit its background.
COLOURS = {"keyword": "magenta", "comment": "green", "literal": "yellow", "type": "cyan", "name": "blue"}
ONLY_FAST, ONLY_REFERENCE = "(only in the fast twin)", "(only in the reference)"


def paint(kind: str, text: str) -> str:
    return click.style(text, fg=COLOURS[kind]) if kind else text


def faint(text: str) -> str:
    return click.style(text, dim=True)


def folded(spans: list[Span], width: int) -> Iterator[str]:
    """A line as rows of exactly `width` columns. It breaks after a space, and ↪ marks each continuation."""
    text = "".join(span.text for span in spans)
    kinds = [span.kind for span in spans for _ in span.text]
    indent = len(text) - len(text.lstrip())
    start, lead = 0, ""
    while start < len(text) or not lead:
        stop = start + width - len(lead)
        if stop < len(text):
            breaks = [found.end() for found in re.finditer(r"(?<=\S) +|[(\[]", text[:stop])]
            stop = max((place for place in breaks if place > start), default=stop)
        runs = groupby(range(start, min(stop, len(text))), key=kinds.__getitem__)
        painted = "".join(paint(kind, "".join(text[at] for at in run)) for kind, run in runs)
        yield (lead and faint(lead)) + painted + " " * (width - len(lead) - len(text[start:stop]))
        start, lead = stop, " " * min(indent + 2, width // 3) + "↪ "


def cell(line: Line | None, width: int) -> list[str]:
    if line is None:
        return []
    if width < NUMBERED:
        return list(folded(line.spans, width))
    rows = enumerate(folded(line.spans, width - 4))
    return [("    " if place else faint(f"{line.number:3} ")) + row for place, row in rows]


def beside(match: Match, side: int) -> Iterator[str]:
    for place, (reference, fast) in enumerate(match.rows()):
        left, right = cell(reference, side), cell(fast, side)
        if place == 0:
            left = left if match.reference else [faint(ONLY_FAST.ljust(side))]
            right = right if match.fast else [faint(ONLY_REFERENCE)]
        rule = faint("=" if reference and fast and reference.text == fast.text != "" else "│")
        for one, other in zip_longest(left, right, fillvalue=" " * side):
            yield f"{one} {rule} {other}"


def stacked(match: Match, width: int) -> Iterator[str]:
    for backend, lines in zip(("reference", "fast"), match.sides(), strict=True):
        if lines:
            yield faint(f"{backend}:")
            yield from (row for line in lines for row in cell(line, width))


def as_text(reading: Reading, width: int) -> str:
    """The twins in `width` columns, with colour codes. Between the sides, = marks a line that both have."""
    side = min((width - 3) // 2, WIDEST_SIDE)
    width = min(width, 2 * WIDEST_SIDE + 3)
    rows = ["━" * width, click.style(fill(f"{reading.name}: {reading.summary}", width), bold=True)]
    for match in reading.matches:
        title = match.name[: width - 5]
        files = " and ".join(each.file for each in (match.reference, match.fast) if each)
        rule = f" ── {files} ".ljust(width, "─")[: width - 3 - len(title)]
        rows.append(faint("── ") + click.style(title, bold=True) + faint(rule))
        rows += beside(match, side) if width >= SIDE_BY_SIDE else stacked(match, width)
    return "".join(f"{row.rstrip()}\n" for row in [*rows, ""])
