"""What a race is, and how races are found."""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

OURS = "twinclust"
HOME = "benchmarks.races"
WORSE = "our start is unluckier, and our result worse"  # a reason to set a race aside


class Answer(NamedTuple):
    """What a timed call returns: a value for the race's quality function, and the iterations it took."""

    value: Any
    iterations: int | None = None


Arrays = dict[str, np.ndarray]
Call = Callable[[], Answer]
Contender = Callable[..., Call]


@dataclass(frozen=True)
class Race:
    """One piece of work, done by twinclust and any number of peers.

    A contender takes the arrays and the options as keywords, imports its library, does any set-up and returns
    the call to time. The quality function takes an answer's value, then the arrays as keywords.
    """

    name: str
    data: Callable[[], Arrays]  # FileNotFoundError skips the race
    contenders: Mapping[str, Contender]  # ours goes by the name OURS
    quality: Callable[..., float]
    options: Mapping[str, Any] = field(default_factory=dict)
    goal: float = 3.0  # the fastest peer's time over ours
    aside: str = ""  # why the two sides do different work, if they do; such a race counts in no mean


def discover(package: str = HOME) -> dict[str, Race]:
    """The `RACES` of every module in a package, by name. A leading underscore marks a module of helpers."""
    races: dict[str, Race] = {}
    for module in pkgutil.iter_modules(import_module(package).__path__):
        if module.name.startswith("_"):
            continue
        for race in import_module(f"{package}.{module.name}").RACES:
            if race.name in races:
                raise ValueError(f"two races are named {race.name!r}")
            races[race.name] = race
    return races
