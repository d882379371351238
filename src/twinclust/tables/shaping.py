"""Give each column its part: it shapes the segments, describes them, or is an outcome for them to explain."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from twinclust.tables.algorithms import Algorithm
from twinclust.tables.columns import Reading
from twinclust.tables.describing.outcomes import Target, named_outcomes, targets_in
from twinclust.tables.errors import TableError
from twinclust.tables.parsing import words
from twinclust.tables.preparing import Columns, Preparation
from twinclust.tables.privacy import Note
from twinclust.tables.repeats import near_copies, restates, sample_rows
from twinclust.tables.scaling import FEWEST_TO_CAP

MOST_LEVELS = 50
_MOST_OUTCOMES = 3
# Parts of a date say when a row was recorded, not what it is like.
_CALENDAR = ("year", "quarter", "month", "week", "weekday", "day")
_TOO_RARE = "has too few rows in each category"


class Parts(NamedTuple):
    """`kept_out` says why a column that could have shaped the segments does not."""

    preparation: Preparation
    targets: list[Target]
    kept_out: dict[str, Note]
    warnings: list[Note]


def give_parts(columns: Columns, outcomes: Sequence[Target], algorithm: Algorithm, scaling: str) -> Parts:
    """The columns that the user names with `use` all shape; otherwise outcomes and copies do not."""
    # By name, so that moving a column changes no segment.
    candidates = sorted(columns.candidates, key=lambda reading: reading.name)
    sample = sample_rows(columns.values[list(columns.readings)]) if columns.readings else columns.values
    targets, leaks = _outcomes(columns, outcomes, sample)
    if columns.named:
        warnings = [
            Note("{} It shapes the segments on request.", leaks[each.name])
            for each in candidates
            if each.name in leaks
        ]
        kept_out = {name: why for name, why in leaks.items() if columns.readings[name] not in candidates}
    else:
        warnings, kept_out = [], leaks
    candidates = [reading for reading in candidates if reading.name not in kept_out]

    def once(readings: list[Reading]) -> list[Reading]:
        # Unscaled, a column and its copy in another unit are not interchangeable.
        if not columns.named and scaling != "none":
            for copy, original in near_copies(sample[[reading.name for reading in readings]]).items():
                kept_out[copy] = Note("{!r} nearly repeats {!r}.", copy, original)
        return [reading for reading in readings if reading.name not in kept_out]

    numbers = [reading for reading in candidates if reading.kind == "number" and algorithm.numbers]
    measures = once([reading for reading in numbers if columns.named or _is_measure(reading)])
    # Where numbers are enough, categories would make each segment one gender or one region.
    few = columns.named or len(measures) < 2
    numbers = once([reading for reading in numbers if reading.name not in kept_out]) if few else measures
    wanted = few if algorithm.categories is None else algorithm.categories
    categories = once(_common_categories(columns, candidates)) if wanted else []
    if not numbers and not categories:
        raise TableError(_nothing_to_cluster(columns, algorithm, kept_out))
    scales = tuple(columns.scales[reading.name] for reading in numbers)
    preparation = Preparation(tuple(numbers), scales, tuple(categories), scaling, fills_gaps=False)
    return Parts(preparation, targets, kept_out, warnings)


def _is_measure(reading: Reading) -> bool:
    """Bands are nearly categories, and most dates say only when a row was recorded."""
    if reading.form == "date":
        return words.is_named(reading.name, words.LIFE_EVENT)
    return reading.form != "band" and reading.name.casefold() not in _CALENDAR


def _outcomes(
    columns: Columns, asked: Sequence[Target], sample: pd.DataFrame
) -> tuple[list[Target], dict[str, Note]]:
    """The outcomes to show, and why each column that holds or restates one would leak it into the fit."""
    candidates = {reading.name for reading in columns.candidates}
    shown = []
    for name, level in asked:
        if columns.named and name in candidates:
            raise TableError(f"{name!r} cannot both shape the segments and be their outcome.")
        shown += targets_in(columns, name, level)
        if not shown or shown[-1].name != name:
            raise TableError(f"Cannot use the outcome {name!r}: too few rows have it.")
    named = [name for name in named_outcomes(columns) if not (columns.named and name in candidates)]
    if not columns.named and len(candidates.difference(named)) < 2:
        named = []  # a table of claims is to be segmented by its claims
    found = [target for name in named for target in targets_in(columns, name)]

    leaks = {name: Note("{!r} is an outcome.", name) for name in [*(each.name for each in asked), *named]}
    for targets in (shown, found[:_MOST_OUTCOMES]):
        restating = {
            name: Note("{!r} restates the outcome {!r}.", name, target.name)
            for target in targets
            for name in sorted(candidates - leaks.keys())
            if restates(sample[name], target.values(sample))
        }
        # If every column foretells an outcome, that is a finding and no leak.
        if candidates - leaks.keys() - restating.keys():
            leaks |= restating
    return shown or found[:_MOST_OUTCOMES], leaks


def _common_categories(columns: Columns, candidates: list[Reading]) -> list[Reading]:
    """Levels come commonest first, so dropping the rare ones leaves the others' codes as they are."""
    common = []
    for reading in (each for each in candidates if each.kind == "category"):
        count = len(columns.gate.levels(reading.name, reading.levels))
        if len(columns.values) < FEWEST_TO_CAP:  # no model is saved of a table this short
            count = int((columns.values[reading.name].value_counts() > 1).sum())
        if count > 1:
            common.append(replace(reading, levels=reading.levels[: min(count, MOST_LEVELS)]))
        elif columns.named:
            raise TableError(f"Cannot use the column {reading.name!r}: it {_TOO_RARE}.")
    return common


def _nothing_to_cluster(columns: Columns, algorithm: Algorithm, kept_out: dict[str, Note]) -> str:
    left = [reading.name for reading in columns.candidates if reading.name not in kept_out]
    if left and (not algorithm.numbers or algorithm.categories is False):
        needed = "numbers" if algorithm.numbers else "categories"
        return f"This algorithm needs a column of {needed}; try another."
    reasons = [why.removesuffix(".") for why in kept_out.values()]
    reasons += [f"{name!r} {why}" for name, why in columns.left_out.items()]
    reasons += [f"{name!r} {_TOO_RARE}" for name in left]
    return f"No column can shape segments: {'; '.join(reasons[:6])}. Name some with --use."
