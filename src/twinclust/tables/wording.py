"""Numbers and findings as a person would say them."""

from collections import Counter
from math import floor, inf, isfinite, log10

import pandas as pd

from twinclust.tables.privacy import Note

_MANY_GAPS = 0.05

# What each kind of verdict is called, and what to do about it.
VERDICTS = {
    "distinct": (
        "These are distinct groups.",
        "The segments stand well apart, and they come back when part of the table is left out. "
        "You can treat them as different kinds.",
    ),
    "overlapping": (
        "The patterns are real, but the segments overlap.",
        "They are clearer than chance would make them, and they come back when part of the table is left "
        "out. Plan around the typical member of each; a row near a border could be in either.",
    ),
    "unstable": (
        "There is a pattern here, but these segments are not steady.",
        "They are clearer than chance would make them, yet their borders move when part of the table is left "
        "out. Take them as a first sketch, and try another number of segments or fewer columns.",
    ),
    "slices": (
        "These are convenient slices, not natural groups.",
        "The same table with each column shuffled splits about as well. The descriptions below are accurate "
        "and can guide a campaign, but other borders would do as well. Fewer columns may show more.",
    ),
}


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    """A whole percentage that is 0% or 100% only if it is exactly so."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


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


def gap_notes(numbers: pd.DataFrame) -> list[Note]:
    """Only the user knows whether an empty cell means "unknown" or "none"."""
    return [
        Note("{!r} has {:gap}, where the other columns decide; if they mean none, write 0.", name, gaps)
        for name, gaps in numbers.isna().sum().items()
        if gaps >= _MANY_GAPS * len(numbers)
    ]


def unreadable_notes(unreadable: dict[str, Counter[str]]) -> list[Note]:
    return [
        Note("{!r} has {:cell} with no number, read as blank[: {}].", name, cells.total(), quoted(cells))
        for name, cells in unreadable.items()
    ]
