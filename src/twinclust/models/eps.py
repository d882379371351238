"""Choosing DBSCAN's eps: start at the knee of the k-distances, then look nearby for steady clusters.

If all that gives is one cluster, look farther for clusters that few neighbours link.
"""

from collections.abc import Callable
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score

from twinclust.contract import inputs
from twinclust.contract.neighbours import NOISE, DenseClusters, as_eps, as_min_samples
from twinclust.contract.sparse import is_sparse
from twinclust.models.base import running, twin
from twinclust.models.input.duplicates import thinned
from twinclust.models.input.fit_data import as_sample_weights
from twinclust.models.knee import knee
from twinclust.models.remembered import Remembered, remember

METHODS = ("steady", "knee")

# Multiples of the knee, about 15% apart. They are written out because `**` may round otherwise elsewhere.
LADDER = (0.66, 0.76, 0.87, 1.0, 1.15, 1.32, 1.52)
FAR_RUNGS = (8.0, 6.0, 4.0, 3.0, 2.0, 1.52)  # for a sparse cluster that the knee leaves as noise
# The adjusted Rand index between two rungs that is reason to leave the knee; less, if that finds no split.
STEADY, STEADY_ENOUGH = 0.95, 0.75
# Labels split the rows if they leave under MOST_NOISE as noise, and no cluster has MOST_IN_ONE of the rest.
MOST_NOISE, MOST_IN_ONE = 0.25, 0.9
COMPARED_ROWS = 10_000  # enough to tell agreement to two places
# Where the rows do not split, the shares of them to try as core rows: 25%, 30%, ... 70%. With more, an even
# cloud falls into a few large pieces, which can pass for clusters.
CORE_SHARES = np.arange(25, 75, 5) / 100
# A split must part LEAST_PARTED of all pairs of rows. It may part a row from its NEIGHBOURS nearest only
# MOST_CUT times as often as from any row: the chance pieces of one cloud lie closer than that.
LEAST_PARTED, NEIGHBOURS, MOST_CUT = 0.1, 20, 0.1


def k_distances(
    X: Any,
    k: int = 4,
    *,
    metric: Any = "euclidean",
    p: float | None = None,
    metric_params: dict[str, Any] | None = None,
    backend: str = "fast",
    n_jobs: int | None = None,
) -> np.ndarray:
    """The distance from each row to the k-th nearest of the others, in the order of the rows.

    A row is a core row for `min_samples = k + 1` exactly when `eps` is at least this.
    """
    with running(backend, n_jobs):
        return kth_distances(backend, remember(X, metric, p, metric_params), k)


def kth_distances(backend: str, known: Remembered, k: int) -> np.ndarray:
    if known.foreign is not None:
        return known.nearest(backend, k).distances[:, -1]
    return np.asarray(twin(backend).k_distances(known.points(backend), k, known.metric))


def cluster(backend: str, known: Remembered, eps: Any, min_samples: Any, weights: Any) -> DenseClusters:
    """DBSCAN. Under a foreign metric it works from the neighbours' graph, and not from every distance."""
    if known.foreign is None:
        return twin(backend).dbscan(known.points(backend), eps, min_samples, weights, known.metric)
    graph = csr_array(tuple(known.within(backend, as_eps(eps))), (len(known), len(known)))
    return twin(backend).dbscan(graph, eps, min_samples, weights, "precomputed")


def suggest_eps(
    X: Any,
    min_samples: int = 5,
    *,
    method: str = "steady",
    sample_weight: Any = None,
    metric: Any = "euclidean",
    p: float | None = None,
    metric_params: dict[str, Any] | None = None,
    backend: str = "fast",
    n_jobs: int | None = None,
) -> float:
    """An `eps` for DBSCAN with this `min_samples`.

    "knee" is the knee of the sorted k-distances. "steady" also clusters at six values around the knee, and
    moves to the one where the clusters change least, if they hardly do. If the rows are then still one
    cluster, it takes a more distant value that parts them cleanly, if there is one.
    """
    inputs.check_choice("method", method, METHODS)
    with running(backend, n_jobs):
        known = remember(X, metric, p, metric_params)
        weights = as_sample_weights(backend, sample_weight, len(known))
        return choose_eps(backend, known, min_samples, weights, method)


def choose_eps(backend: str, known: Remembered, min_samples: Any, weights: Any, method: str) -> float:
    """`weights` have been through `as_sample_weights`."""
    if not known.is_precomputed and weights is None:
        known.check(backend)  # an error must name the user's row
        known = known if (kept := thinned(known.rows)) is None else known.with_rows(known.rows[kept])
    n = len(known)
    needed = ceil(as_min_samples(min_samples) / (1 if weights is None else np.mean(weights)))
    curve = sorted_curve(kth_distances(backend, known, max(1, min(needed, n) - 1)))
    eps = float(curve[knee(curve)])
    if method == "knee" or eps == 0:
        return eps
    compared = np.random.RandomState(0).randint(n, size=COMPARED_ROWS) if n > COMPARED_ROWS else slice(None)

    def labels_at(eps: float) -> np.ndarray:
        return np.asarray(cluster(backend, known, eps, min_samples, weights).labels)

    ladder = [labels_at(eps * rung)[compared] for rung in LADDER]
    rung = steadiest_rung(ladder)
    if splits(ladder[LADDER.index(rung)]):
        return eps * rung
    above = (eps * rung for rung in FAR_RUNGS if splits(labels_at(eps * rung)))
    return next(above, None) or below_the_knee(backend, known, curve, labels_at, compared) or eps


def below_the_knee(
    backend: str,
    known: Remembered,
    curve: np.ndarray,
    labels_at: Callable[[float], np.ndarray],
    compared: Any,
) -> float | None:
    """The k-distance that cleanly parts the most pairs of rows, if any parts enough."""
    if len(known) < 2 * NEIGHBOURS or (known.is_precomputed and is_sparse(known.rows)):
        return None  # too few neighbours to judge by
    count = min(NEIGHBOURS, len(known) // 5) + 1  # each row is the first of its own neighbours
    neighbours = known.nearest(backend, count, known.rows[compared]).indices[:, 1:]
    tried: list[float] = np.unique(np.quantile(curve, CORE_SHARES, method="lower")).tolist()
    parted = {eps: cleanly_parted(labels_at(eps), compared, neighbours) for eps in tried}
    best = max(parted, key=parted.__getitem__)
    return best if parted[best] >= LEAST_PARTED else None


def sorted_curve(distances: Any) -> np.ndarray:
    """The finite k-distances, from smallest to largest."""
    curve = np.sort(distances)
    if curve[0] == np.inf:
        raise ValueError("no row has enough others at a finite distance: lower min_samples")
    return curve[curve < np.inf]


def steadiest_rung(ladder: list[np.ndarray]) -> float:
    """From the labels at each rung, the rung that splits the rows most like the one below it, or else 1."""
    agreements = {
        rung: adjusted_rand_score(below, labels)
        for rung, (below, labels) in zip(LADDER[1:], pairwise(ladder), strict=True)
        if splits(labels)
    }
    least = STEADY if splits(ladder[LADDER.index(1)]) else STEADY_ENOUGH
    steady = [rung for rung in agreements if agreements[rung] >= least]
    return max(steady, key=agreements.__getitem__, default=1.0)


def cleanly_parted(labels: np.ndarray, compared: Any, neighbours: np.ndarray) -> float:
    """The share of all pairs of rows that are in different clusters, or 0 if too many neighbours are.

    `neighbours` holds the nearest rows to each of the compared rows. A pair with noise in it is not parted.
    """
    own, near = labels[compared][:, None], labels[neighbours]
    linked = (own != NOISE) & (near != NOISE)
    if not linked.any():
        return 0.0
    sizes = np.bincount(labels[labels != NOISE]).astype(float)
    parted = sizes.sum() ** 2 - (sizes**2).sum()
    cut = (own != near)[linked].mean()
    return float(parted / len(labels) ** 2) if cut <= MOST_CUT * parted / sizes.sum() ** 2 else 0.0


def splits(labels: np.ndarray) -> bool:
    return bool(np.mean(labels == NOISE) < MOST_NOISE) and not is_one_cluster(labels)


def is_one_cluster(labels: np.ndarray) -> bool:
    sizes = np.bincount(labels[labels != NOISE], minlength=1)
    return bool(sizes.max() >= MOST_IN_ONE * sizes.sum())
