"""What the segments are worth: each one's outcome, such as its churn, and its share of an amount."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from twinclust.tables.errors import TableError
from twinclust.tables.parsing import words
from twinclust.tables.parsing.cells import level_key
from twinclust.tables.parsing.kinds import is_outcome
from twinclust.tables.preparing import Columns
from twinclust.tables.privacy import SMALLEST_GROUP
from twinclust.tables.wording import amount, answers, rate

_CONFIDENCE = 0.95
# Segments tell an outcome apart if chance would give such differences less often than this.
_SIGNIFICANT = 0.01
_MOST_LEVELS = 4


class Target(NamedTuple):
    """An outcome to measure: the mean of a column of numbers, or the rate of a category's `level`."""

    name: str
    level: str | None = None

    def values(self, typed: pd.DataFrame) -> np.ndarray:
        column = typed[self.name]
        return np.where(column.isna(), np.nan, column if self.level is None else column == self.level)


class Outcome(NamedTuple):
    """A target by segment number. `lows` and `highs` bound a 95% interval; NaN stands for too few rows."""

    target: Target
    unit: str
    counts: np.ndarray
    means: np.ndarray
    lows: np.ndarray
    highs: np.ndarray
    overall: float
    p_value: float

    @property
    def label(self) -> str:
        name, level = self.target
        return f"{name} (average)" if level is None else f"{name}: {'yes' if level == '1' else level}"

    @property
    def told_apart(self) -> bool:
        return self.p_value < _SIGNIFICANT

    @property
    def lifts(self) -> np.ndarray:
        """Each mean over everyone's. A ratio means nothing where some means are negative."""
        meaningful = self.overall > 0 and not (self.means < 0).any()
        return self.means / self.overall if meaningful else np.full(len(self.means), np.nan)

    def sentence(self) -> str:
        """What the segments say of it."""
        if not self.told_apart:
            return f"The segments do not clearly tell apart {self.label}. Such differences could be chance."
        low, high = (1 + int(pick(self.means[1:])) for pick in (np.nanargmin, np.nanargmax))
        return (
            f"{self.label} runs from {self.text(self.means[low])} in segment {low} to "
            f"{self.text(self.means[high])} in segment {high}, a wider spread than chance would give."
        )

    def text(self, value: float) -> str:
        return amount(value, self.unit) if self.target.level is None else rate(value)


class Amount(NamedTuple):
    """Each segment's share of a column's total, by segment number."""

    name: str
    shares: np.ndarray


def named_outcomes(columns: Columns) -> list[str]:
    """The columns that are called what an outcome is called: churn, a response, a claim's amount."""
    return sorted(
        name
        for name, reading in columns.readings.items()
        if is_outcome(name, reading.levels)
        or (
            name in columns.scales
            and not reading.form
            and any(stem in name.casefold() for stem in words.OUTCOME_AMOUNT)
        )
    )


def targets_in(columns: Columns, name: str, level: str | None = None) -> list[Target]:
    """A column's mean, or the rate of a level: the one asked for, "yes", the rarer of two, or the top few."""
    levels = list(columns.readings[name].levels)
    if name in columns.scales:
        if level is not None:
            raise TableError(f"The outcome {name!r} holds numbers, so name it without a value.")
        return [Target(name)]
    if level is not None:
        levels = [each for each in levels if level_key(each) == level_key(level)]
        if not levels:
            raise TableError(f"The outcome {name!r} has no value {level!r}.")
    elif len(levels) == 2:
        levels = [levels[said.index("yes")] if (said := answers(levels)) else levels[1]]
    return [Target(name, each) for each in columns.gate.levels(name, levels)[:_MOST_LEVELS]]


def measure_outcome(target: Target, unit: str, typed: pd.DataFrame, labels: np.ndarray, size: int) -> Outcome:
    """Rows in which the outcome is blank do not count. `size` is the highest segment number, plus 1."""
    values = target.values(typed)
    known = pd.DataFrame({"value": values, "segment": labels}).dropna()
    table = known.groupby("segment")["value"].agg(["size", "mean", "var"]).reindex(range(size))
    counts = table["size"].fillna(0).to_numpy(int)
    rows, means, variances = table.where(table["size"] >= SMALLEST_GROUP).to_numpy(float).T
    if target.level is None:
        margins = stats.t.ppf((1 + _CONFIDENCE) / 2, rows - 1) * np.sqrt(variances / rows)
        lows, highs = np.maximum(means - margins, -np.inf if (values < 0).any() else 0), means + margins
    else:
        lows, highs = _wilson(means, rows)
    p_value = _anova(rows[1:], means[1:], variances[1:])
    return Outcome(target, unit, counts, means, lows, highs, float(known["value"].mean()), p_value)


def _wilson(rates: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's interval, which stays honest for a rate of 0 or 1."""
    z2_over_n = stats.norm.ppf((1 + _CONFIDENCE) / 2) ** 2 / rows
    margins = np.sqrt(z2_over_n * rates * (1 - rates) + z2_over_n * z2_over_n / 4)
    lows, highs = ((rates + z2_over_n / 2 + sign * margins) / (1 + z2_over_n) for sign in (-1, 1))
    return np.where(rates == 0, 0, lows), np.where(rates == 1, 1, highs)


def _anova(rows: np.ndarray, means: np.ndarray, variances: np.ndarray) -> float:
    """The chance of means this far apart, were the segments alike (a one-way analysis of variance)."""
    rows, means, variances = (each[~np.isnan(rows)] for each in (rows, means, variances))
    if len(rows) < 2 or np.ptp(means) == 0:
        return 1.0
    freedom = len(rows) - 1, rows.sum() - len(rows)
    between, within = rows @ np.square(means - np.average(means, weights=rows)), (rows - 1) @ variances
    return float(stats.f.sf(between / freedom[0] / (within / freedom[1]), *freedom)) if within else 0.0


def outcome_table(outcomes: list[Outcome], segments: list[int]) -> pd.DataFrame:
    rows = [
        (
            each.label,
            i,
            each.counts[i],
            each.means[i],
            each.lows[i],
            each.highs[i],
            each.lifts[i],
            each.p_value,
        )
        for each in outcomes
        for i in segments
    ]
    columns = ["outcome", "segment", "rows", "mean", "low", "high", "lift", "p_value"]
    return pd.DataFrame(rows, columns=columns).set_index(columns[:2])


def usual_amount(columns: Columns) -> str | None:
    """The column that is called spend, revenue or the like; of several, the one with the largest total."""
    totals = {
        name: columns.values[name].sum()
        for name in sorted(columns.scales)
        if words.is_named(name, words.SPEND) and not words.is_named(name, words.NOT_SUMMED)
        if not (
            columns.readings[name].rated or columns.readings[name].form or columns.readings[name].unit == "%"
        )
    }
    return max(totals, key=totals.__getitem__, default=None)


def measure_amount(column: pd.Series, labels: np.ndarray, size: int) -> Amount | None:
    """None if the total is not above 0. Refunds can leave a segment with a negative share."""
    totals = np.bincount(labels, column.fillna(0), size)
    return Amount(str(column.name), totals / totals.sum()) if 0 < totals.sum() < np.inf else None
