"""A score against the number of clusters, with the k that it picks."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from twinclust.plots import style


def k_curve(name: str, curve: Any, *, chosen: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw one of `choose_k(...).curves`. A ring marks its own pick, and a band the k that was `chosen`."""
    ax = style.axes(ax)
    ks = [k for k, score in curve.scores.items() if np.isfinite(score)]
    errors = None if curve.errors is None else [curve.errors[k] for k in ks]
    if chosen is not None:
        ax.axvspan(chosen - 0.4, chosen + 0.4, color=style.NOISE, alpha=0.3, linewidth=0)
    if curve.threshold is not None:
        ax.axhline(curve.threshold, color=style.MUTED, linestyle="--", linewidth=0.8)
    scores = [curve.scores[k] for k in ks]
    ax.errorbar(ks, scores, errors, color=style.colour(0), marker="o", markersize=3, linewidth=1.2)
    if curve.k in ks:
        ax.scatter(curve.k, curve.scores[curve.k], 110, "none", edgecolors=style.colour(5), linewidths=2)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    style.caption(ax, f"{name}: k = {curve.k}", "k", curve.measure)
    return ax


def trial_scores(trials: Any, measure: str, *, chosen: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw `AutoCluster`'s `trials_`: a line for each method, and a band at the k that was `chosen`."""
    ax = style.axes(ax)
    if chosen is not None:
        ax.axvspan(chosen - 0.4, chosen + 0.4, color=style.NOISE, alpha=0.3, linewidth=0)
    for number, method in enumerate(sorted({trial.method for trial in trials})):
        ks, scores = zip(*sorted(trial[1:] for trial in trials if trial.method == method), strict=True)
        ax.plot(
            ks, scores, color=style.colour(number), marker="osD^v"[number % 5], markersize=4, label=method
        )
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    if trials:
        style.legend(ax)
    style.caption(ax, "what was tried", "k", measure)
    return ax
