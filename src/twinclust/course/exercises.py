"""The exercises of exercises.toml."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from twinclust.study.pair import Pair
from twinclust.study.pairs import find_pair

HOME = Path(__file__).parent
WEEKS = {1: "k-means, in plain Python", 2: "Beyond k-means", 3: "Making it fast", 4: "Keeping the bits"}


@dataclass(frozen=True, eq=False)
class Exercise:
    name: str
    number: int
    week: int
    title: str
    task: str
    hints: Sequence[str]
    # The path of its solution, from this folder.
    solution: str
    # The pair that it is checked against, with any options that it has built in.
    algorithm: str
    options: Mapping[str, Any] = field(default_factory=dict)
    # The function that is checked, if it is not named as the pair is.
    function: str | None = None
    # The starter is the solution with these functions emptied, or with one text [right, wrong] replaced.
    blank: Sequence[str] = ()
    spoil: Sequence[str] = ()
    # The rules on which a textbook's own convention earns the mark.
    conventions: Sequence[str] = ()
    # Whether an answer that rounds otherwise than the reference's loses the mark.
    same_bits: bool = False
    # What the code must use, each with a regular expression that finds it.
    uses: Mapping[str, str] = field(default_factory=dict)
    # It may take `within` times as long as the solution, on rows of `size` [n, d, k], with any `max_iter`.
    goal: Mapping[str, Any] = field(default_factory=dict)

    @property
    def pair(self) -> Pair:
        return find_pair(self.algorithm).with_options(dict(self.options))

    @property
    def solution_path(self) -> Path:
        return HOME / self.solution

    @property
    def file(self) -> Path:
        """Where it stands in a student's folder. The prefix keeps numpy.py from hiding NumPy."""
        return Path(f"week{self.week}", f"ex{self.number:02}_{self.name}{self.solution_path.suffix}")

    def address(self, path: Path) -> str:
        return f"{path}:{self.function or self.pair.name}"


@cache
def all_exercises() -> list[Exercise]:
    entries = tomllib.loads((HOME / "exercises.toml").read_text(encoding="utf-8"))
    return [Exercise(name, number, **entry) for number, (name, entry) in enumerate(entries.items(), start=1)]


def exercises_of(weeks: Sequence[int] = ()) -> list[Exercise]:
    """Those of some weeks, or of all."""
    return [each for each in all_exercises() if not weeks or each.week in weeks]


def find_exercise(name: str) -> Exercise:
    """By its name, its number or its file."""
    for each in all_exercises():
        if name.lstrip("0") == str(each.number) or Path(name).stem in (each.name, each.file.stem):
            return each
    close = get_close_matches(name, [each.name for each in all_exercises()], n=1)
    advice = f"did you mean {close[0]}?" if close else "`twinclust learn list` names them"
    raise ValueError(f"there is no exercise called {name!r}: {advice}")
