"""A hierarchy as a dendrogram, folded so that any number of rows stays readable."""

from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from sklearn.utils.validation import check_is_fitted

from twinclust.contract import inputs
from twinclust.models.hierarchies import as_cut, cut_tree
from twinclust.plots import style

LONGEST_LABEL = 24  # characters; longer labels would squeeze the tree
SMALLEST_TYPE = 3.5  # points; labels that would have to be smaller are left out


def dendrogram(
    tree: Any,
    n_clusters: Any = None,
    distance_threshold: Any = None,
    *,
    labels: Any = None,
    most_leaves: int = 50,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a fitted `AgglomerativeClustering`, `DivisiveClustering` or `Genie`, or a linkage matrix.

    A dashed line marks the estimator's cut, or each of the counts or thresholds given, and the first cut's
    clusters are coloured. `labels` names the rows. Only the last `most_leaves` − 1 merges are drawn: each
    cluster that they start from is a wedge as tall as its last merge, labelled with its size.
    """
    if hasattr(tree, "fit"):
        check_is_fitted(tree)
        if not hasattr(tree, "linkage_matrix_"):
            raise TypeError("the tree must be one of twinclust's hierarchies, or a linkage matrix")
        if n_clusters is None and distance_threshold is None:
            distance_threshold = getattr(tree, "distance_threshold", None)
            n_clusters = tree.n_clusters_ if distance_threshold is None else None
        tree = tree.linkage_matrix_
    inputs.check_count("most_leaves", most_leaves, least=2)
    n = len(cut_tree(tree, 1))  # which also checks the matrix
    Z = np.asarray(tree, float).reshape(-1, 4)
    names = range(n) if labels is None else inputs.as_list(labels, "labels")
    if len(names) != n:
        raise ValueError(f"there are {len(names)} labels for {n} rows")
    rules = product(each(n_clusters), each(distance_threshold))
    cuts = [as_cut(k, height, n) for k, height in rules if (k, height) != (None, None)]

    ax = style.axes(ax)
    folded = Folded(Z, most_leaves)
    clusters = cut_tree(Z, **cuts[0])[:, 0] if cuts else np.zeros(n, int)
    folded.draw(ax, clusters, coloured=bool(cuts))
    for cut in cuts:
        draw_cut(ax, Z, cut)
    name_leaves(ax, folded, names)
    ax.set_xlim(-0.8, len(folded.leaves) - 0.2)
    ax.set_ylim(0, 1.05 * max([Z[:, 2].max(initial=0), *map(finite_height, cuts)]) or 1)
    folding = f"{n:,} rows, folded: the brackets count each wedge's rows"
    style.caption(ax, title, folding if n > most_leaves else None, "height")
    return ax


def each(cuts: Any) -> list[Any]:
    return inputs.as_list(cuts, "the cuts") if np.ndim(cuts) else [cuts]


def finite_height(cut: dict[str, Any]) -> float:
    height = cut.get("height", 0)
    return height if height < np.inf else 0


class Folded:
    """The top of a tree: its last merges, and the clusters that they start from, from left to right."""

    def __init__(self, Z: np.ndarray, most_leaves: int) -> None:
        self.n = n = len(Z) + 1
        self.children = Z[:, :2].astype(int)
        self.heights, self.sizes = np.r_[np.zeros(n), Z[:, 2]], [1] * n
        for a, b in self.children.tolist():  # counted afresh, since nothing checks the last column of Z
            self.sizes.append(self.sizes[a] + self.sizes[b])
        self.merges = range(max(n, 2 * n - most_leaves), 2 * n - 1)
        self.leaves: list[int] = []
        waiting = [2 * n - 2]
        while waiting:
            cluster = waiting.pop()
            if cluster in self.merges:
                waiting += self.children[cluster - n, ::-1].tolist()
            else:
                self.leaves.append(cluster)

    def some_row(self, cluster: int) -> int:
        while cluster >= self.n:
            cluster = self.children[cluster - self.n, 0]
        return cluster

    def draw(self, ax: Axes, clusters: np.ndarray, coloured: bool) -> None:
        """What lies within one of the `clusters` takes its colour."""
        first_above_cut = 2 * self.n - 1 - clusters.max()
        places = {leaf: float(place) for place, leaf in enumerate(self.leaves)}
        rows = {leaf: self.some_row(leaf) for leaf in self.leaves}

        def colour(cluster: int) -> str:
            is_within = coloured and cluster < first_above_cut
            return style.colour(clusters[rows[cluster]]) if is_within else style.MUTED

        lines, colours = [], []
        for merge in self.merges:
            a, b = self.children[merge - self.n].tolist()
            places[merge], rows[merge], top = (places[a] + places[b]) / 2, rows[a], self.heights[merge]
            lines += [[(places[a], top), (places[b], top)]]
            lines += [[(places[child], self.heights[child]), (places[child], top)] for child in (a, b)]
            colours += [colour(merge), colour(a), colour(b)]
        ax.add_collection(LineCollection(lines, colors=colours, linewidths=1.2, capstyle="projecting"))
        folds = [leaf for leaf in self.leaves if leaf >= self.n]
        wedges = [[(places[c] - 0.42, 0), (places[c], self.heights[c]), (places[c] + 0.42, 0)] for c in folds]
        ax.add_collection(
            PolyCollection(wedges, color=[colour(c) for c in folds], alpha=0.55, linewidths=0.5)
        )


def draw_cut(ax: Axes, Z: np.ndarray, cut: dict[str, Any]) -> None:
    """A cut by count is drawn halfway between the last merge that it makes and the next."""
    count = int(cut_tree(Z, **cut).max()) + 1
    heights, made = np.r_[0, Z[:, 2], 1.04 * Z[:, 2].max(initial=0)], len(Z) + 1 - count
    height = finite_height(cut) or (heights[made] + heights[made + 1]) / 2
    ax.axhline(height, color=style.INK, linewidth=0.8, linestyle=(0, (4, 3)))
    ax.annotate(
        f"{count:,} cluster{'s' * (count > 1)}",
        (1, height),
        xytext=(3, 0),
        xycoords=ax.get_yaxis_transform(),
        textcoords="offset points",
        va="center",
        fontsize=8,
        color=style.INK,
    )


def name_leaves(ax: Axes, folded: Folded, names: Any) -> None:
    texts = [str(names[leaf]) if leaf < folded.n else f"({folded.sizes[leaf]:,})" for leaf in folded.leaves]
    texts = [text if len(text) <= LONGEST_LABEL else text[: LONGEST_LABEL - 1] + "…" for text in texts]
    inches = ax.bbox.width / ax.figure.dpi
    size = min(8, 60 * inches / len(texts))
    if size < SMALLEST_TYPE:
        texts = []
    is_crowded = len(texts) * max(map(len, texts), default=0) > 10 * inches
    ax.set_xticks(range(len(texts)), texts, rotation=90 * is_crowded, fontsize=size, parse_math=False)
    ax.tick_params(axis="x", length=0)
