"""DBSCAN without growing clusters one at a time, and without lists of neighbours."""

import numpy as np

from twinclust.contract.neighbours import DenseClusters
from twinclust.fast.engine.spatial.index import NeighbourIndex


def dbscan_by_components(
    index: NeighbourIndex, eps: float, min_samples: int, weights: np.ndarray | None
) -> DenseClusters:
    """Three questions whose answers have no order, so that threads can share them.

    The reference starts clusters in the order of their lowest core rows, and finishes each before the next.
    So a cluster is a connected component of the core rows, and a border row joins the lowest that reaches it.
    """
    is_core = index.has_weight_within(eps, min_samples, weights)
    core_labels = index.components(eps, is_core)
    return DenseClusters(index.least_label_within(eps, core_labels), is_core)
