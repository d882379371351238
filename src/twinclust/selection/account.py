"""`AutoCluster`'s account of itself: what it found, what it tried, and how sure it is."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from twinclust.selection.candidates import Outcome, Search, Trial, leaders
from twinclust.selection.rows import row_notes

CLEAR = 0.5  # the depth of a bottleneck whose border is about half its cluster's waist


def account(model: Any, search: Search, outcome: Outcome) -> Iterator[str]:
    """The sentences, for a model that has its labels."""
    k, trials, sizes = model.n_clusters_, outcome.trials, np.bincount(model.labels_)
    span = " to ".join(f"{size:,}" for size in sorted({sizes.min(), sizes.max()}))
    yield f"{k} clusters of {span} rows, by {model.method_}." if k > 1 else "One cluster."
    if not trials:
        yield "There was nothing to choose between."
        return
    ks = " to ".join(map(str, sorted({min(each.k for each in trials), max(each.k for each in trials)})))
    yield f"Tried, with k = {ks}: {', '.join(dict.fromkeys(trial.method for trial in trials))}."
    if model.n_clusters is not None:
        lowest = min(trial.score for trial in trials)
        yield f"None cuts fewer links between near rows than this: its normalised cut scores {lowest:.2g}."
    elif k == 1:
        yield "No bottleneck between groups of rows is clearer than chance makes in one cloud."
    else:
        yield from rivals(max(trials, key=lambda trial: trial.score), trials)
    if k > 1:
        yield bottlenecks(search.links.depths(outcome.best.labels))
    if len(model.labels_) > model.sample_size:
        yield f"Judged on {len(search.rows):,} of {len(model.labels_):,} rows, which can miss a tiny cluster."
    yield from row_notes(search.rows, check_units=model.metric == "euclidean")


def rivals(best: Trial, trials: list[Trial]) -> Iterator[str]:
    yield f"These clusters have the highest score for separation, {best.score:.2f}."
    if others := [trial for trial in trials if trial.k != best.k]:
        rival = max(others, key=lambda trial: trial.score)
        verdict = "is nearly as good" if rival in leaders(trials) else "comes next"
        yield f"Of other k, {rival.k} by {rival.method} {verdict}, at {rival.score:.2f}."


def bottlenecks(depths: np.ndarray) -> str:
    clear = int((depths >= CLEAR).sum())
    if clear == len(depths):
        return "A clear bottleneck parts every cluster from the rest."
    return (
        f"A clear bottleneck parts {clear or 'none'} of the {len(depths)}: the rest blend into a neighbour."
    )
