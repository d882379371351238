"""Name each segment for what sets it apart: "High income, low visits"."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from twinclust.tables.preparing import Preparation
from twinclust.tables.profiles import RARE, Category, Measure, Profile

OUTLIERS, NO_DATA = "Outliers", "No data"
_ORDINARY = "Near the average"
# In deviations from everyone's mean: the least that is worth a word.
NOTICEABLE = 0.3
# Two columns that are correlated this much say much the same, so the second counts for less.
_REDUNDANT, _REPEATED = 0.7, 0.5
_LONGEST_WORDS = 40
# "(k$)" and "(1-100)" only say how a column is measured, but "(2024)" and "(online)" tell it from another.
_UNIT = re.compile(
    r"(?<=\S)( *[(\[（](.*[$€£¥%/].*|\D{1,3}|in .+|\d+ ?[-–] ?\d+|years|months|days|hours|minutes)[)\]）]"
    r"|_([mck]m|k?g|usd|eur|gbp))$"
)
# A survey repeats its question before each of the things that it asks about.
_QUESTION = re.compile(r".{12,}(?:\[(.{3,})\]|(?:[:?]|\s-) (.{3,}))")
# Columns whose low and high ends have words of their own.
_OWN_WORDS = {
    r"(customer |client )?age( years)?": ("younger", "older"),
    r"year (of )?birth|birth ?year": ("older", "younger"),
    r"lat(itude)?": ("southern", "northern"),
    r"lon(gitude)?|lng": ("western", "eastern"),
}
_COUNTED = re.compile(
    r"(?:num|number of|no of) (.+)"
    r"|((?:children|kids|dependents|visits|orders|claims|sales|days|weeks|months|years)"
    r"(?: (?:per|since|as|on|to) .+)?)"
)
_ANSWERS = dict.fromkeys(["1", "yes", "y", "true"], "yes") | dict.fromkeys(["0", "no", "n", "false"], "no")


class Trait(NamedTuple):
    strength: float
    column: str
    words: str


def unplaced_name(blank: bool, outliers: bool) -> str:
    """The name of segment 0, by which kinds of row it holds."""
    return OUTLIERS if not blank else "Outliers or no data" if outliers else NO_DATA


def name_segments(profile: Profile, preparation: Preparation, sample: pd.DataFrame) -> list[str]:
    """Distinct names, from segment 1 on. They quote no number and no rare category."""
    segments = range(1, len(profile.sizes))
    traits = {segment: _traits(profile, preparation, segment, sample) for segment in segments}
    lengths = dict.fromkeys(segments, 2)

    def words(segment: int) -> list[str]:
        return [trait.words for trait in traits[segment][: lengths[segment]]]

    uses = Counter(frozenset(words(segment)) for segment in segments)
    lengths = {segment: 2 + (uses[frozenset(words(segment))] > 1) for segment in segments}
    names = {segment: ", ".join(words(segment)) or _ORDINARY for segment in segments}
    for name in dict.fromkeys(names.values()):
        namesakes = [segment for segment in segments if names[segment] == name]
        if len(namesakes) > 1:
            namesakes.sort(key=lambda segment: -sum(trait.strength for trait in traits[segment][:1]))
            if name.startswith(("high ", "low ")):
                names[namesakes.pop(0)] = f"very {name}"
            for place, segment in enumerate(namesakes[1:], 2):
                names[segment] = f"{name} ({place})"
    return [name[0].upper() + name[1:] if name[0].isascii() else name for name in names.values()]


def _traits(profile: Profile, preparation: Preparation, segment: int, sample: pd.DataFrame) -> list[Trait]:
    """What the shaping columns say of a segment, what adds most first."""
    shaping = set(preparation.names)
    found = [
        Trait(strength(measure, segment), measure.name, compared(measure.name, measure.effects[segment] > 0))
        for measure in profile.measures
        if measure.name in shaping
    ]
    for category in profile.categories:
        if category.name in shaping:
            found.extend(_majority(category, segment))
    found = sorted(
        (trait for trait in found if trait.strength >= NOTICEABLE), key=lambda trait: -trait.strength
    )[:8]
    alike = sample[[trait.column for trait in found]].select_dtypes(float).rank().corr().abs() > _REDUNDANT
    kept: list[Trait] = []

    def news(trait: Trait) -> float:
        repeats = any(trait.column in alike and alike[trait.column].get(other.column) for other in kept)
        return trait.strength * (_REPEATED if repeats else 1)

    for _ in found[:3]:
        kept.append(max((trait for trait in found if trait not in kept), key=news))
    if len(kept) == 1 < len(shaping):
        kept.append(Trait(0, "", "otherwise average"))
    return kept


def strength(measure: Measure, segment: int) -> float:
    """How much a column sets a segment apart. It counts for less where only the mean shows it."""
    effect, shift = measure.effects[segment], measure.shifts[segment]
    if np.isnan(effect) or effect * shift < 0:
        return 0.0
    return float(min(abs(effect), 2 * abs(shift)) if shift else 0.6 * abs(effect))


def compared(column: str, high: bool) -> str:
    """Words for being high, or low, in a column."""
    words = plain_words(column)
    for pattern, ends in _OWN_WORDS.items():
        if re.fullmatch(pattern, words, re.IGNORECASE):
            return ends[bool(high)]
    words = re.sub(r"^(?:mnt|amt) (.+)", r"\1 amount", words)
    if things := _COUNTED.fullmatch(words):
        return f"{'more' if high else 'fewer'} {things[1] or things[2]}"
    if re.match(r"(I|my|we|how|what|do|would) ", words, re.IGNORECASE):
        words = f'on "{words}"'
    return f"{'high' if high else 'low'} {words}"


def _majority(category: Category, segment: int) -> Iterator[Trait]:
    """The level that most of a segment has, if there is one."""
    level = int(category.counts[segment, :-1].argmax())
    if category.rates[segment, level] > 0.5 and category.levels[level] != RARE:
        words = (
            f"{plain_words(category.name)}: {_short((answers(category.levels) or category.levels)[level])}"
        )
        yield Trait(category.effects[segment, level], category.name, words)


def answers(levels: list[str]) -> list[str]:
    """The levels as "yes" and "no", if that is what they are."""
    said = [_ANSWERS.get(level.casefold(), "") for level in levels]
    return said if sorted(said) == ["no", "yes"] else []


def plain_words(column: str) -> str:
    """A column's name as words in a sentence: `Annual_Income (k$)` is "annual income"."""
    bare = _UNIT.sub("", column)
    if (asked := _QUESTION.fullmatch(bare)) and (len(bare) > _LONGEST_WORDS or "?" in bare):
        bare = asked[1] or asked[2]
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|_", " ", bare).split()
    shouted = column.isupper() and column.isascii() and len(column) > 3
    lowered = [word.lower() if word.isascii() and (shouted or word[1:].islower()) else word for word in words]
    return _short(" ".join(lowered) or column)


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_WORDS else text[: _LONGEST_WORDS - 3].rstrip() + "..."
