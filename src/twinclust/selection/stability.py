"""Whether clusters come back when some of the rows are left out (Ben-Hur, Elisseeff and Guyon 2002)."""

from math import ceil, sqrt
from statistics import fmean, stdev
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from twinclust.contract import inputs
from twinclust.models.base import as_rng, numpy_rng
from twinclust.selection.sweep import Curve, Sweep

KEPT_SHARE = 0.8
STABLE = 0.9


def by_stability(sweep: Sweep, *, repeats: int = 10) -> Curve:
    """The largest k whose clusters come back, or else 1."""
    inputs.check_count("repeats", repeats, least=2)
    means, errors = {}, {}
    for k in sweep.each("stability", [k for k in sweep.ks[1:] if k < KEPT_SHARE * len(sweep.rows)]):
        scores = agreements(sweep.estimator(k), sweep.rows, repeats=repeats, random_state=sweep.seed)
        means[k], errors[k] = fmean(scores), stdev(scores) / sqrt(repeats)
    k = max((k for k, mean in means.items() if mean >= STABLE), default=1)
    return Curve(k, "agreement (last above the line)", means, errors, STABLE)


def stability(
    estimator: Any, X: Any, *, repeats: int = 10, random_state: Any = None, **fit_params: Any
) -> float:
    """The mean of `agreements`: 1 if the clusters always come back, and near 0 if they are chance.

    Stable is not the same as real: k-means cuts a long, even cloud in the same place every time.
    """
    return fmean(agreements(estimator, X, repeats=repeats, random_state=random_state, **fit_params))


def agreements(
    estimator: Any, X: Any, *, repeats: int = 10, random_state: Any = None, **fit_params: Any
) -> list[float]:
    """For each repeat, cluster two 80% subsamples and take the adjusted Rand index on the rows they share.

    Args:
        estimator: anything with scikit-learn's `fit_predict`. Each fit uses a copy with a seed of its own, so
            that a lucky start does not pass for structure.
        X: an array or a DataFrame with a row for each point; not a matrix of distances.
        fit_params: passed to every `fit_predict` as they are.
    """
    inputs.check_count("repeats", repeats)
    rows = X.iloc if hasattr(X, "iloc") else np.asarray(X)
    generator, model = numpy_rng(as_rng(random_state)), clone(estimator)

    def cluster_a_subsample() -> tuple[np.ndarray, np.ndarray]:
        kept = np.sort(generator.permutation(len(X))[: ceil(KEPT_SHARE * len(X))])
        if hasattr(model, "random_state"):
            model.set_params(random_state=int(generator.randint(2**31 - 1)))
        return kept, np.asarray(model.fit_predict(rows[kept], **fit_params))

    scores = []
    for _ in range(repeats):
        (first, first_labels), (second, second_labels) = cluster_a_subsample(), cluster_a_subsample()
        _, in_first, in_second = np.intersect1d(first, second, assume_unique=True, return_indices=True)
        scores.append(float(adjusted_rand_score(first_labels[in_first], second_labels[in_second])))
    return scores
