"""Set each of the reference's definitions beside its partner in the fast twin."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from posixpath import basename, splitext
from typing import NamedTuple

from twinclust.study.sources.colouring import Line
from twinclust.study.sources.definitions import Definition


class Match(NamedTuple):
    """A definition of each twin, or of just one where the other has no partner for it."""

    name: str
    reference: Definition | None
    fast: Definition | None

    def sides(self) -> list[list[Line]]:
        return [side.lines if side else [] for side in (self.reference, self.fast)]

    def rows(self) -> Iterator[tuple[Line | None, Line | None]]:
        """The lines in pairs, with gaps that bring equal lines level."""
        reference, fast = self.sides()
        left, right = ([line.text.strip() for line in side] for side in (reference, fast))
        matcher = SequenceMatcher(lambda text: not text, left, right, autojunk=False)
        for _, start, stop, fast_start, fast_stop in matcher.get_opcodes():
            yield from zip_longest(reference[start:stop], fast[fast_start:fast_stop])

    def shared(self) -> set[str]:
        """The lines that both twins have, without their indentation."""
        left, right = ({line.text.strip() for line in side} for side in self.sides())
        return left & right - {""}


def module_of(definition: Definition) -> str:
    return splitext(basename(definition.file))[0]


def match(reference: list[Definition], fast: list[Definition]) -> list[Match]:
    """In the reference's order. What only the fast twin has goes at the end of its class, or of the list."""
    spare, partners = list(fast), {}
    # By full name first; then a function may pair with a method of the same name.
    for key in (lambda each: each.name.replace("__cinit__", "__init__"), lambda each: each.word):
        for ours in reference:
            equals = [
                other for other in spare if (module_of(other), key(other)) == (module_of(ours), key(ours))
            ]
            if equals and ours not in partners:
                partners[ours] = equals[0]
                spare.remove(equals[0])
    matches = [Match(each.name, each, partners.get(each)) for each in reference]
    for each in spare:
        family = [
            at for at, other in enumerate(matches) if other.name.split(".")[0] == each.name.split(".")[0]
        ]
        matches.insert(family[-1] + 1 if family else len(matches), Match(each.name, None, each))
    return matches
