"""HDBSCAN's condensed tree, as icicles."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch
from sklearn.utils.validation import check_is_fitted

from twinclust.contract.hdbscan import LEAST_HEIGHT, NO_CLUSTER, CondensedTree
from twinclust.plots import style

MOST_STEPS = 200  # in an icicle's outline; more could not be seen
FILL = 0.85  # of its slot, so that siblings do not touch


def condensed_tree(model: Any, *, title: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw a fitted `HDBSCAN`. Density rises downwards, and a cluster is as wide as the rows left in it.

    So its area is its stability. The selected clusters have their labels' colours, and their descendants are
    paler.
    """
    check_is_fitted(model, "condensed_tree_")
    tree, ax = model.condensed_tree_, style.axes(ax)
    middles, tops = layout(tree), density(tree.births)
    order = np.lexsort((-tree.heights, tree.last_clusters))
    leaving = np.split(tree.heights[order], np.bincount(tree.last_clusters, minlength=len(tops)).cumsum())
    outlines = [icicle(tree, cluster, leaving[cluster], x) for cluster, x in enumerate(middles)]
    colours = shades(tree, model.selected_clusters_)
    ax.add_collection(PolyCollection(outlines, facecolors=colours, edgecolors=colours, linewidths=0.5))
    ends = zip(middles[1:], middles[tree.parents[1:]], tops[1:], strict=True)
    ax.add_collection(LineCollection([[(a, y), (b, y)] for a, b, y in ends], colors=style.MUTED, lw=0.6))
    ax.set(xlim=(0, tree.sizes[0]), ylim=(1.04 * density(tree.deaths).max() or 1, 0), xticks=[])
    ax.spines["bottom"].set_visible(False)
    sizes = np.bincount(model.labels_[model.labels_ >= 0])
    if 0 < len(sizes) <= len(style.PALETTE):
        names = [f"{label}: {size:,} rows" for label, size in enumerate(sizes)]
        style.legend(ax, [Patch(color=style.colour(label)) for label in range(len(sizes))], names)
    heading = f"{len(sizes):,} of {len(tops):,} clusters selected" if title is None else title
    style.caption(ax, heading, "width: rows in the cluster", "density λ = 1 / distance")
    return ax


def density(heights: Any) -> np.ndarray:
    return np.where(heights > 0, 1 / np.maximum(heights, LEAST_HEIGHT), 0)


def layout(tree: CondensedTree) -> np.ndarray:
    """The middle of each cluster's slot. Children divide their parent's slot in proportion to their sizes."""
    in_children = np.bincount(tree.parents[1:], tree.sizes[1:], len(tree.sizes))
    widths = tree.sizes.astype(float)
    middles, next_free = widths / 2, np.zeros(len(widths))
    for cluster, parent in enumerate(tree.parents):
        if parent != NO_CLUSTER:
            widths[cluster] *= widths[parent] / in_children[parent]
            next_free[cluster], middles[cluster] = next_free[parent], next_free[parent] + widths[cluster] / 2
            next_free[parent] += widths[cluster]
    return middles


def icicle(tree: CondensedTree, cluster: int, leaving: np.ndarray, middle: float) -> np.ndarray:
    """A cluster's outline, from the falling heights at which its rows leave it."""
    gone = np.append(np.arange(0, len(leaving), 1 + len(leaving) // MOST_STEPS), len(leaving))
    birth, death = tree.births[cluster], tree.deaths[cluster]
    steps = density(np.concatenate([[birth], np.maximum(leaving[gone[:-1]], death), [death]]))
    side = np.column_stack([np.repeat(FILL * (tree.sizes[cluster] - gone) / 2, 2), np.repeat(steps, 2)[1:-1]])
    return np.vstack([side, side[::-1] * [-1, 1]]) + np.array([middle, 0])


def shades(tree: CondensedTree, selected: np.ndarray) -> list[Any]:
    labels = {cluster: label for label, cluster in enumerate(selected.tolist())}
    colours: list[Any] = []
    for cluster, parent in enumerate(tree.parents.tolist()):
        if parent in labels:
            labels[cluster] = labels[parent]
        colours.append(to_rgba(style.colour(labels.get(cluster, -1)), 0.4 if parent in labels else 1))
    return colours
