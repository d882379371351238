"""Figures and tables as the terminal and the pages show them."""

from collections.abc import Callable, Container, Mapping, Sequence
from textwrap import fill

LETTERS = {"n": "n (rows)", "d": "d (columns)", "k": "k"}


def figure(value: float) -> str:
    """Three significant digits, or all the whole ones."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def duration(seconds: float, figure: Callable[[float], str] = figure) -> str:
    for unit, length in (("s", 1), ("ms", 1e-3)):
        if seconds >= length:
            return f"{figure(seconds / length)} {unit}"
    return f"{figure(seconds * 1e6)} µs"


def memory(count: int | None) -> str:
    if count is None:
        return "-"
    return f"{figure(count / 1e6)} MB" if count >= 1e6 else f"{count / 1e3:.0f} kB"


def factor(ratio: float | None) -> str:
    return "" if ratio is None else f"{figure(ratio)}x"


def share(part: float | None) -> str:
    """A percentage that reads 100% only if nothing is left over."""
    return "" if part is None else f"{part:.0%}" if part >= 1 else f"{min(part, 0.999):.1%}"


def spread(part: float | None) -> str:
    return "" if part is None else f"{part:.0%}"


def doubted(words: str, is_noise: bool) -> str:
    """A figure, with a question mark if it is not one to quote."""
    return f"{words}?" if words and is_noise else words


def paragraph(words: str) -> str:
    """Lines of at most 100 columns. A line break in the words is kept, and no option or path is split."""
    lines = words.split("\n")
    return "\n".join(fill(line, 100, break_long_words=False, break_on_hyphens=False) for line in lines)


def size(letters: Mapping[str, int]) -> str:
    return ", ".join(f"{letter} = {value:,}" for letter, value in letters.items())


def yes_or_no(identical: bool) -> str:
    return "yes" if identical else "NO"


def table(rows: Sequence[Sequence[str]], left: Container[int] = (0,)) -> str:
    """Columns under a ruled header, aligned right but for those in `left`."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(cell.ljust(widths[i]) if i in left else cell.rjust(widths[i]) for i, cell in enumerate(row))
        for row in [rows[0], ["-" * width for width in widths], *rows[1:]]
    ]
    return "\n".join(line.rstrip() for line in lines)
