"""The default: the valleys say which values of k are possible, and the cheap methods vote among those."""

from collections.abc import Iterable

from sklearn.metrics import adjusted_rand_score

from twinclust.selection.landscape import landscapes
from twinclust.selection.silhouette import WEAK
from twinclust.selection.sweep import Curve, Sweep
from twinclust.selection.valleys import depths

FOR_KMEANS = ("valleys", "silhouette", "hierarchical", "evolution", "elbow")
FOR_OTHERS = ("silhouette", "valleys", "stability", "elbow")
SHALLOW = 0.1  # the least depth of valley that a vote can turn into a border
UNMISTAKABLE = 0.75  # the same, for a valley that only the worse landscape shows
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
    fewest = curves["valleys"].k
    if fewest == 1:  # the others always find something, even in noise
        return 1, ["The rows form one cloud: no sparse valley parts any group from the rest."]
    if "hierarchical" not in curves:  # the estimator is not k-means, and may join what the valleys part
        return most_named(curves[name].k for name in FOR_OTHERS), []
    most = max(fewest, most_possible(sweep, curves["valleys"]))
    votes = [curves[name].k for name in FOR_KMEANS if fewest <= curves[name].k <= most]
    k = most_named(sorted([*votes, most] if most > fewest else votes))
    notes = [f"Only {fewest} of the {k} clusters are beyond doubt."] if k > fewest else []
    if k == fewest and not curves["valleys"].notes:
        notes.append("A sparse valley parts each cluster from the rest, which is the surest sign.")
    notes += misfit(sweep, k)
    if k < sweep.ks[-1] and is_cramped(sweep, curves):
        notes.append("There are signs of more clusters than the range holds: try a wider k_range.")
    return k, notes


def misfit(sweep: Sweep, k: int) -> list[str]:
    """A note if k-means, given the right k, would still not find the clusters that were counted."""
    land = landscapes(sweep)[0]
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


def most_possible(sweep: Sweep, valleys: Curve) -> int:
    """The count of peaks if shallow valleys are believed too, or the deepest of the worse landscape."""
    counts = [k for k, depth in valleys.scores.items() if depth >= SHALLOW]
    for other in landscapes(sweep)[1:]:
        counts.append(1 + sum(depth >= UNMISTAKABLE for depth in depths(sweep.twin, other)))
    return sweep.nearest_k(max(counts, default=1))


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
    components = len(landscapes(sweep)[0].mixture.weights)
    return min(components, max(curves[name].k for name in FOR_KMEANS)) > NEAR_THE_END * sweep.ks[-1]
