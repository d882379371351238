"""Pictures of clusterings. Each plot draws on `ax=`, or on a new figure, and returns its axes."""

from twinclust.plots.choice import k_curve
from twinclust.plots.condensed import condensed_tree
from twinclust.plots.gaussians import ellipses
from twinclust.plots.hierarchy import dendrogram
from twinclust.plots.neighbours import core_rows, k_distance_curve, regions
from twinclust.plots.reachability_plot import reachability
from twinclust.plots.scatter import clusters
from twinclust.plots.silhouettes import silhouette
from twinclust.plots.stepping import animate, iterations
from twinclust.plots.style import panels, save

__all__ = [
    "animate",
    "clusters",
    "condensed_tree",
    "core_rows",
    "dendrogram",
    "ellipses",
    "iterations",
    "k_curve",
    "k_distance_curve",
    "panels",
    "reachability",
    "regions",
    "save",
    "silhouette",
]
