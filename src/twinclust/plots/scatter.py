"""Rows as dots, coloured by cluster, with their centres."""

from numbers import Real
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D

from twinclust.contract.inputs import check_columns
from twinclust.models.base import as_array
from twinclust.plots import style
from twinclust.scores.silhouette import as_label_array

MOST_DOTS = 20_000  # beyond this, dots that would hide under others are not drawn
GRID = 250  # cells a side; a cell is smaller than the smallest dot
MOST_NUMBERED = 20  # more numbered centres than this would cover the rows
MOST_RECOLOURED = 2_000  # finding each cluster's neighbours is quadratic
MOST_STRETCH = 3  # columns whose ranges differ by less share one scale, so that distances look true


def clusters(
    X: Any,
    labels: Any = None,
    centres: Any = None,
    *,
    title: str | None = None,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the rows of X coloured by `labels`, noise (−1) in grey, and mark any `centres`.

    `labels` may be a fitted estimator, which supplies its own labels and centres. More than two columns are
    projected on their first two principal components. With two, a row with a missing value is not drawn.
    """
    if hasattr(labels, "fit"):
        model = labels
        labels = model.labels_ if hasattr(model, "labels_") else model.predict(X)
        centres = getattr(model, "cluster_centers_", None) if centres is None else centres
    view = style.view(X)
    points = view.project(X)
    names, numbers = numbered(labels, len(points))
    if centres is not None:
        check_columns("centres", as_array(centres).shape[1], view.columns)
    colours = colours_for(names, points, numbers)
    ax = style.axes(ax)
    draw_dots(ax, view, points, numbers, colours)
    if centres is not None:
        draw_centres(ax, view.project(centres))
    if legend and labels is not None:
        draw_legend(ax, names, np.bincount(numbers), colours)
    style.caption(ax, title, view.x_name, view.y_name)
    return ax


def numbered(labels: Any, count: int) -> tuple[list[Any], np.ndarray]:
    """The distinct labels in order, and each row's place among them."""
    labels = np.zeros(count, int) if labels is None else as_label_array(labels)
    if labels.shape != (count,):
        raise ValueError(f"labels has shape {labels.shape}, but there must be one for each of {count} rows")
    if labels.dtype == object:  # of several types, perhaps: numbers come first, and the rest sort as text
        mixed = sorted(set(labels), key=lambda name: (0, name) if isinstance(name, Real) else (1, str(name)))
        places = {name: place for place, name in enumerate(mixed)}
        return mixed, np.array([places[label] for label in labels])
    names, numbers = np.unique(labels, return_inverse=True)
    return names.tolist(), numbers


def colours_for(names: list[Any], points: np.ndarray, numbers: np.ndarray) -> list[str]:
    """Each cluster's usual colour or, where those would repeat, the colour last used farthest away."""
    colours = [style.colour(name if isinstance(name, int) else place) for place, name in enumerate(names)]
    if len(set(colours)) == len(colours) or len(names) > MOST_RECOLOURED:
        return colours
    sums = [np.bincount(numbers, column) for column in np.nan_to_num(points).T]
    middles = np.column_stack(sums) / np.bincount(numbers)[:, None]
    clearance = np.full((len(names), len(style.PALETTE)), np.inf)
    for place, name in enumerate(names):
        if name != -1:
            choice = clearance[place].argmax()
            colours[place] = style.PALETTE[choice]
            clearance[:, choice] = np.minimum(clearance[:, choice], np.hypot(*(middles - middles[place]).T))
    return colours


def visible(points: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """The rows to draw, shuffled so that no cluster covers another.

    A large table keeps one row for each cell of a grid and one for each cluster. Unlike a sample, that
    loses no outlier and no small cluster.
    """
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(points).any(axis=1)))
    if len(rows) <= MOST_DOTS:
        return rows
    x, y = (np.interp(column, (column.min(), column.max()), (0, GRID - 1)) for column in points[rows].T)
    _, one_a_cell = np.unique(x.astype(int) * GRID + y.astype(int), return_index=True)
    _, one_a_cluster = np.unique(numbers[rows], return_index=True)
    return rows[np.union1d(one_a_cell, one_a_cluster)]


def draw_dots(
    ax: Axes, view: style.View, points: np.ndarray, numbers: np.ndarray, colours: list[str]
) -> None:
    if view.columns == 1:  # scatter the dots upwards, or they would all lie on one line
        points = points + np.outer(np.random.default_rng(0).uniform(-1, 1, len(points)), [0, 1])
        ax.set(yticks=[], ylim=(-3, 3))
        ax.spines["left"].set_visible(False)
    rows = visible(points, numbers)
    area = np.clip(350 / np.sqrt(len(points)), 3, 22) * min(1, ax.bbox.width / ax.figure.dpi / 4)
    shades = to_rgba_array(colours)[numbers[rows]]
    x, y = points[rows].T
    ax.scatter(x, y, s=area, c=shades, linewidths=0, rasterized=len(rows) > MOST_DOTS / 10)
    if view.columns > 1 and len(rows):
        narrow, wide = sorted(np.ptp(points[rows], axis=0))
        if wide < MOST_STRETCH * narrow:
            ax.set_aspect("equal", adjustable="datalim")


def draw_centres(ax: Axes, centres: np.ndarray) -> None:
    """Mark each centre; where there is room, with its number, so that colour is not the only clue."""
    few = len(centres) <= MOST_NUMBERED
    xs, ys = centres.T
    ax.scatter(xs, ys, s=125 if few else 14, c="white", edgecolors=style.INK, linewidths=1, zorder=3)
    for number, (x, y) in enumerate(centres if few else []):
        ax.text(x, y, str(number), size=7, color=style.INK, ha="center", va="center_baseline", clip_on=True)


def draw_legend(ax: Axes, names: list[Any], sizes: np.ndarray, colours: list[str]) -> None:
    """List the clusters with their sizes; only the noise, if there are more clusters than colours."""
    crowded = sum(name != -1 for name in names) > len(style.PALETTE)
    listed = [place for place, name in enumerate(names) if name == -1 or not crowded]
    if listed:
        dots = [Line2D([], [], marker="o", linestyle="", color=colours[place]) for place in listed]
        texts = [f"{'noise' if names[place] == -1 else names[place]} ({sizes[place]:,})" for place in listed]
        style.legend(ax, dots, texts, title="cluster (rows)", handletextpad=0.1)
