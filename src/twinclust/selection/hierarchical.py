"""Ward's tree, cut where its merges jump in height. Lloyd's algorithm then improves those clusters."""

from collections.abc import Sequence

import numpy as np

from twinclust.models.hierarchies import cut_tree, linkage
from twinclust.selection.sweep import Curve, Sweep, highest


def by_hierarchy(sweep: Sweep) -> Curve:
    """The k after which the next merge costs most, beside the last. It cannot answer 1."""
    tree = linkage(sweep.rows, "ward", "euclidean", backend=sweep.backend)
    scores = {k: jump(tree[:, 2].tolist(), k) for k in sweep.each("hierarchical", sweep.ks[1:])}
    k = highest(scores)
    clusters = sweep.centred(cut_tree(tree, k, backend=sweep.backend)[:, 0])
    start = np.array([cluster.centres[0] for cluster in clusters])
    estimator = sweep.estimator(k).set_params(init=start)
    return Curve(k, "jump in height (higher is better)", scores, estimator=estimator)


def jump(heights: Sequence[float], k: int) -> float:
    """The rise from the merge that leaves k clusters to the next, as a share of the next.

    Ward's heights grow with the clusters' sizes, so the plain difference nearly always peaks at the top.
    """
    last, following = heights[-k], heights[-k + 1]
    return (following - last) / following if following else 0.0
