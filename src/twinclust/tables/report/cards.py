"""The figures on each segment's card, and in the tables that set the segments side by side."""

from typing import NamedTuple

import numpy as np

from twinclust.tables.describing.naming import NOTICEABLE
from twinclust.tables.describing.outcomes import Outcome
from twinclust.tables.finding import Findings
from twinclust.tables.profiles import RARE, Category, Measure
from twinclust.tables.wording import answers, brief, percent

_CARD_MEASURES, _CARD_RATES = 5, 3
_NOTABLE_RATE = 0.24  # as 62% is to 50%
_LEVELS_SHOWN = 12
_FULL_COLOUR = 1.5  # deviations from everyone


class Cell(NamedTuple):
    text: str
    heat: float  # from −1, far below everyone, to 1, far above


class Line(NamedTuple):
    """One column or level: on a card, with one cell; in a table, with a cell for each segment."""

    name: str
    cells: list[Cell]
    everyone: str


class Result(NamedTuple):
    """An outcome in one segment. `lift` is empty where a ratio means nothing."""

    label: str
    value: str
    interval: str
    lift: str
    everyone: str
    heat: float
    rows: int


def result(outcome: Outcome, segment: int) -> Result:
    low, mean, high = (each[segment] for each in (outcome.lows, outcome.means, outcome.highs))
    interval = "too few rows" if np.isnan(mean) else f"{outcome.text(low)} to {outcome.text(high)}"
    lift = outcome.lifts[segment]
    ratio = "" if np.isnan(lift) else f"{lift:.{1 if lift >= 2 else 2}f}×"
    heat = float(low > outcome.overall) - float(high < outcome.overall) if outcome.told_apart else 0.0
    everyone, rows = outcome.text(outcome.overall), int(outcome.counts[segment])
    return Result(outcome.label, outcome.text(mean), interval, ratio, everyone, heat, rows)


def card(found: Findings, segment: int) -> tuple[list[Line], list[Line]]:
    """The numbers and the categories that set a segment apart most, those of its name first."""
    named, shaping = found.named_by.get(segment, []), set(found.preparation.names)
    outcomes = {outcome.target.name for outcome in found.outcomes}
    measures = sorted(
        (
            each
            for each in found.profile.measures
            if each.name not in outcomes and not np.isnan(each.medians[segment])
        ),
        key=lambda each: (each.name not in named, each.name not in shaping, -each.strength(segment)),
    )[:_CARD_MEASURES]
    categories = [each for each in found.profile.categories if each.name not in outcomes]
    rates = _notable_rates(categories, segment, [name for name in named if name not in found.columns.scales])
    return [_card_line(each, segment) for each in measures], rates[
        : _CARD_RATES + (_CARD_MEASURES - len(measures)) // 2
    ]


def _card_line(measure: Measure, segment: int) -> Line:
    """The median, or the mean where most rows have one value and only the mean shows the difference."""
    line = median_line(measure, [segment])
    if line.cells[0].text != line.everyone or measure.strength(segment) < NOTICEABLE / 2:
        return line
    cell = Cell(measure.text(measure.means[segment]), _heat(measure.effects[segment]))
    return Line(f"{measure.label} (average)", [cell], measure.text(measure.mean))


def _notable_rates(categories: list[Category], segment: int, named: list[str]) -> list[Line]:
    """The levels that stand out most. Levels with the very same rows are given once."""
    notable: dict[bytes | str, tuple[float, Line]] = {}
    for category in categories:
        counts, levels = category.counts[segment, :-1], telling_levels(category)
        if not counts.any() or not levels:
            continue
        effects = category.effects[segment, levels]
        # Of several levels, say which one a segment has more of, not which it lacks.
        level, effect = levels[effects.argmax()], abs(effects[0]) if len(levels) == 1 else effects.max()
        if category.name in named:
            level, effect = int(counts.argmax()), np.inf
        # In a small segment, chance alone moves a rate by a standard error or two.
        if effect >= max(_NOTABLE_RATE, 2.5 / np.sqrt(counts.sum())):
            line = _rate_line(category, level, [segment])
            key = category.name if category.name in named else category.counts[:, level].tobytes()
            notable.setdefault(key, (effect, line._replace(name=f"{brief(category.name)}: {line.name}")))
    return [line for _, line in sorted(notable.values(), key=lambda each: -each[0])]


def median_line(measure: Measure, segments: list[int]) -> Line:
    everyone = measure.text(measure.median)
    texts = (measure.text(measure.medians[each]) for each in segments)
    cells = [
        Cell(text, _heat(measure.shifts[each]) * (text != everyone))
        for each, text in zip(segments, texts, strict=True)
    ]
    return Line(measure.label, cells, everyone)


def rate_lines(category: Category, segments: list[int]) -> list[Line]:
    if len(category.levels) > _LEVELS_SHOWN + 1:
        first, others, blank = np.split(category.counts, [_LEVELS_SHOWN, -1], axis=1)
        levels = [*category.levels[:_LEVELS_SHOWN], "(all others)"]
        category = Category(category.name, levels, np.column_stack([first, others.sum(axis=1), blank]))
    shown = telling_levels(category) if answers(category.levels) else range(len(category.levels))
    blanks = [len(category.levels)] * bool(category.overall[-1] >= 0.005)
    return [_rate_line(category, level, segments) for level in [*shown, *blanks]]


def telling_levels(category: Category) -> list[int]:
    """The first few levels; of yes and no, only yes."""
    if said := answers(category.levels):
        return [said.index("yes")]
    return [place for place, level in enumerate(category.levels[:_LEVELS_SHOWN]) if level != RARE]


def level_name(category: Category, level: int) -> str:
    said = answers(category.levels) if "1" in category.levels else []
    return [*(said or category.levels), "(blank)"][level]


def _rate_line(category: Category, level: int, segments: list[int]) -> Line:
    rates, effects = category.rates[:, level], category.effects[:, level]
    cells = [
        Cell("–" if np.isnan(rates[each]) else percent(rates[each]), _heat(effects[each]))
        for each in segments
    ]
    return Line(level_name(category, level), cells, percent(category.overall[level]))


def _heat(deviations: float) -> float:
    return round(float(np.clip(np.nan_to_num(deviations) / _FULL_COLOUR, -1, 1)), 2)
