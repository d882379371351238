"""HDBSCAN (Campello, Moulavi and Sander 2013): DBSCAN at every eps, keeping the clusters that last longest.

All the edges of one weight are taken at once, so no tie is ever broken, and row order cannot matter.
"""

from itertools import groupby
from typing import Any

from twinclust.contract import hdbscan as rules
from twinclust.contract.hdbscan import Hierarchy, StableClusters
from twinclust.contract.metrics import MetricLike
from twinclust.reference.condensed_tree import condense, stable_clusters
from twinclust.reference.metrics import Space
from twinclust.reference.neighbours import nearest
from twinclust.reference.spanning_tree import spanning_tree


def hdbscan(
    points: Any, min_cluster_size: int = 5, min_samples: int | None = None, metric: MetricLike = "euclidean"
) -> StableClusters:
    """Build the hierarchy, condense it, and select its most stable clusters.

    >>> hdbscan([[0], [1], [2], [10], [11], [12], [40]], min_cluster_size=3).labels
    [0, 0, 0, 1, 1, 1, -1]
    """
    rules.check_min_cluster_size(min_cluster_size)
    hierarchy = density_hierarchy(points, min_cluster_size if min_samples is None else min_samples, metric)
    return stable_clusters(condense(hierarchy, min_cluster_size))


def density_hierarchy(
    points: Any, min_samples: int = 5, metric: MetricLike = "euclidean", alpha: float = 1.0
) -> Hierarchy:
    """Single linkage on the mutual reachability of two rows: max(core a, core b, distance / alpha).

    >>> density_hierarchy([[0], [1], [2], [6]], min_samples=2)
    Hierarchy(heights=[1.0, 1.0, 4.0], components=[0, 0, 0], parts=[1, 2, 3])
    """
    space = Space(points, metric)
    rules.check_smoothing(min_samples, alpha, space.n)
    cores = [nearest(space, row, min_samples - 1)[-1][0] if min_samples > 1 else 0 for row in range(space.n)]
    edges = spanning_tree(space, [core * float(alpha) for core in cores])
    component, merges = list(range(space.n)), []
    for height, tied in groupby(edges, key=lambda edge: edge[0] / float(alpha)):
        absorbed = []
        for _, row, other in tied:
            a, b = sorted((component[row], component[other]))
            component = [a if each == b else each for each in component]
            absorbed.append(b)
        merges += sorted((height, component[b], b) for b in absorbed)
    return Hierarchy(*([merge[field] for merge in merges] for field in range(3)))
