"""What to read for an algorithm: its functions in the order of their calls, and the machinery beneath."""

import re
from collections import Counter
from functools import cache
from typing import NamedTuple

from twinclust.study.pairs import all_pairs, find_pair
from twinclust.study.sources.calls import named, reached_from
from twinclust.study.sources.definitions import Definition
from twinclust.study.sources.files import Source, module, modules_in, source
from twinclust.study.sources.matching import Match, match, module_of

# A module that more families than this build on, such as the distances, is part of none of them.
MOST_USERS = 3


class Reading(NamedTuple):
    """`words` are those to look out for, such as "ward" when that was asked for."""

    name: str
    summary: str
    matches: list[Match]
    words: tuple[str, ...] = ()

    def definitions(self) -> list[Definition]:
        return [side for each in self.matches for side in (each.reference, each.fast) if side]

    def mentions(self, text: str) -> bool:
        return any(re.search(rf"(?<![a-z]){re.escape(word)}(?![a-z])", text.lower()) for word in self.words)

    def machinery(self) -> list[Source]:
        """Every file that it draws on, and for a header the C that it declares."""
        files = {each.file for each in reached_from(self.definitions())}
        whole = {part for name in files for part in module(name.rpartition(".")[0])}
        return sorted(whole, key=lambda file: file.name)


@cache
def common_modules() -> set[str]:
    """The reference's modules that many others import, and that hold no algorithm of their own."""
    files = [source(f"reference/{name}.py") for name in modules_in("reference")]
    users = Counter(home for file in files for home in {home for home, _ in file.imports.values()})
    homes = {pair.twin("reference").__module__.rpartition(".")[2] for pair in all_pairs() if pair.main}
    return {home.rpartition("/")[2] for home, count in users.items() if count > MOST_USERS} - homes


def of_function(algorithm: str) -> Reading:
    pair = find_pair(algorithm)
    home = pair.twin("reference").__module__.rpartition(".")[2]
    sides = []
    for backend in ("reference", "fast"):
        entry = named(pair.name, module(f"{backend}/{home}"))
        sides.append(reached_from([entry] if entry else [], (f"{backend}/",)))
    own = {module_of(each) for each in sides[0]} - common_modules() | {home}
    reference, fast = (
        [each for each in side if each.file.count("/") == 1 and module_of(each) in own] for side in sides
    )
    options = ", ".join(f"{name}={value!r}" for name, value in pair.fixed.items())
    meaning = f" “{pair.title}” is {pair.name} with {options}." if options else ""
    words = tuple(value for value in pair.fixed.values() if isinstance(value, str))
    return Reading(pair.title, pair.summary + meaning, match(reference, without_declarations(fast)), words)


def without_declarations(found: list[Definition]) -> list[Definition]:
    """A .pxd's class or function is shown only if the .pyx has no other."""
    defined = {each.name for each in found if not each.file.endswith(".pxd")}
    return [each for each in found if not (each.file.endswith(".pxd") and each.name in defined)]


def of_module(name: str) -> Reading:
    reference, fast = (
        [each for file in module(f"{backend}/{name}")[:1] for each in file.definitions if each.name]
        for backend in ("reference", "fast")
    )
    return Reading(name, source(f"reference/{name}.py").summary, match(reference, fast))


def readings(algorithm: str | None) -> list[Reading]:
    """For an algorithm, for a module of the reference, or for every module."""
    modules = modules_in("reference")
    if algorithm is None:
        homes = [pair.twin("reference").__module__.rpartition(".")[2] for pair in all_pairs()]
        return [of_module(name) for name in dict.fromkeys(homes + modules)]
    try:
        return [of_function(algorithm)]
    except ValueError:
        if algorithm not in modules:
            raise
        return [of_module(algorithm)]
