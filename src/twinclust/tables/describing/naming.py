"""Name each segment for what sets it apart: "High income, fewer visits"."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from twinclust.tables.describing.phrases import compared, short, subjects
from twinclust.tables.errors import TableError
from twinclust.tables.profiles import RARE, Category, Measure, Profile
from twinclust.tables.wording import answers

OUTLIERS, NO_DATA = "Outliers", "No data"
_ORDINARY = "near the average"
# In deviations: the least difference from everyone that is worth a word, and the step from high to very high.
NOTICEABLE, _VERY = 0.3, 0.5
# Two columns that are correlated this much say much the same, so the second counts for less.
_REDUNDANT, _REPEATED = 0.7, 0.5
_CANDIDATES = 8
_LONGEST, _SHORTEST_QUESTION = 52, 14
_NEARLY_ALL = 0.9

GivenNames = Sequence[str] | Mapping[int, str]


class Trait(NamedTuple):
    """What a column says of a segment. `side` is whether its numbers are high, or its category in words."""

    strength: float
    column: str
    side: bool | str


def unplaced_name(blank: bool, outliers: bool) -> str:
    """The name of segment 0, by which kinds of row it holds."""
    return OUTLIERS if not blank else "Outliers or no data" if outliers else NO_DATA


def renamed(names: list[str], given: GivenNames) -> list[str]:
    """Names by segment number, with the user's own put in: all in order, or some by number."""
    count = len(names) - 1
    if not isinstance(given, Mapping):
        if isinstance(given, str) or len(given) != count:
            raise TableError(f"There are {count} segments: give {count} names in order, or some as 2=NAME.")
        given = dict(enumerate(given, 1))
    if unknown := [segment for segment in given if segment not in range(1, count + 1)]:
        raise TableError(f"There is no segment {unknown[0]!r} to name; they run from 1 to {count}.")
    names = [" ".join(str(given.get(segment, name)).split()) for segment, name in enumerate(names)]
    if not all(names) or len({name.casefold() for name in names}) < len(names):
        raise TableError("Each segment needs a name of its own.")
    return names


class Namer:
    """Short, distinct names from the shaping columns. Each word agrees with the figure on the segment's card.

    Attributes:
        traits: by segment, what its name speaks of.
    """

    def __init__(self, profile: Profile, shaping: list[str], sample: pd.DataFrame) -> None:
        self._subjects, self._shortest = subjects(shaping), subjects(shaping, _SHORTEST_QUESTION)
        self._measures = {each.name: each for each in profile.measures if each.name in self._subjects}
        categorical = self._subjects.keys() - self._measures.keys()  # a band is named as a number
        self._categories = [each for each in profile.categories if each.name in categorical]
        ranked = {segment: self._ranked(segment, sample) for segment in range(1, len(profile.sizes))}
        self.traits = {segment: traits[:2] for segment, traits in ranked.items()}
        for segment, traits in self.traits.items():
            if len(self._name(segment)) > _LONGEST:
                del traits[1:]
        for group in self._namesakes({segment: self._name(segment) for segment in ranked}):
            shared = set.intersection(*({trait[1:] for trait in ranked[segment]} for segment in group))
            for segment in group:
                self._add(segment, [trait for trait in ranked[segment] if trait[1:] not in shared])

    def names(self) -> list[str]:
        """From segment 1 on. Segments that words cannot tell apart get a figure, or at last a number."""
        names = {segment: self._name(segment) for segment in self.traits}
        for group in self._namesakes(names) if self._measures else ():
            measure = max(self._measures.values(), key=lambda each: np.ptp(np.nan_to_num(each.shifts[group])))
            if len({measure.text(median) for median in measure.medians[group]}) > 1:
                names |= {segment: self._with_figure(segment, measure) for segment in group}
        for group in self._namesakes(names):
            names |= {segment: f"{names[segment]} ({place})" for place, segment in enumerate(group[1:], 2)}
        return [name[0].upper() + name[1:] if name[0].isascii() else name for name in names.values()]

    def _ranked(self, segment: int, sample: pd.DataFrame) -> list[Trait]:
        """A segment's traits, each next the one that adds most to those before it."""
        found = [
            Trait(each.strength(segment), each.name, bool(each.effects[segment] > 0))
            for each in self._measures.values()
        ]
        found += (trait for category in self._categories for trait in _majority(category, segment))
        found.sort(key=lambda trait: (-round(trait.strength, 9), trait.column))
        found = [trait for trait in found[:_CANDIDATES] if trait.strength >= NOTICEABLE]
        numbers = sample[[trait.column for trait in found if trait.column in self._measures]]
        alike, kept = numbers.rank().corr().abs() > _REDUNDANT, list[Trait]()

        def added_strength(trait: Trait) -> float:
            repeats = any(trait.column in alike and alike[trait.column].get(other.column) for other in kept)
            return round(trait.strength, 9) * (_REPEATED if repeats else 1)

        for _ in found:
            kept.append(max((trait for trait in found if trait not in kept), key=added_strength))
        return kept

    def _add(self, segment: int, telling: list[Trait]) -> None:
        traits = self.traits[segment]
        traits += [trait for trait in telling if trait not in traits][:1]
        if len(traits) > 2 and len(self._name(segment)) > _LONGEST:
            del traits[1]

    @staticmethod
    def _namesakes(names: dict[int, str]) -> list[list[int]]:
        """The groups of segments whose names say the same things, in whatever order."""
        groups = defaultdict(list)
        for segment, name in names.items():
            groups[frozenset(name.split(", "))].append(segment)
        return [group for group in groups.values() if len(group) > 1]

    def _name(self, segment: int) -> str:
        """Where two traits would be too long, questions are cut shorter."""
        traits = self.traits[segment]
        name = ", ".join(self._words(segment, trait, self._subjects) for trait in traits)
        if len(name) > _LONGEST and len(traits) > 1:
            name = ", ".join(self._words(segment, trait, self._shortest) for trait in traits)
        return name or _ORDINARY

    def _words(self, segment: int, trait: Trait, wording: dict[str, str]) -> str:
        subject = wording[trait.column]
        if isinstance(trait.side, str):
            return f"{subject}: {trait.side}"
        # Of the segments that are all called high, those past the longest step are very high.
        measure = self._measures[trait.column]
        peers = [each for each, traits in self.traits.items() if trait[1:] in (other[1:] for other in traits)]
        shifts = np.sort(np.abs(measure.shifts[peers]))
        steps = np.diff(shifts, prepend=shifts[0])
        very = steps.max() >= _VERY and abs(measure.shifts[segment]) >= shifts[steps.argmax()]
        return compared(measure, subject, trait.side, bool(very))

    def _with_figure(self, segment: int, measure: Measure) -> str:
        others = [
            self._words(segment, each, self._shortest)
            for each in self.traits[segment]
            if each.column != measure.name
        ]
        figure = f"{self._subjects[measure.name]} about {measure.text(measure.medians[segment])}"
        return ", ".join([*others[:1], figure + " ago" * (measure.form == "date")])


def _majority(category: Category, segment: int) -> Iterator[Trait]:
    """The level that most of a segment has, if there is one."""
    counts = category.counts[segment]
    level = int(counts[:-1].argmax())
    if (share := counts[level] / counts.sum()) > 0.5 and category.levels[level] != RARE:
        words = short((answers(category.levels) or category.levels)[level])
        yield Trait(
            category.effects[segment, level], category.name, "mostly " * int(share < _NEARLY_ALL) + words
        )
