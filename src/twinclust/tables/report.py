"""The report: one page that tells a marketer what the segments are and how far to trust them."""

import re
from collections.abc import Iterator
from math import inf
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from twinclust.pages import render
from twinclust.tables import charts
from twinclust.tables.columns import Reading
from twinclust.tables.finding import Findings
from twinclust.tables.naming import NOTICEABLE, answers, compared, strength
from twinclust.tables.profiles import Category, Measure
from twinclust.tables.scaling import OUTLIER_DEVIATIONS
from twinclust.tables.trials import SMALLEST_SHARE, STABLE, Trial
from twinclust.tables.wording import VERDICTS, counted, percent

_CARD_MEASURES, _CARD_RATES = 5, 3
_NOTABLE_RATE = 0.24  # as 62% is to 50%
_LEVELS_SHOWN = 8
_OUTLIERS_SHOWN = 20
_FULL_COLOUR = 1.5  # deviations from everyone
_SCALINGS = {
    "standard": "Numbers were standardised, so that each column counts equally whatever its unit.",
    "min-max": "Numbers were scaled to run from 0 to 1, so that no column's unit decides the result.",
    "robust": "Numbers were scaled by their middle half, so that no column's unit decides the result.",
    "none": "Numbers were not scaled, so the columns with the largest numbers count most.",
}


class Cell(NamedTuple):
    text: str
    heat: float  # from −1, far below everyone, to 1, far above


class Line(NamedTuple):
    """One column or level: on a card, with one cell; in a table, with a cell for each segment."""

    name: str
    cells: list[Cell]
    everyone: str


def report_page(found: Findings, source: str, notes: list[str]) -> str:
    profile, segments = found.profile, found.profile.segments
    shaping = {reading.name: reading for reading in found.preparation.readings}
    measures = {measure.name: measure for measure in profile.measures}
    rates = [(category, _rate_lines(category, segments)) for category in profile.categories]
    return render(
        "report.html",
        found=found,
        source=source,
        notes=found.columns.gate().notes(notes),
        rows=len(found.labels),
        segments=segments,
        names=found.names,
        sizes=profile.sizes.tolist(),
        shaping=shaping,
        verdict=VERDICTS[found.verdict.kind],
        cards={segment: _card(found, segment) for segment in segments},
        medians=[_median_line(measure, segments) for measure in profile.measures],
        rates=rates,
        bubbles=charts.bubble_map(found),
        scatter=charts.scatter(found),
        remarks=[_remark(found, trial) for trial in found.trials],
        extremes=list(_extremes(found)),
        columns=[
            (name, *_treatment(found, name, shaping.get(name), measures.get(name)))
            for name in found.columns.names
        ],
        scaling=_SCALINGS[found.preparation.scaling],
        limits={"stable": STABLE, "smallest": SMALLEST_SHARE, "deviations": OUTLIER_DEVIATIONS},
        counted=counted,
        percent=percent,
        breakable=_breakable,
    )


def _breakable(name: str) -> Markup:
    """A name, escaped, that may wrap between the words of NumWebVisits or WEB_VISITS."""
    return Markup("<wbr>").join(re.split(r"(?<=[a-z])(?=[A-Z])|(?<=_)", name))


def _heat(deviations: float) -> float:
    return round(float(np.clip(np.nan_to_num(deviations) / _FULL_COLOUR, -1, 1)), 2)


def _median_line(measure: Measure, segments: list[int]) -> Line:
    cells = [Cell(measure.text(measure.medians[each]), _heat(measure.shifts[each])) for each in segments]
    return Line(measure.name, cells, measure.text(measure.median))


def _card(found: Findings, segment: int) -> tuple[list[Line], list[Line]]:
    """The numbers and the categories that set a segment apart most."""
    shaping, title = set(found.preparation.names), found.names[segment].casefold()

    def rank(measure: Measure) -> tuple[bool, bool, float]:
        named = compared(measure.name, measure.effects[segment] > 0).casefold() in title
        return not named, measure.name not in shaping, -strength(measure, segment)

    measures = [
        _card_line(each, segment) for each in sorted(found.profile.measures, key=rank)[:_CARD_MEASURES]
    ]
    return measures, _notable_rates(found, segment)[: _CARD_RATES + (_CARD_MEASURES - len(measures)) // 2]


def _notable_rates(found: Findings, segment: int) -> list[Line]:
    """Any outcome, then the levels that stand out most. Levels with the very same rows are given once."""
    # In a small segment, chance alone moves a rate by a standard error or two.
    least = max(_NOTABLE_RATE, 2.5 / np.sqrt(found.profile.sizes[segment]))
    notable: dict[bytes, tuple[float, Line]] = {}
    for category in found.profile.categories:
        levels = _telling_levels(category)
        effects = category.effects[segment, levels]
        # Of several levels, say which one a segment has more of, not which it lacks.
        level, effect = levels[effects.argmax()], abs(effects[0]) if len(levels) == 1 else effects.max()
        if category.is_outcome or effect >= least:
            line = _rate_line(category, level, [segment])
            line = line._replace(name=f"{category.name}: {line.name}")
            notable.setdefault(
                category.counts[:, level].tobytes(), (inf if category.is_outcome else effect, line)
            )
    return [line for _, line in sorted(notable.values(), key=lambda each: -each[0])]


def _card_line(measure: Measure, segment: int) -> Line:
    """The median, or the mean where most rows have one value and only the mean shows the difference."""
    if measure.medians[segment] != measure.median or strength(measure, segment) < NOTICEABLE / 2:
        return _median_line(measure, [segment])
    cell = Cell(measure.text(measure.means[segment]), _heat(measure.effects[segment]))
    return Line(f"{measure.name} (average)", [cell], measure.text(measure.mean))


def _telling_levels(category: Category) -> list[int]:
    """The commonest levels; of yes and no, only yes."""
    said = answers(category.levels)
    return [said.index("yes")] if "yes" in said else list(range(min(len(category.levels), _LEVELS_SHOWN)))


def _rate_line(category: Category, level: int, segments: list[int]) -> Line:
    rates, effects = category.rates[:, level], category.effects[:, level]
    cells = [Cell(percent(rates[each]), _heat(effects[each])) for each in segments]
    names = answers(category.levels) if "1" in category.levels else []
    return Line([*(names or category.levels), "(blank)"][level], cells, percent(category.overall[level]))


def _rate_lines(category: Category, segments: list[int]) -> list[Line]:
    if len(category.levels) > _LEVELS_SHOWN + 1:
        first, others, blank = np.split(category.counts, [_LEVELS_SHOWN, -1], axis=1)
        levels = [*category.levels[:_LEVELS_SHOWN], f"({others.shape[1]} others)"]
        category = Category(category.name, levels, np.column_stack([first, others.sum(axis=1), blank]))
    shown = _telling_levels(category) if len(category.levels) == 2 else range(len(category.levels))
    blanks = [len(category.levels)] * bool(category.overall[-1] >= 0.005)
    return [_rate_line(category, level, segments) for level in [*shown, *blanks]]


def _remark(found: Findings, trial: Trial) -> str:
    """Why a number of segments was or was not chosen."""
    if trial is found.chosen:
        return "Your choice" if found.request.k else "Chosen"
    if not trial.sizeable:
        return "One is very small"
    if not trial.stable:
        return "Not steady"
    if trial.k == 2:
        return "Sound, but coarse"
    return "Also sound"


def _extremes(found: Findings) -> Iterator[tuple[int, str, str, str, int]]:
    """The worst outliers: row in the labelled table, column, value, everyone's median and segment."""
    measures = {measure.name: measure for measure in found.profile.measures}
    for row, name, _ in found.extremes.head(_OUTLIERS_SHOWN).itertuples(index=False):
        measure, value = measures[name], found.columns.values[name].iloc[row]
        yield row + 2, name, measure.text(value), measure.text(measure.median), found.labels[row]


def _treatment(
    found: Findings, name: str, shaping: Reading | None, measure: Measure | None
) -> tuple[str, str]:
    """A column's part, and what was done to it."""
    columns = found.columns
    if name in columns.left_out:
        return "Left out", f"It {columns.left_out[name]}."
    values, reading = columns.values[name], columns.readings[name]
    gaps, scale = int(values.isna().sum()), columns.scales.get(name)
    done = ["Numbers" if scale else f"{len(reading.levels):,} categories"]
    if reading.rated and not scale:
        done = ["Ticks, with blanks read as no"]
    elif reading.rated and reading.levels:
        low, high = (word.removeprefix("very ") for word in (reading.levels[0], reading.levels[-1]))
        done = [f"Answers, as points from 1 ({low}) to {len(reading.levels)} ({high})"]
    if not (shaping and scale and measure):
        done += [counted(gaps, "gap")] * bool(gaps)
        if shaping and (rare := len(reading.levels) - len(shaping.levels)):
            done.append(f"{rare:,} too rare to count")
        return "Shapes" if shaping else "Describes", f"{'; '.join(done)}."

    if gaps:
        done.append(counted(gaps, "gap"))
    if found.preparation.scaling != "none":
        if capped := int(((values < scale.low) | (values > scale.high)).sum()):
            low, high = measure.text(scale.low), measure.text(scale.high)
            done.append(f"{counted(capped, 'value')} pulled in to between {low} and {high}")
        done += ["long tail shortened"] * bool(scale.log_unit)
    return "Shapes", f"{'; '.join(done)}."
