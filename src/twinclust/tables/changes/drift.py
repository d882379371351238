"""Which columns have drifted since the segments were made."""

from collections.abc import Iterator
from dataclasses import replace
from math import sqrt
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from twinclust.tables.columns import Reading
from twinclust.tables.describing.outcomes import Amount, Outcome
from twinclust.tables.preparing import Columns, Preparation
from twinclust.tables.profiles import number_format
from twinclust.tables.scaling import FEWEST_TO_CAP, Scale
from twinclust.tables.shaping import MOST_LEVELS
from twinclust.tables.wording import percent

# A drift must be large enough to matter: a mean that moves by this many deviations, a variance that changes
# by this factor, or this share of the rows in other categories.
_SHIFT, _SPREAD, _MOVED_SHARE = 0.1, 1.5, 0.05
# It must also be one that chance gives about once in a thousand tables.
_ERRORS, _CHANCE = 3.3, 0.001
FEWEST_TO_JUDGE = 10


class Baseline(NamedTuple):
    """What a later table is compared with. A version 1 model has none of it, only its own scales.

    Attributes:
        described: the columns that do not shape the segments, and that a later table may lack.
        counts: by column, its rows in each category, then its other filled rows, and last its gaps.
    """

    described: Preparation
    counts: dict[str, list[int]]
    outcomes: list[Outcome]
    amount: Amount | None


class Drift(NamedTuple):
    """One column, then and now. `change` is in words, and empty unless the column has drifted."""

    column: str
    figure: str
    before: str
    now: str
    change: str

    def sentence(self) -> str:
        return f"{self.column!r} has drifted: {self.change} ({self.figure}: {self.before}, now {self.now})."


NO_BASELINE = Baseline(Preparation((), (), (), "standard"), {}, [], None)


def baseline(
    columns: Columns, shaping: Preparation, outcomes: list[Outcome], amount: Amount | None
) -> Baseline:
    filled = columns.values.count()
    names = sorted(name for name in columns.readings.keys() - shaping.names if filled[name] >= FEWEST_TO_CAP)
    numbers = [columns.readings[name] for name in names if name in columns.scales]
    categories = [
        replace(columns.readings[name], levels=tuple(levels[:MOST_LEVELS]))
        for name in names
        if (levels := columns.gate.levels(name, columns.readings[name].levels)) and name not in columns.scales
    ]
    scales = tuple(columns.scales[reading.name] for reading in numbers)
    described = replace(shaping, numbers=tuple(numbers), scales=scales, categories=tuple(categories))
    counts = {
        each.name: _counts(each, columns.values[each.name]) for each in shaping.readings + described.readings
    }
    kept = [outcome for outcome in outcomes if outcome.target.name in counts]
    return Baseline(described, counts, kept, amount if amount and amount.name in counts else None)


def _counts(reading: Reading, column: pd.Series) -> list[int]:
    levels = column.value_counts()[list(reading.levels)].tolist() if reading.kind == "category" else []
    return [*levels, int(column.count()) - sum(levels), int(column.isna().sum())]


def find_drift(
    columns: Preparation, counts: dict[str, list[int]], rows: int, typed: pd.DataFrame
) -> Iterator[Drift]:
    """Those `columns` that a new table has, against their `counts` in an earlier one of `rows` rows."""
    scales = dict(zip(columns.names, columns.scales, strict=False))
    for reading in (each for each in columns.readings if each.name in typed):
        before, now = counts.get(reading.name), _counts(reading, typed[reading.name])
        if reading.name in scales:
            earlier = before[0] if before else rows
            drift = _in_numbers(
                reading, scales[reading.name], earlier, typed[reading.name].dropna().to_numpy()
            )
        elif before:
            drift = _in_shares(reading.name, [*reading.levels, "any other"], before[:-1], now[:-1])
        else:
            continue
        if before and not drift.change:
            gaps = _in_shares(
                reading.name, ["blank"], *([each[-1], sum(each[:-1])] for each in (before, now))
            )
            drift = gaps if gaps.change else drift
        yield drift


def _in_numbers(reading: Reading, scale: Scale, earlier: int, values: np.ndarray) -> Drift:
    """In the earlier table, the scores had a mean of 0 and a variance of 1."""
    text, median = number_format(reading, scale), float(np.median(values)) if len(values) else np.nan
    drift = Drift(reading.name, "median", text(scale.fill), text(median), "")
    if len(values) < FEWEST_TO_JUDGE:
        return drift
    scores, noise = scale.scores(values), _ERRORS * sqrt(1 / len(values) + 1 / max(earlier, 1))
    shift, variance = scores.mean(), scores.var()
    if abs(shift) >= max(_SHIFT, noise * max(1, sqrt(variance))):
        change = "higher" if shift > 0 else "lower"
        if drift.before == drift.now or (median - scale.fill) * shift < 0:
            change += " on average"
        elif min(median, scale.fill) > 0 and not (reading.levels or reading.form):
            ratio = median / scale.fill
            change = f"{ratio:,.1f} times as high" if ratio >= 2 else f"{percent(abs(ratio - 1))} {change}"
        return drift._replace(change=change)
    # A short table may just lack the few large values of a long tail.
    changed = variance > _SPREAD or (variance < 1 / _SPREAD and len(values) >= 10 * FEWEST_TO_JUDGE)
    if changed and abs(variance - 1) > noise * max(sqrt(2), np.square(scores - shift).std()):
        return drift._replace(change="more spread out" if variance > 1 else "less spread out")
    return drift


def _in_shares(name: str, levels: list[str], before: list[int], now: list[int]) -> Drift:
    """The level whose share has moved most, with a chi-squared test of them all."""
    counts = np.array([before, now])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    moves = shares[1] - shares[0]
    level = int(np.abs(moves[: len(levels)]).round(9).argmax())
    drifted = (
        counts.sum(axis=1).min() >= FEWEST_TO_JUDGE
        and np.abs(moves).sum() / 2 >= _MOVED_SHARE
        and stats.chi2_contingency(counts[:, counts.any(axis=0)]).pvalue < _CHANCE
    )
    change = f"{'more' if moves[level] > 0 else 'less'} often {levels[level]}" if drifted else ""
    return Drift(name, levels[level], percent(shares[0, level]), percent(shares[1, level]), change)
