"""Numbers and findings as a person would say them."""

import re
from collections import Counter
from collections.abc import Sequence
from math import floor, inf, isfinite, log10
from textwrap import shorten

import numpy as np
import pandas as pd

from twinclust.tables.privacy import Note

_MANY_GAPS, _MOST_NOTES = 0.05, 3
# A survey repeats its question before each of the things that it asks about.
_QUESTION = re.compile(r".{12,}(?:\[(.{3,})\]|(?:[:?]|\s-) (.{3,}))")
_LONGEST_LABEL = 70
_ANSWERS = dict.fromkeys(["1", "yes", "y", "true"], "yes") | dict.fromkeys(["0", "no", "n", "false"], "no")


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    """A whole percentage that is 0% or 100% only if it is exactly so."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:z.0%}"


def rate(share: float) -> str:
    """A percentage with a decimal where it is small, as many outcomes' rates are."""
    if not isfinite(share):
        return "–"
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}" if 0 < share < 0.0995 else percent(share)


def listed(things: Sequence[object], most: int = 8) -> str:
    """As in "1, 2 and 3"; of many things, the first few "and 5 more"."""
    shown = [*map(str, things[:most]), *[f"{len(things) - most:,} more"] * (len(things) > most)]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def asked_about(column: str) -> str:
    """The item after a survey's question, as "Tea" in "How often do you drink? [Tea]"; or nothing."""
    found = _QUESTION.fullmatch(column)
    return (found[1] or found[2]) if found else ""


def brief(column: str) -> str:
    """A column's name, with most of a long question cut from before its item."""
    item = asked_about(column) if len(column) > _LONGEST_LABEL else ""
    return f"{shorten(column, _LONGEST_LABEL // 2, placeholder='…')} {item}" if item else column


def answers(levels: Sequence[str]) -> list[str]:
    """The levels as "yes" and "no", if that is what they are."""
    said = [_ANSWERS.get(level.casefold(), "") for level in levels]
    return said if sorted(said) == ["no", "yes"] else []


def amount(value: float, unit: str = "", years: bool = False, spread: float = inf) -> str:
    """A number to about three figures, or as many as show its column's `spread`, with its unit."""
    if not isfinite(value):
        return "–"
    size = abs(value)
    if size and not 1e-4 <= size < 1e13:
        digits = f"{size:.3g}"
    else:
        places = max(0, 2 - floor(log10(min(size, 10 * spread)))) if size else 0
        digits = f"{size:{'' if years else ','}.{places}f}"
        digits = digits.rstrip("0").rstrip(".") if places else digits
    sign = "−" * bool(value < 0)
    if unit[-1:] in tuple("$€£¥₹₩"):
        return f"{sign}{unit}{digits}"
    return f"{sign}{digits}{unit}" if unit in ("", "%") else f"{sign}{digits}\N{NO-BREAK SPACE}{unit}"


def quoted(cells: Counter[str]) -> str:
    """The commonest few of some cells."""
    return ", ".join(repr(cell[:30]) for cell, _ in cells.most_common(3)) + ", ..." * (len(cells) > 3)


def gap_notes(shaping: pd.DataFrame, blank: np.ndarray) -> list[Note]:
    """On the `blank` rows, and on many gaps in the others: only the user knows if one means "none"."""
    notes = [
        Note("{!r} has {:gap}, where the other columns decide; if they mean none, write 0.", name, gaps)
        for name, gaps in shaping.select_dtypes(float).isna()[~blank].sum().items()
        if gaps >= _MANY_GAPS * len(shaping)
    ]
    if len(notes) > _MOST_NOTES:
        notes = [Note("There are many gaps in {:column}; where one is blank, the others decide.", len(notes))]
    if blank.any():
        notes.append(Note("Segment 0 holds {:row} with no usable value in any shaping column.", blank.sum()))
    return notes


def unreadable_notes(unreadable: dict[str, Counter[str]]) -> list[Note]:
    return [
        Note("{!r} has {:cell} with no number, read as blank[: {}].", name, cells.total(), quoted(cells))
        for name, cells in unreadable.items()
    ]
