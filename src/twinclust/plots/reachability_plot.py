"""OPTICS' picture: each row's reachability, in the order of the walk."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from sklearn.utils.validation import check_is_fitted

from twinclust.plots import style


def reachability(model: Any, *, title: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw a fitted `OPTICS`. Clusters are valleys, noise is grey, and an unreached row goes off the top."""
    check_is_fitted(model, "ordering_")
    heights, labels = model.reachability_[model.ordering_], model.labels_[model.ordering_]
    top = 1.05 * heights.max(where=np.isfinite(heights), initial=0) or 1
    starts = np.flatnonzero(np.diff(labels, prepend=labels[0] - 1))
    ax = style.axes(ax)
    for start, run in zip(starts, np.split(np.minimum(heights, top), starts[1:]), strict=True):
        ax.stairs(run, start + np.arange(len(run) + 1), fill=True, color=style.colour(int(labels[start])))
    ax.set(xlim=(0, len(heights)), ylim=(0, top))
    style.caption(ax, title, "rows, in the walk's order", "reachability")
    return ax
