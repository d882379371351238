"""What every plot shares: its colours, its axes, its view of many columns and how it is saved."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.utils import assert_all_finite

from twinclust.files import whole_file
from twinclust.models.base import as_array

# Six of Okabe and Ito's colours, then four of Paul Tol's: both sets were chosen for colour-blind readers.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#332288", "#ddcc77", "#882255", "#999933"),
)
INK, MUTED, NOISE = "#222222", "#666666", "#b5b5b5"

FIGURE_SIZE, PANEL_SIZE = (6.4, 4.2), (3.4, 3.0)  # inches
DOTS_PER_INCH = 110
PROJECTION_ROWS = 20_000  # enough to find the two widest directions; more would only cost time


def colour(cluster: int) -> str:
    """A cluster's colour, the same in every plot. Noise (−1) is grey."""
    return NOISE if cluster < 0 else PALETTE[cluster % len(PALETTE)]


def axes(ax: Axes | None = None, size: tuple[float, float] = FIGURE_SIZE) -> Axes:
    """Style the axes given, or those of a new figure. matplotlib's global settings are left alone."""
    if ax is None:
        _, ax = plt.subplots(figsize=size, layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(NOISE)
    ax.tick_params(color=NOISE, labelcolor=MUTED, labelsize=8)
    return ax


def panels(count: int, columns: int = 3, size: tuple[float, float] = PANEL_SIZE) -> list[Axes]:
    """A new figure of `count` styled axes, each of `size` inches, `columns` to a row."""
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = plt.figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    return [axes(figure.add_subplot(rows, columns, place + 1)) for place in range(count)]


def caption(ax: Axes, title: str | None = None, x: str | None = None, y: str | None = None) -> None:
    """Name a plot and its axes. Dollar signs in the text stay dollar signs."""
    if title is not None:
        ax.set_title(title, loc="left", color=INK, fontsize=10, parse_math=False)
    if x is not None:
        ax.set_xlabel(x, color=MUTED, fontsize=9, parse_math=False)
    if y is not None:
        ax.set_ylabel(y, color=MUTED, fontsize=9, parse_math=False)


def legend(ax: Axes, handles: Any = None, labels: Any = None, **options: Any) -> None:
    """`ax.legend` in the common style, beside the plot unless `loc` says otherwise."""
    place: dict[str, Any] = {} if "loc" in options else {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    common: dict[str, Any] = {
        "frameon": False,
        "fontsize": 8,
        "title_fontsize": 8,
        "labelcolor": INK,
        "alignment": "left",
    }
    if handles is None:
        handles, labels = ax.get_legend_handles_labels()
    # The labels come afterwards: before 3.10, matplotlib drops any that starts with an underscore.
    box = ax.legend(handles, [""] * len(labels), **common | place | options)
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set(text=label, parse_math=False)


def save(plot: Any, path: str | PathLike[str] | BinaryIO) -> None:
    """Write the figure that holds `plot` (axes, a list of them or a figure) to a file, and close it."""
    figure = np.ravel(plot)[0].figure
    if isinstance(path, str | PathLike):
        named = path if Path(path).suffix else f"{path}.{plt.rcParams['savefig.format']}"
        with whole_file(named, force=True) as scratch:  # as for `savefig`, naming a file is consent
            figure.savefig(scratch, dpi=DOTS_PER_INCH)
    else:
        figure.savefig(path, dpi=DOTS_PER_INCH)
    plt.close(figure)


class View(NamedTuple):
    """A table seen on a plane. `project` is affine, and puts any rows with the same columns on that plane."""

    project: Callable[[Any], np.ndarray]
    x_name: str
    y_name: str
    columns: int


def view(X: Any) -> View:
    """One or two columns as they are; more, along their first two principal components."""
    rows = as_array(X)
    assert_all_finite(rows, allow_nan=True, input_name="X")
    width = rows.shape[1]
    names = [str(name) for name in getattr(X, "columns", (f"column {j}" for j in range(width)))]
    if width == 1:
        return View(lambda table: as_array(table) * [1.0, 0.0], names[0], "", width)
    sample = rows[np.random.default_rng(0).permutation(len(rows))[:PROJECTION_ROWS]].astype(float)
    if width == 2 or (sample == sample[0]).all():
        return View(lambda table: as_array(table)[:, :2].astype(float), names[0], names[1], width)
    # A missing value stands at its column's mean, where it moves its row in neither direction.
    components = PCA(2, random_state=0)
    model = make_pipeline(SimpleImputer(keep_empty_features=True), components).fit(sample)
    x_name, y_name = (
        f"component {number} ({share:.0%} of the variance)"
        for number, share in enumerate(components.explained_variance_ratio_, start=1)
    )
    return View(lambda table: model.transform(as_array(table)), x_name, y_name, width)
