"""The default: the valleys say which values of k are possible, and the cheap methods vote among those."""

from collections.abc import Iterable

from sklearn.metrics import adjusted_rand_score

from twinclust.selection.landscape import landscapes
from twinclust.selection.silhouette import WEAK
from twinclust.selection.sweep import Curve, Sweep

FOR_KMEANS = ("valleys", "silhouette", "hierarchical", "evolution", "elbow")
FOR_OTHERS = ("silhouette", "stability", "elbow")
SHALLOW = 0.1  # the least depth of valley that a vote can turn into a border
SAME_BORDERS = 0.8  # an adjusted Rand index


def most_named(answers: Iterable[int]) -> int:
    """The commonest answer; the first given, if several tie."""
    answers = list(answers)
    return max(answers, key=answers.count)


def combine(sweep: Sweep, curves: dict[str, Curve]) -> tuple[int, list[str]]:
    """The k that the methods point to together, and anything that a user should know about it."""
    if "valleys" not in curves:
        silhouette = curves["silhouette"]
        unstable = "stability" in curves and curves["stability"].k == 1
        if unstable and silhouette.scores.get(silhouette.k, 0) <= WEAK:
            return 1, []
        return most_named(curves[name].k for name in FOR_OTHERS if name in curves), []
    fewest = curves["valleys"].k
    if fewest == 1:  # the others always find something, even in noise
        return 1, []
    most = max([fewest] + [k for k, depth in curves["valleys"].scores.items() if depth >= SHALLOW])
    votes = [curves[name].k for name in FOR_KMEANS if fewest <= curves[name].k <= most]
    k = most_named(sorted(votes + [most] * (most > fewest)))
    notes = [f"Only {fewest} of the {k} clusters stand clearly apart; the rest overlap."] * (k > fewest)
    land = landscapes(sweep)[0]
    agreement = adjusted_rand_score(land.labels, sweep.labels(k)[land.numbers])
    if len(land.mixture.weights) == k and agreement < SAME_BORDERS:
        notes.append(f"k-means cuts across these clusters, for their shapes: try GaussianMixture({k}).")
    return k, notes
