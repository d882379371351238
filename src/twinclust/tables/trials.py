"""Try several numbers of segments, and choose one that people can use."""

import warnings
from collections.abc import Iterable
from math import sqrt
from random import Random
from statistics import fmean, stdev
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

import twinclust
from twinclust.selection.stability import agreements
from twinclust.tables.algorithms import Method
from twinclust.tables.errors import TableError
from twinclust.tables.judging.borders import find_borders, join_groups
from twinclust.tables.progress import step

MOST_SEGMENTS = 30
SMALLEST_SHARE = 0.05
STABLE = 0.8
_COUNTS = range(2, 9)
_AS_GOOD = 0.01
_CLEAR, _CLEAR_LEAD = 0.5, 0.15
# The silhouette takes every pair of rows; on this many it is good to about 0.005.
_SCORED_ROWS = 3_000
# Repeats come in fours; with many rows they vary less, and come in twos.
_REPEATS, _MANY_ROWS = 4, 5_000
# The repeats stop at 40, or sooner once they have covered this many rows.
_MOST_REPEATS, _REPEATED_ROWS = 40, 50_000
# DBSCAN is tried at the radii that make these shares of the rows core rows.
_CORE_SHARES = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
# HDBSCAN is tried with these shares of the rows as its smallest cluster.
_CLUSTER_SHARES = (0.02, 0.05, 0.1)
# A dense patch with less of the table than this is not a segment.
_SMALLEST_DENSE_SHARE = 0.02
# Two segments are taken for the table's own groups only if a valley this deep parts them. They then replace
# more segments if they lead those by this much, or if the further borders are all this shallow.
_DEEP, _GROUPS_LEAD, _SHALLOW = 0.75, 0.1, 0.2


class Trial(NamedTuple):
    """One fit to the sample. `labels` are −1 for rows in no cluster."""

    estimator: Any
    labels: np.ndarray
    silhouette: float
    stability: float

    @property
    def sizes(self) -> np.ndarray:
        return np.unique(self.labels[self.labels >= 0], return_counts=True)[1]

    @property
    def k(self) -> int:
        return len(self.sizes)

    @property
    def smallest(self) -> float:
        """The smallest segment's share of the rows."""
        return float(self.sizes.min() / len(self.labels))

    @property
    def sizeable(self) -> bool:
        return self.smallest >= SMALLEST_SHARE and self.sizes.min() > 1

    @property
    def stable(self) -> bool:
        return self.stability >= STABLE


class Verdict(NamedTuple):
    """How real the segments are.

    Attributes:
        kind: "distinct" groups, "partial" ones, "overlapping" ones, "unstable" ones, or "slices".
        silhouette: from −1 to 1, how much nearer rows are to their own segment than to the next.
        shuffled: the silhouette of the same table, shuffled so that it keeps its correlations but no groups.
        stability: from 0 to 1, how well the segments come back when a fifth of the rows is left out.
    """

    kind: str
    silhouette: float
    shuffled: float
    stability: float


def run_trials(method: Method, rows: np.ndarray, k: int | None, shown: bool) -> list[Trial]:
    """Fit and score each candidate, keeping one for each number of segments. `rows` are in random order."""
    options, fits = _candidates(method, rows, k), []
    trials: dict[int, Trial] = {}
    with step("Trying numbers of segments", shown, 2 * len(options)) as bar:
        for chosen in options:
            estimator = method.estimator(rows, **chosen)
            labels = fit_labels(method, estimator, rows)
            fits.append(Trial(estimator, labels, _silhouette(method, rows, labels), 0.0))
            bar.update()
        for trial in sorted(fits, key=lambda trial: -trial.silhouette):
            if 1 < trial.k <= MOST_SEGMENTS and trial.k not in trials:
                decisive = trial.k == k if k else trial.sizeable and not _is_beaten(trial, trials.values())
                trials[trial.k] = trial._replace(
                    stability=_stability(method, trial.estimator, rows, decisive)
                )
            bar.update()
    if not trials or (k and k not in trials):
        raise TableError(
            f"Could not find {k or 'two'} segments with {method.algorithm.title}; try another --algorithm."
        )
    return [trials[count] for count in sorted(trials)]


def _is_beaten(trial: Trial, others: Iterable[Trial]) -> bool:
    rivals = (other for other in others if other.k > 2 and other.sizeable and other.stable)
    return any(rival.silhouette > trial.silhouette + _AS_GOOD for rival in rivals)


def _candidates(method: Method, rows: np.ndarray, k: int | None) -> list[dict[str, Any]]:
    most = min(len(np.unique(np.nan_to_num(rows, nan=-1), axis=0)), len(rows) // 2)
    if (k or 2) > most:
        raise TableError(f"This table has too few different rows for {k or 2} segments; {most} is the most.")
    neighbours = min(max(4, len(rows) // 200), len(rows) // 2)
    if method.name == "hdbscan":
        sizes = sorted({max(round(share * len(rows)), neighbours + 1) for share in _CLUSTER_SHARES})
        return [{"min_cluster_size": size, "min_samples": neighbours + 1} for size in sizes]
    if method.name == "dbscan":
        reach = twinclust.k_distances(rows, neighbours, backend=method.backend)
        radii = np.unique([*np.quantile(reach, _CORE_SHARES), 1.5 * reach.max()])
        return [{"eps": max(float(eps), 1e-9), "min_samples": neighbours + 1} for eps in radii]
    return [{"n_clusters": count} for count in sorted({*_COUNTS, k or 2}) if count <= most]


def fit_labels(method: Method, estimator: Any, rows: np.ndarray) -> np.ndarray:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        labels = np.asarray(estimator.fit_predict(rows))
    if method.algorithm.takes_k:
        return labels
    sizes = np.bincount(labels + 1)[labels + 1]
    return np.where(sizes >= max(_SMALLEST_DENSE_SHARE * len(rows), 2), labels, -1)


def _silhouette(method: Method, rows: np.ndarray, labels: np.ndarray) -> float:
    """The mean over the rows, where one in no cluster scores 0."""
    inside = np.flatnonzero(labels[:_SCORED_ROWS] >= 0)
    if not 1 < len(np.unique(labels[inside])) < len(inside):
        return 0.0
    score = twinclust.silhouette_score(method.points(rows[inside]), labels[inside], backend=method.backend)
    return float(score) * len(inside) / min(len(rows), _SCORED_ROWS)


def best_silhouette(method: Method, rows: np.ndarray, k: int) -> float:
    """What the method scores on another table. DBSCAN's radius suits one table only, so it is found anew."""
    options = [{"n_clusters": k}] if method.algorithm.takes_k else _candidates(method, rows, None)
    fits = (fit_labels(method, method.estimator(rows, **chosen), rows) for chosen in options)
    return max(_silhouette(method, rows, labels) for labels in fits)


def _stability(method: Method, estimator: Any, rows: np.ndarray, decisive: bool) -> float:
    """If k hangs on it, repeat until it is clear on which side of `STABLE` the mean lies."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        rng, batch = Random(method.seed), _REPEATS if len(rows) <= _MANY_ROWS else 2
        scores: list[float] = []
        while len(scores) < min(_MOST_REPEATS, _REPEATED_ROWS / len(rows)):
            scores += agreements(estimator, rows, repeats=batch, random_state=rng)
            if not decisive or abs(fmean(scores) - STABLE) > 3 * stdev(scores) / sqrt(len(scores)):
                break
    return fmean(scores)


def choose(trials: list[Trial]) -> Trial:
    """The fewest segments that are about as well separated as any, among those large and stable enough.

    Two segments usually score best and are seldom of use, so they must win clearly.
    """
    sizeable = [trial for trial in trials if trial.sizeable]
    pool = [trial for trial in sizeable if trial.stable] or sizeable or trials
    more = [trial for trial in pool if trial.k > 2]
    best = max((trial.silhouette for trial in more), default=-1)
    if not more or (pool[0].k == 2 and pool[0].silhouette >= max(_CLEAR, best + _CLEAR_LEAD)):
        return pool[0]
    return next(trial for trial in more if trial.silhouette >= best - _AS_GOOD)


def prefer_groups(method: Method, rows: np.ndarray, trials: list[Trial], chosen: Trial) -> Trial:
    """The most segments that gaps all part, unless the chosen trial has found more structure than that."""
    if method.numbers < rows.shape[1]:
        return chosen
    for trial in reversed([trial for trial in trials if trial.stable and trial.sizeable]):
        borders = find_borders(method, rows, trial.labels, stepped=False)
        if any(border.kind != "gap" for border in borders) or (trial.k == 2 and borders[0].depth < _DEEP):
            continue
        if trial.k >= chosen.k:
            return trial
        borders = find_borders(method, rows, chosen.labels, stepped=False)
        if trial.k == 2 and trial.silhouette < chosen.silhouette + _GROUPS_LEAD:
            borders = [each._replace(kind="dip") if each.depth > _SHALLOW else each for each in borders]
        return trial if trial.k >= len(join_groups(borders, ["gap", "dip"])) else chosen
    return chosen
