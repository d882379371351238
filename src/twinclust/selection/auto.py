"""The default: count the valleys, and ask `AutoCluster`'s bottlenecks what those may have missed."""

from collections.abc import Iterable

import numpy as np
from sklearn.metrics import adjusted_rand_score

from twinclust.selection.autocluster import AutoCluster
from twinclust.selection.bottlenecks import Links
from twinclust.selection.landscape import is_like_a_box, landscape
from twinclust.selection.rows import FEW_ROWS
from twinclust.selection.silhouette import WEAK
from twinclust.selection.sweep import Curve, Sweep, highest

FOR_KMEANS = ("valleys", "silhouette", "hierarchical", "evolution", "elbow")
FOR_OTHERS = ("silhouette", "valleys", "stability", "elbow")
FAINT = 0.15  # a best silhouette under this, as of embeddings, means that valleys part only small clumps
BORNE_OUT = 0.15  # of the best score: under this at their k, the valleys have parted chance clumps
SEARCHED_ROWS = 2_000
NEAR_THE_END = 0.8  # of the range
SAME_BORDERS = 0.8  # an adjusted Rand index


def most_named(answers: Iterable[int]) -> int:
    """The commonest answer; the first given, if several tie."""
    answers = list(answers)
    return max(answers, key=answers.count)


def combine(sweep: Sweep, curves: dict[str, Curve]) -> tuple[int, list[str]]:
    """The k that the methods point to together, and anything that a user should know about it."""
    if "valleys" not in curves:
        return without_valleys(curves)
    valleys = curves["valleys"].k
    if valleys == 1 and not has_bottleneck(sweep):  # the other methods find something even in noise
        return 1, ["The rows form one cloud: no sparse valley parts any group from the rest."]
    if "hierarchical" not in curves:  # the estimator is not k-means, and may join what the valleys part
        return most_named(curves[name].k for name in FOR_OTHERS), []
    is_faint = max(curves["silhouette"].scores.values(), default=1) < FAINT
    k = by_autocluster(sweep) if is_faint and has_bottleneck(sweep) else by_bottlenecks(sweep, curves)
    notes = evidence(k, curves)
    notes += misfit(sweep, k)
    if k < sweep.ks[-1] and is_cramped(sweep, curves):
        notes.append("There are signs of more clusters than the range holds: try a wider k_range.")
    return k, notes


def has_bottleneck(sweep: Sweep) -> bool:
    """Whether `AutoCluster` finds clusters, which may overlap too much for a valley. An even box has none."""
    if sweep.ks == [1] or len(sweep.rows) < FEW_ROWS or is_like_a_box(landscape(sweep)):
        return False
    return by_autocluster(sweep) > 1


def by_autocluster(sweep: Sweep) -> int:
    """`AutoCluster`'s count, or the nearest to it in the range."""
    model = AutoCluster(sample_size=SEARCHED_ROWS, random_state=sweep.seed, backend=sweep.backend)
    return sweep.nearest_k(sweep.keep("AutoCluster", lambda: model.fit(sweep.rows)).n_clusters_)


def by_bottlenecks(sweep: Sweep, curves: dict[str, Curve]) -> int:
    """The k whose k-means clusters score best by `AutoCluster`'s criterion, or the valleys' if higher."""
    land, valleys = landscape(sweep), curves["valleys"].k
    links = Links(sweep.twin, land.points, land.points)
    labellings = {k: np.unique(sweep.labels(k)[land.numbers], return_inverse=True)[1] for k in sweep.ks[1:]}
    scores = {k: links.score(labels) if labels.any() else -np.inf for k, labels in labellings.items()}
    best = highest(scores)
    if scores[best] <= 0:  # k-means finds no bottleneck at any k
        return valleys if valleys > 1 else curves["silhouette"].k
    k = sweep.nearest_k(int(labellings[best].max()) + 1)  # a cluster of strays alone is not counted
    return valleys if valleys > k and not -np.inf < scores[valleys] < BORNE_OUT * scores[best] else k


def evidence(k: int, curves: dict[str, Curve]) -> list[str]:
    """What the answer rests on, in words no surer than that."""
    valleys = curves["valleys"]
    if k != valleys.k:
        merit = "best silhouette" if k == curves["silhouette"].k else "clearest bottlenecks"
        return [f"This is the k with the {merit}. Valleys count {valleys.k}, so it is in doubt."]
    if valleys.notes:
        return []
    sign = "A sparse valley parts each cluster from the rest"
    backers = sum(curves[name].k == k for name in FOR_KMEANS)
    if backers == len(FOR_KMEANS):
        return [f"{sign}, which is the surest sign."]
    if 2 * backers < len(FOR_KMEANS):
        return [f"{sign}, but most methods count otherwise, so look at their k too."]
    return [f"{sign}."]


def misfit(sweep: Sweep, k: int) -> list[str]:
    """A note if k-means, given the right k, would still not find the clusters that were counted."""
    land = landscape(sweep)
    labels = sweep.labels(k)[land.numbers]
    if len(set(labels.tolist())) < k:
        strays = len(sweep.rows) - len(land.numbers)
        return [
            f"Stray rows ({strays:,}) lie far from all others. They count as no cluster, but they draw the "
            "model's centres away: remove them with KMeansOutlierDetector."
        ]
    if (
        sweep.cost(k)
        and len(land.mixture.weights) == k
        and adjusted_rand_score(land.labels, labels) < SAME_BORDERS
    ):
        return [f"k-means cuts across the shapes of these clusters: try GaussianMixture({k})."]
    return []


def without_valleys(curves: dict[str, Curve]) -> tuple[int, list[str]]:
    """For rows that are not Euclidean: 1 if the clusters are both weak and unstable, or else a plain vote."""
    silhouette = curves["silhouette"]
    unstable = "stability" in curves and curves["stability"].k == 1
    if unstable and silhouette.scores.get(silhouette.k, 0) <= WEAK:
        return 1, ["No k gives clusters that are either stable or well apart."]
    k = most_named(curves[name].k for name in FOR_OTHERS if name in curves)
    return k, ["With this estimator the methods can name some k even for noise, so look at the clusters."]


def is_cramped(sweep: Sweep, curves: dict[str, Curve]) -> bool:
    """Whether there are clusters, and both the mixture and some method come near the end of the range."""
    if "hierarchical" not in curves or curves["valleys"].k == 1:
        return False
    components = len(landscape(sweep).mixture.weights)
    return min(components, max(curves[name].k for name in FOR_KMEANS)) > NEAR_THE_END * sweep.ks[-1]
