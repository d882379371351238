"""The iterations of a k-means fit, as panels or as a GIF."""

from collections.abc import Sequence
from io import BytesIO
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from PIL import Image

from twinclust.contract.inputs import check_cluster_count, check_count
from twinclust.contract.kmeans import check_stopping
from twinclust.files import whole_file
from twinclust.models.base import as_array, twin
from twinclust.pages import data_url
from twinclust.plots import scatter, style

MOST_FRAMES = 30
FRAME_MS, LAST_FRAME_MS = 700, 2500


class History(NamedTuple):
    """A fit, step by step. It keeps centres and no labels, which the centres give back when wanted."""

    rows: np.ndarray
    view: style.View
    centres: list[np.ndarray]
    inertias: list[float]
    converged: bool
    metric: str
    backend: str

    def steps(self, most: int) -> list[int]:
        """The first step, the last, and others between, closer together early on, where most happens."""
        last = len(self.centres) - 1
        count = min(most, last + 1)
        spaced = np.geomspace(1, last + 1, count).round().astype(int) - 1
        return [*np.maximum(spaced, np.arange(count))[:-1].tolist(), last]

    def draw(self, step: int, ax: Axes) -> None:
        """The clusters after `step` iterations, with the path that each centre took."""
        view, last = self.view, len(self.centres) - 1
        points, paths = view.project(self.rows), np.array([view.project(at) for at in self.centres])
        labels = np.asarray(twin(self.backend).nearest_centres(self.rows, self.centres[step], self.metric))
        clusters = list(range(paths.shape[1]))
        colours = scatter.colours_for(clusters, paths[last], np.array(clusters))
        scatter.draw_dots(ax, view, points, labels, colours)
        ax.plot(*paths[: step + 1].transpose(2, 0, 1), color=style.INK, linewidth=0.9, marker=".", ms=3)
        ax.update_datalim(paths.reshape(-1, 2))  # every step gets the same limits
        scatter.draw_centres(ax, paths[step])
        name = f"iteration {step}" if step else "start"
        ending = ", converged" if step == last and self.converged else ""
        style.caption(ax, f"{name}{ending}: inertia {self.inertias[step]:,.5g}")


def record(X: Any, centres: Any, weights: Any, metric: str, max_iter: int, backend: str) -> History:
    check_stopping(max_iter, 0)
    rows = as_array(X)
    fit = twin(backend).Lloyd(rows, centres, weights, metric)
    check_cluster_count(len(fit.centres), len(rows))
    path, inertias = [np.array(fit.centres)], [fit.partition().inertia]
    while fit.iterations < max_iter and not fit.converged():
        fit.update()
        fit.assign()
        path.append(np.array(fit.centres))
        inertias.append(fit.partition().inertia)
    return History(rows, style.view(X), path, inertias, fit.converged(), metric, backend)


def iterations(
    X: Any,
    centres: Any,
    *,
    panels: int = 6,
    weights: Any = None,
    metric: str = "euclidean",
    max_iter: int = 300,
    backend: str = "fast",
    ax: Axes | Sequence[Axes] | None = None,
) -> list[Axes]:
    """Run Lloyd's algorithm from `centres` and draw up to `panels` of its steps, the last among them.

    `ax` is one set of axes for each panel; those used are returned.
    """
    check_count("panels", panels)
    history = record(X, centres, weights, metric, max_iter, backend)
    given = [] if ax is None else list(np.ravel(np.array(ax, object)))
    steps = history.steps(len(given) or panels)
    used = given[: len(steps)] or style.panels(len(steps), columns=2 if len(steps) == 4 else 3)
    for step, panel in zip(steps, used, strict=True):
        history.draw(step, style.axes(panel))
        place = panel.get_subplotspec()
        x_name = history.view.x_name if place is None or place.is_last_row() else None
        y_name = history.view.y_name if place is None or place.is_first_col() else None
        style.caption(panel, x=x_name, y=y_name)
    return used


class Animation:
    """A GIF that a notebook shows."""

    def __init__(self, gif: bytes) -> None:
        self.gif = gif

    def __repr__(self) -> str:
        return f"<Animation: a GIF of {len(self.gif):,} bytes>"

    def _repr_html_(self) -> str:
        return f'<img src="{data_url(self.gif, "image/gif")}" alt="The iterations of k-means">'


def animate(
    X: Any,
    centres: Any,
    path: str | PathLike[str] | None = None,
    *,
    weights: Any = None,
    metric: str = "euclidean",
    max_iter: int = 300,
    backend: str = "fast",
) -> Animation | None:
    """Run Lloyd's algorithm from `centres` and write its steps, 30 at most, to a GIF at `path`.

    Without a path, return the GIF for a notebook to show.
    """
    history = record(X, centres, weights, metric, max_iter, backend)
    frames = []
    for step in history.steps(MOST_FRAMES):
        ax, picture = style.axes(size=(4.8, 3.6)), BytesIO()
        history.draw(step, ax)
        style.caption(ax, x=history.view.x_name, y=history.view.y_name)
        style.save(ax, picture)
        frames.append(Image.open(picture).convert("RGB"))
    pauses = [FRAME_MS] * (len(frames) - 1) + [LAST_FRAME_MS]
    gif = BytesIO()
    frames[0].save(gif, "GIF", save_all=True, append_images=frames[1:], duration=pauses, loop=0)
    if path is None:
        return Animation(gif.getvalue())
    with whole_file(path, force=True) as scratch:
        scratch.write_bytes(gif.getvalue())
    return None
