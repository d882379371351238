"""The list of pairs. Each module here is one feature, and holds `PAIRS`, a list with its main pair first."""

import re
from difflib import get_close_matches
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from twinclust.study.pair import Pair


@cache
def features() -> dict[str, list[Pair]]:
    """Each feature's pairs. k-means leads, since the others build on it."""
    names = sorted((module.name for module in iter_modules(__path__)), key=lambda name: name != "kmeans")
    return {name: import_module(f"{__name__}.{name}").PAIRS for name in names}


def all_pairs() -> list[Pair]:
    """Every pair in the library."""
    return [pair for pairs in features().values() for pair in pairs]


def main_pairs() -> list[Pair]:
    """The algorithms in their own right, without their steps and helpers."""
    return [pair for pair in all_pairs() if pair.main]


def spelling(name: str) -> str:
    """One form for "k-means++", "KMeans++" and "kmeans_plusplus"."""
    return re.sub(r"[-_ ]", "", name.lower()).replace("++", "plusplus")


def find_pair(name: str) -> Pair:
    """The pair with that name or alias. A feature's name, such as "kmeans", stands for its first pair."""
    known = {feature: pairs[0] for feature, pairs in features().items()}
    known |= {alias: pair.called(alias) for pair in all_pairs() for alias in pair.aliases}
    known |= {pair.name: pair for pair in all_pairs()}
    if found := {spelling(each): pair for each, pair in known.items()}.get(spelling(name)):
        return found
    mains = sorted(pair.name for pair in main_pairs())
    close = [each for each in mains if spelling(name) in spelling(each)] or get_close_matches(
        name.lower(), known
    )
    advice = f"did you mean {close[0]}?" if close else f"the main ones are {', '.join(mains)}"
    raise ValueError(f"there is no algorithm called {name!r}: {advice}")
