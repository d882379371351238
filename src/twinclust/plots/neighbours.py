"""Pictures for neighbours and DBSCAN: the k-distance curve, core and border rows, and a classifier's map."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from sklearn.utils.validation import check_is_fitted

from twinclust.contract.neighbours import NOISE, as_eps, as_min_samples
from twinclust.models.base import as_array
from twinclust.models.eps import k_distances, sorted_curve
from twinclust.models.knee import knee
from twinclust.plots import scatter, style

CURVE_POINTS = 2_000  # more than a plot has pixels
MOST_ABOVE = 4  # the top of the plot is at most this many times the highest mark, or one outlier flattens it
MAP_CELLS = 300  # a side


def k_distance_curve(
    X: Any,
    min_samples: int = 5,
    eps: float | None = None,
    *,
    metric: str = "euclidean",
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the sorted k-distances, for k = `min_samples` − 1, with their knee and any chosen `eps`.

    The rows to the left of where the curve crosses `eps` are DBSCAN's core rows.
    """
    k = max(1, as_min_samples(min_samples) - 1)
    distances = k_distances(X, k, metric=metric)
    curve = sorted_curve(distances)
    bend, shares = knee(curve), np.arange(1, len(curve) + 1) / len(distances)
    drawn = np.linspace(0, len(curve) - 1, min(len(curve), CURVE_POINTS)).round().astype(int)
    ax = style.axes(ax)
    ax.plot(shares[drawn], curve[drawn], color=style.colour(0), linewidth=1.6)
    ax.plot(shares[[0, -1]], curve[[0, -1]], color=style.NOISE, linewidth=1, linestyle=":", label="chord")
    ax.plot(shares[bend], curve[bend], "o", color=style.colour(5), label=f"knee, {curve[bend]:.3g}")
    highest = curve[bend]
    if eps is not None:
        highest, cores = max(highest, as_eps(eps)), np.mean(distances <= eps)
        label = f"eps {eps:.3g}: {cores:.0%} core"
        ax.axhline(eps, color=style.INK, linewidth=1, linestyle="--", label=label)
    top = max(highest, min(curve[-1], MOST_ABOVE * highest or np.inf))
    ax.set_ylim(0, 1.05 * top or 1)
    ax.xaxis.set_major_formatter("{x:.0%}")
    style.legend(ax, loc="upper left")
    style.caption(ax, title, "share of the rows", f"distance to neighbour {k}")
    return ax


def core_rows(X: Any, model: Any, *, title: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw the rows on which a DBSCAN was fitted: core rows filled, the others hollow, and noise in grey."""
    check_is_fitted(model, "core_sample_indices_")
    view = style.view(X)
    points = view.project(X)
    names, numbers = scatter.numbered(model.labels_, len(points))
    colours = scatter.colours_for(names, points, numbers)
    is_core = np.isin(np.arange(len(points)), model.core_sample_indices_)
    is_noise = model.labels_ == NOISE
    ax = style.axes(ax)
    scatter.draw_dots(ax, view, points, numbers, colours)
    drawn = scatter.visible(points, numbers)
    is_hollow, shades = ~is_core[drawn], to_rgba_array(colours)[numbers[drawn]]
    faces = np.where(is_hollow[:, None], 1.0, shades)
    ax.collections[-1].set(facecolor=faces, edgecolor=shades, linewidth=0.8 * is_hollow)
    kinds = {"core": is_core, "border": ~is_core & ~is_noise, "noise": is_noise}
    fills = [(style.INK, style.INK), ("white", style.INK), ("white", style.NOISE)]
    keys = [Line2D([], [], marker="o", linestyle="", mfc=face, mec=edge) for face, edge in fills]
    style.legend(ax, keys, [f"{kind} ({rows.sum():,})" for kind, rows in kinds.items()], handletextpad=0.1)
    style.caption(ax, title, view.x_name, view.y_name)
    return ax


def regions(model: Any, X: Any, y: Any = None, *, title: str | None = None, ax: Axes | None = None) -> Axes:
    """Shade the plane by what a fitted classifier or clusterer predicts, under the rows of a 2-column X.

    The rows are coloured by `y`, or else by their own predictions.
    """
    rows = as_array(X)
    if rows.shape[1] != 2:
        raise ValueError(f"a map of regions needs a model of 2 columns, and X has {rows.shape[1]}")
    low, high = np.nanmin(rows, axis=0).astype(float), np.nanmax(rows, axis=0).astype(float)
    margin = np.where(high > low, (high - low) / 15, 1)
    xs, ys = np.linspace(low - margin, high + margin, MAP_CELLS).T
    cells = np.column_stack([axis.ravel() for axis in np.meshgrid(xs, ys)])
    predicted = model.predict(type(X)(cells, columns=X.columns) if hasattr(X, "iloc") else cells)
    labels = model.predict(X) if y is None else np.asarray(y)
    names, numbers = scatter.numbered(np.concatenate([labels, predicted]), len(rows) + len(cells))
    colours = scatter.colours_for(names, np.vstack([rows, cells]), numbers)
    view, ax = style.view(X), style.axes(ax)
    image = to_rgba_array(colours, alpha=0.22)[numbers[len(rows) :]].reshape(MAP_CELLS, MAP_CELLS, 4)
    scatter.draw_dots(ax, view, view.project(X), numbers[: len(rows)], colours)
    ax.imshow(image, origin="lower", extent=(xs[0], xs[-1], ys[0], ys[-1]), aspect=ax.get_aspect(), zorder=0)
    ax.set_adjustable("box")
    style.caption(ax, title, view.x_name, view.y_name)
    return ax
