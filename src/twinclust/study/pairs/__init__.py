"""The list of pairs. Each module here is one feature, and holds `PAIRS`, a list with its main pair first."""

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


def find_pair(name: str) -> Pair:
    """The pair of that name. A feature's name, such as "kmeans", stands for its main pair."""
    known = {feature: pairs[0] for feature, pairs in features().items()}
    known |= {pair.name: pair for pair in all_pairs()}
    if name in known:
        return known[name]
    close = get_close_matches(name.lower(), known, n=1)
    advice = f"did you mean {close[0]}?" if close else f"choose from {', '.join(sorted(known))}"
    raise ValueError(f"there is no algorithm called {name!r}: {advice}")
