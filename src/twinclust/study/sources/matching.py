"""Cut a twin into its functions, classes and methods, and match each with its partner by name."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from twinclust.study.sources.files import Source, Span

OPENING = "opening"
LONG_STRING = re.compile(r'""".*?"""', re.DOTALL)
CLASS = re.compile(r"(?:cdef )?class (\w+)")
FUNCTION = re.compile(r"(?:def|cp?def) (?:[^=#]*?[ *])??(\w+)\(")


class Line(NamedTuple):
    number: int
    spans: list[Span]

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


class Piece(NamedTuple):
    name: str  # "lloyd", "Lloyd", "Lloyd.assign", or OPENING for what comes before the first of those
    lines: list[Line]


class Match(NamedTuple):
    """A piece of each twin. One of them has no lines where the other has no partner."""

    name: str
    reference: list[Line]
    fast: list[Line]

    def rows(self) -> Iterator[tuple[Line | None, Line | None]]:
        """The lines in pairs, with gaps that bring equal lines level."""
        left, right = ([line.text.strip() for line in side] for side in (self.reference, self.fast))
        matcher = SequenceMatcher(lambda text: not text, left, right, autojunk=False)
        for _, start, stop, fast_start, fast_stop in matcher.get_opcodes():
            yield from zip_longest(self.reference[start:stop], self.fast[fast_start:fast_stop])

    def shared(self) -> set[str]:
        """The lines that both twins have, without their indentation."""
        return {line.text.strip() for line in self.reference} & {line.text.strip() for line in self.fast}


class Twins(NamedTuple):
    name: str
    reference: Source
    fast: Source
    matches: list[Match]


def definitions(text: str) -> Iterator[tuple[str, int]]:
    """Each definition's name and first line, counted from 0. Python's `ast` cannot read Cython."""
    lines = LONG_STRING.sub(lambda string: "\n" * string[0].count("\n"), text).split("\n")
    owner = None
    for number, line in enumerate(lines):
        if found := CLASS.match(line):
            name = owner = found[1]
        elif found := FUNCTION.match(line):
            name, owner = found[1], None
        elif owner and line.startswith("    ") and (found := FUNCTION.match(line, 4)):
            name = f"{owner}.{found[1]}"
        else:
            owner = None if line[:1].isalpha() else owner
            continue
        while number and lines[number - 1].lstrip().startswith(("@", "#")):
            number -= 1
        yield name, number


def pieces(source: Source) -> list[Piece]:
    """The whole file, in order: each piece runs up to the next."""
    lines = [Line(number, spans) for number, spans in enumerate(source.lines, start=1)]
    names, starts = zip((OPENING, 0), *definitions(source.text), strict=True)
    cut = []
    for name, start, stop in zip(names, starts, [*starts[1:], len(lines)], strict=True):
        while stop > start and not lines[stop - 1].spans:
            stop -= 1
        cut.append(Piece(name, lines[start:stop]))
    return cut


def match(reference: list[Piece], fast: list[Piece]) -> list[Match]:
    """In the reference's order. What only the fast twin has goes at the end of its class, or of the file."""
    spare, partners = list(fast), {}
    # By full name first; then a function may pair with a method of the same name.
    for key in (lambda name: name.replace("__cinit__", "__init__"), lambda name: name.split(".")[-1]):
        for place, piece in enumerate(reference):
            equals = [other for other in spare if key(other.name) == key(piece.name)]
            if equals and place not in partners:
                partners[place] = equals[0].lines
                spare.remove(equals[0])
    matches = [Match(name, lines, partners.get(place, [])) for place, (name, lines) in enumerate(reference)]
    for name, lines in spare:
        family = [at for at, other in enumerate(matches) if other.name.split(".")[0] == name.split(".")[0]]
        matches.insert(family[-1] + 1 if family else len(matches), Match(name, [], lines))
    return matches


def twins(module: str) -> Twins:
    reference, fast = Source(f"reference/{module}.py"), Source(f"fast/{module}.pyx")
    return Twins(module, reference, fast, match(pieces(reference), pieces(fast)))
