"""How real the segments are: whether gaps part them, whether they come back, and whether they beat chance."""

from math import ceil, sqrt
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata
from sklearn.base import clone

from twinclust.selection.stability import KEPT_SHARE
from twinclust.tables.algorithms import Method
from twinclust.tables.judging.borders import Border, find_borders, join_groups
from twinclust.tables.trials import Trial, Verdict, best_silhouette, fit_labels

# A cluster whose mean Jaccard index reaches this is stable (Hennig 2007).
COMES_BACK = 0.75
# The lead over chance that counts; in a short table, this many standard errors of about 0.2 / √rows.
_REAL_LEAD, _LEAD_ERRORS = 0.05, 3
# Repeats stop at this many, or sooner once they have covered this many rows.
_HALVES, _HALVED_ROWS = 12, 40_000
_NULL_TABLES, _NULL_ROWS = 3, 3_000


class Standing(NamedTuple):
    """The verdict, segment by segment.

    Attributes:
        borders: every pair of segments.
        recoveries: by segment, from 0 to 1, how well it is found again in half of the rows.
    """

    borders: list[Border]
    recoveries: dict[int, float]

    def groups(self) -> list[list[int]]:
        """The segments that run together."""
        return join_groups(self.borders, ["gap"])

    def neighbours(self, segment: int) -> list[int]:
        """The segments that no gap parts from this one."""
        touching = (border for border in self.borders if segment in border[:2] and border.kind != "gap")
        return [border.first + border.second - segment for border in touching]

    @property
    def unsteady(self) -> list[int]:
        return [segment for segment, recovery in self.recoveries.items() if recovery < COMES_BACK]

    @property
    def distinct(self) -> list[int]:
        """The segments that stand apart from all others, and come back."""
        return [each for each in self.recoveries if not self.neighbours(each) and each not in self.unsteady]


def judge(method: Method, rows: np.ndarray, trial: Trial, labels: np.ndarray) -> tuple[Verdict, Standing]:
    """`labels` are the rows' segment numbers, and −1 for noise."""
    rng = np.random.RandomState(method.seed)
    tables = (
        _without_groups(method, rows, rng) for _ in range(min(_NULL_TABLES, ceil(_NULL_ROWS / len(rows))))
    )
    chance = fmean(best_silhouette(method, table, trial.k) for table in tables)
    leads = trial.silhouette - chance >= max(_REAL_LEAD, _LEAD_ERRORS * 0.2 / sqrt(len(rows)))
    # Categories and ratings always have steps, which mean something only if the columns go together.
    borders = find_borders(method, rows, labels, stepped=leads)
    standing = Standing(borders, _recoveries(method, rows, trial, labels, rng))

    steady, groups = trial.stable and not standing.unsteady, len(standing.groups())
    if steady and groups == len(standing.recoveries):
        kind = "distinct"
    elif 1 < groups < len(standing.recoveries) and (steady or standing.distinct):
        kind = "partial"
    elif leads or len(join_groups(borders, ["gap", "dip"])) > 1:
        kind = "overlapping" if steady else "unstable"
    else:
        kind = "slices"
    return Verdict(kind, trial.silhouette, chance, trial.stability), standing


def _without_groups(method: Method, rows: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
    """Each column's values, shuffled so that the numbers keep their correlations (a Gaussian copula).

    A plain shuffle would lose to any two columns that rise together, even a column and its copy.
    """
    table = np.column_stack([rng.permutation(column) for column in rows.T])
    if method.numbers > 1:
        numbers = rows[:, : method.numbers]
        scores = ndtri(rankdata(numbers, axis=0) / (len(rows) + 1))
        factor = np.linalg.qr(scores - scores.mean(axis=0), mode="r")
        ranks = (rng.normal(size=(len(rows), len(factor))) @ factor).argsort(axis=0).argsort(axis=0)
        table[:, : method.numbers] = np.take_along_axis(np.sort(numbers, axis=0), ranks, axis=0)
        _rank_again(numbers, table[:, : method.numbers], rng)
    return table


def _rank_again(numbers: np.ndarray, shuffled: np.ndarray, rng: np.random.RandomState) -> None:
    """If each row ranks the columns, so must each shuffled row: that no two tie is a rule, not a pattern."""
    width, levels = numbers.shape[1], [np.unique(column) for column in numbers.T]
    if width < 3 or any(len(values) != width for values in levels):
        return
    given, drawn = (
        np.column_stack(list(map(np.searchsorted, levels, each.T))) for each in (numbers, shuffled)
    )
    if (np.sort(given) == np.arange(width)).all(axis=1).mean() > 0.5:
        ranks = (drawn + rng.random(drawn.shape)).argsort().argsort()
        shuffled[:] = np.take_along_axis(np.array(levels).T, ranks, axis=0)


def _recoveries(
    method: Method, rows: np.ndarray, trial: Trial, labels: np.ndarray, rng: np.random.RandomState
) -> dict[int, float]:
    """Each segment's Jaccard index with the most alike cluster of a new fit, averaged over subsamples."""
    # A radius suits one density, so such a method keeps more of the rows.
    count = ceil(len(rows) * (0.5 if method.algorithm.takes_k else KEPT_SHARE))
    segments, scores, estimator = np.unique(labels[labels >= 0]), [], clone(trial.estimator)
    for _ in range(min(_HALVES, ceil(_HALVED_ROWS / len(rows)))):
        kept = rng.permutation(len(rows))[:count]
        if hasattr(estimator, "random_state"):
            estimator.set_params(random_state=int(rng.randint(2**31 - 1)))
        again = fit_labels(method, estimator, rows[kept])
        before, after = labels[kept, None] == segments, again[:, None] == np.arange(max(again.max(), 0) + 1)
        both = before.T.astype(int) @ after
        either = before.sum(axis=0)[:, None] + after.sum(axis=0) - both
        scores.append((both / np.maximum(either, 1)).max(axis=1))
    return dict(zip(segments.tolist(), np.mean(scores, axis=0).tolist(), strict=True))
