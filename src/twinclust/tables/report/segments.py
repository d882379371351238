"""The page that tells a marketer what the segments are and how far to trust them.

The template never sees the table. Its text comes from the profile and the notes, which have passed the gate.
"""

from collections.abc import Iterator

from twinclust.tables.columns import Reading
from twinclust.tables.finding import Findings
from twinclust.tables.profiles import Measure
from twinclust.tables.report import advice, cards, charts, render_report
from twinclust.tables.scaling import OUTLIER_DEVIATIONS
from twinclust.tables.trials import SMALLEST_SHARE, STABLE, choose
from twinclust.tables.wording import brief, counted

_OUTLIERS_SHOWN = 20
_SCALINGS = {
    "standard": "Numbers were standardised, so that each column counts equally whatever its unit.",
    "min-max": "Numbers were scaled to run from 0 to 1, so that no column's unit decides the result.",
    "robust": "Numbers were scaled by their middle half, so that no column's unit decides the result.",
    "none": "Numbers were not scaled, so the columns whose numbers vary most count most.",
}
_FORMS = {
    "": "Numbers",
    "date": "Dates, as days before the table's last",
    "rank": "Ranks",
    "band": "Bands, in order",
}


def segments_page(found: Findings, source: str, notes: list[str]) -> str:
    profile, segments = found.profile, found.profile.segments
    shaping = {reading.name: reading for reading in found.preparation.readings}
    measures = {measure.name: measure for measure in profile.measures}
    return render_report(
        "report.html",
        source=source,
        notes=found.columns.gate.notes(notes),
        noun=found.noun,
        rows=len(found.labels),
        segments=segments,
        names=found.names,
        sizes=profile.sizes.tolist(),
        shaping=shaping.keys(),
        verdict=found.verdict,
        headline=advice.headline(found),
        explanation=advice.explanation(found),
        tags={segment: advice.tag(found, segment) for segment in segments},
        cards={segment: cards.card(found, segment) for segment in segments},
        results={segment: [cards.result(each, segment) for each in found.outcomes] for segment in segments},
        outcomes=[outcome.sentence() for outcome in found.outcomes],
        amount=found.amount,
        medians=[(cards.median_line(each, segments), each.name in shaping) for each in profile.measures],
        rates=[
            (brief(each.name), each.name in shaping, cards.rate_lines(each, segments))
            for each in profile.categories
        ],
        bubbles=charts.bubble_map(found),
        scatter=charts.scatter(found),
        method=found.method,
        asked=found.request.k,
        by_gaps=found.chosen is not choose(found.trials),
        chosen=found.chosen,
        trials=[(trial, advice.remark(found, trial)) for trial in found.trials],
        outlier_class=found.request.outlier_class,
        flagged=int(found.outliers.sum()),
        far_out=len(found.extremes),
        extremes=list(_extremes(found, measures)),
        columns=[
            (name, *_treatment(found, name, shaping.get(name), measures.get(name)))
            for name in found.columns.names
        ],
        scaling=_SCALINGS[found.preparation.scaling] if found.preparation.numbers else "",
        limits={"stable": STABLE, "smallest": SMALLEST_SHARE, "deviations": OUTLIER_DEVIATIONS},
    )


def _extremes(found: Findings, measures: dict[str, Measure]) -> Iterator[tuple[int, str, str, str, int]]:
    """The worst outliers: row in the labelled table, column, value, everyone's median and segment."""
    for row, name, _ in found.extremes.head(_OUTLIERS_SHOWN).itertuples(index=False):
        measure, value = measures[name], found.columns.values[name].iloc[row]
        yield row + 2, measure.label, measure.text(value), measure.text(measure.median), found.labels[row]


def _treatment(
    found: Findings, name: str, shaping: Reading | None, measure: Measure | None
) -> tuple[str, str]:
    """A column's part, and what was done to it."""
    columns = found.columns
    if name in columns.left_out:
        return "Left out", f"It {columns.left_out[name]}."
    values, reading = columns.values[name], columns.readings[name]
    done = [_kind(reading), *[counted(gaps := int(values.isna().sum()), "gap")] * bool(gaps)]
    if not shaping:
        why = columns.gate.notes([found.kept_out.get(name, "")])
        is_outcome = any(outcome.target.name == name for outcome in found.outcomes)
        return (
            ("Outcome", f"{'; '.join(done)}.")
            if is_outcome
            else ("Describes", " ".join([f"{'; '.join(done)}.", *why]))
        )
    if rare := len(reading.levels) - len(shaping.levels):
        done.append(f"{rare:,} too rare to count")
    if measure and found.preparation.scaling != "none":
        scale = columns.scales[name]
        if capped := int(((values < scale.low) | (values > scale.high)).sum()):
            low, high = measure.text(scale.low), measure.text(scale.high)
            done.append(f"{counted(capped, 'value')} pulled in to between {low} and {high}")
        done += ["long tail shortened"] * bool(scale.log_unit)
    return "Shapes", f"{'; '.join(done)}."


def _kind(reading: Reading) -> str:
    if reading.kind == "category":
        return "Ticks, with blanks read as no" if reading.rated else f"{len(reading.levels):,} categories"
    if reading.rated and reading.levels and not reading.form:
        low, high = (word.removeprefix("very ") for word in (reading.levels[0], reading.levels[-1]))
        return f"Answers, as points from 1 ({low}) to {len(reading.levels)} ({high})"
    return _FORMS[reading.form]
