"""A Gaussian mixture as ellipses over its rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse

from twinclust.plots import scatter, style


def ellipses(
    X: Any,
    model: Any,
    *,
    deviations: Sequence[float] = (1, 2),
    title: str | None = None,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the rows of X coloured by a fitted `GaussianMixture`, and an outline of each component.

    There is an ellipse at each number of standard `deviations`: on a plane, 1 holds 39% of a component and 2
    hold 86%. More than two columns are projected as in `clusters`. One column gets each component's bell.
    """
    labels = model.predict(X)
    if not hasattr(model, "mixture_"):
        raise TypeError("the model must be twinclust's GaussianMixture")
    ax = scatter.clusters(X, labels, model.means_, title=title, legend=legend, ax=ax)
    view, mixture = style.view(X), model.mixture_
    names, numbers = scatter.numbered(labels, len(labels))
    colours = dict(zip(names, scatter.colours_for(names, view.project(X), numbers), strict=True))
    centres = view.project(mixture.means)
    covariances_2d = [
        projected_covariance(view, *parts) for parts in zip(mixture.means, mixture.covariances, strict=True)
    ]
    tallest = max(mixture.weights / [np.sqrt(covariance.trace()) for covariance in covariances_2d])
    for component in np.flatnonzero(mixture.weights).tolist():
        colour = colours.get(component, style.colour(component))
        centre, covariance = centres[component], covariances_2d[component]
        if view.columns == 1:
            steps, width = np.linspace(-3.5, 3.5, 71), np.sqrt(covariance[0, 0])
            height = 1.7 * mixture.weights[component] / width / tallest  # the band above the dots
            ax.plot(centre[0] + steps * width, 1.2 + height * np.exp(-(steps**2) / 2), color=colour)
        else:
            draw_ellipses(ax, centre, covariance, deviations, colour)
    ax.autoscale_view()
    return ax


def projected_covariance(view: style.View, mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """A covariance as it is seen on the plane: project the columns of a square root of it."""
    root = np.linalg.cholesky(covariance) if covariance.ndim == 2 else np.diag(np.sqrt(covariance))
    steps = view.project(mean + root.T) - view.project([mean])
    return steps.T @ steps


def draw_ellipses(
    ax: Axes, centre: np.ndarray, covariance: np.ndarray, deviations: Sequence[float], colour: str
) -> None:
    variances, directions = np.linalg.eigh(covariance)
    width, height = 2 * np.sqrt(variances.clip(0))
    angle = np.degrees(np.arctan2(directions[1, 0], directions[0, 0]))
    for size in deviations:
        shape = Ellipse(tuple(centre), size * width, size * height, angle=angle, zorder=2)
        shape.set(facecolor=(colour, 0.08), edgecolor=colour, linewidth=1.1)
        ax.add_patch(shape)
