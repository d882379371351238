"""Each cluster's silhouettes as sorted bars, its best placed rows on top."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from twinclust.plots import style
from twinclust.plots.scatter import numbered
from twinclust.scores.silhouette import mean_width, silhouette_samples

MOST_STEPS = 400  # in one cluster's outline; more could not be seen
MOST_NAMED = 20  # more names than this would run into each other
GAPS = 0.15  # the room between the clusters, as a share of the rows


def silhouette(
    X: Any, labels: Any, *, title: str | None = None, ax: Axes | None = None, **options: Any
) -> Axes:
    """Draw every row's silhouette, cluster by cluster, with a line at the mean.

    `labels` may be a fitted estimator. `options`, such as `metric`, go to `silhouette_samples`.
    """
    if hasattr(labels, "fit"):
        labels = labels.labels_ if hasattr(labels, "labels_") else labels.predict(X)
    values = silhouette_samples(X, labels, **options)
    names, numbers = numbered(np.ravel(np.asarray(labels, object)).tolist(), len(values))
    sizes = np.bincount(numbers)
    by_cluster = np.split(values[np.lexsort((-values, numbers))], np.cumsum(sizes)[:-1])
    gap = GAPS * sizes.mean()
    tops = np.cumsum(sizes + gap) - sizes
    ax = style.axes(ax)
    for place, (name, widths, top) in enumerate(zip(names, by_cluster, tops, strict=True)):
        draw_cluster(ax, widths, top, style.colour(name if isinstance(name, int) else place))
    named = np.flatnonzero(sizes + gap >= sizes.sum() / MOST_NAMED / 2)
    ticks = [f"{'noise' if names[place] == -1 else names[place]!s:.24} ({sizes[place]:,})" for place in named]
    ax.set_yticks((tops + sizes / 2)[named], ticks, parse_math=False)
    ax.set(xlim=(min(0, values.min() - 0.05), 1), ylim=(tops[-1] + sizes[-1] + gap, 0))
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    mean = mean_width(values)
    ax.axvline(mean, color=style.INK, linewidth=1, linestyle="--")
    style.caption(ax, title, f"silhouette (dashed: the mean, {mean:.2f})", "cluster (rows)")
    return ax


def draw_cluster(ax: Axes, values: np.ndarray, top: float, colour: str) -> None:
    """A bar for each of the sorted values, or for an even spread that keeps the best and the worst."""
    shown = values[np.linspace(0, len(values) - 1, min(len(values), MOST_STEPS)).round().astype(int)]
    edges = np.linspace(top, top + len(values), len(shown) + 1)
    ax.fill_betweenx(edges, np.append(shown, shown[-1]), step="post", color=colour, linewidth=0)
