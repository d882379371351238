"""What to read for an algorithm: its functions in the order of their calls, and the machinery beneath."""

import re
from collections import Counter
from cProfile import Profile
from functools import cache
from posixpath import dirname
from typing import NamedTuple

import numpy as np

from twinclust.study.pair import Pair
from twinclust.study.pairs import all_pairs, find_pair
from twinclust.study.sources.calls import named, reached_from
from twinclust.study.sources.definitions import Definition
from twinclust.study.sources.files import Source, module, modules_in, source
from twinclust.study.sources.matching import Match, match, module_of

# A module that more than this many others import, as they do the distances, is part of no one algorithm.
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


def home_of(pair: Pair) -> str:
    return pair.twin("reference").__module__.rpartition(".")[2]


@cache
def common_modules() -> set[str]:
    """The reference's modules that many others import, and those that they import in turn."""
    imports = {
        name: {
            imported if home == "reference" else home.removeprefix("reference/")
            for home, imported in source(f"reference/{name}.py").imports.values()
        }
        for name in modules_in("reference")
    }
    users = Counter(home for homes in imports.values() for home in homes)
    common = {name for name in imports if users[name] > MOST_USERS}
    return common.union(*(imports[name] & imports.keys() for name in common))


def called_by(pair: Pair, backend: str) -> list[Definition]:
    """A twin's function, and what it calls in the files beside it: not in accel/ or engine/."""
    entry = named(pair.name, module(f"{backend}/{home_of(pair)}"))
    reached = reached_from([entry] if entry else [], (f"{backend}/",))
    return [each for each in reached if dirname(each.file) == backend and not each.file.endswith(".pxd")]


def names_run(pair: Pair) -> set[str]:
    """The functions and classes of which some part runs, on a small table."""
    profiler = Profile(builtins=False)
    profiler.runcall(
        pair.twin("reference"), **pair.arguments(np.random.default_rng(0).normal(size=(12, 2)), 2)
    )
    return {
        entry.code.co_qualname.split(".")[0]
        for entry in profiler.getstats()
        if not isinstance(entry.code, str)
    }


def of_function(pair: Pair) -> Reading:
    reference, home = called_by(pair, "reference"), home_of(pair)
    modules = set(map(module_of, reference)) - common_modules() | {home}
    sides = (
        [each for each in side if module_of(each) in modules] for side in (reference, called_by(pair, "fast"))
    )
    # Of what only the fast twin has, its constants and the helpers of other modules can wait to be clicked.
    classes = {each.owner for each in reference if each.owner}
    matches = [
        each
        for each in match(*sides)
        if each.reference
        or (
            each.fast
            and not each.name.isupper()
            and (module_of(each.fast) == home or each.fast.owner in classes)
        )
    ]
    if not pair.fixed:
        return Reading(pair.title, pair.summary, matches)
    # Ward's method has no use for the spanning tree that single linkage takes.
    unused = {each.name.split(".")[0] for each in reference if not each.name.isupper()} - names_run(pair)
    options = ", ".join(f"{name}={value!r}" for name, value in pair.fixed.items())
    summary = f"{pair.summary} “{pair.title}” is {pair.name} with {options}."
    words = tuple(value for value in pair.fixed.values() if isinstance(value, str))
    return Reading(
        pair.title, summary, [each for each in matches if each.name.split(".")[0] not in unused], words
    )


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
        return [of_module(name) for name in dict.fromkeys([*map(home_of, all_pairs()), *modules])]
    try:
        return [of_function(find_pair(algorithm))]
    except ValueError:
        if algorithm not in modules:
            raise
        return [of_module(algorithm)]
