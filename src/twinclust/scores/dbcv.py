"""DBCV, the score for clusters of any shape."""

from math import fsum
from typing import Any

import numpy as np

from twinclust.contract.labels import NOISE
from twinclust.models.base import running, twin
from twinclust.scores.silhouette import as_known, cluster_numbers, row_count


def dbcv_score(
    X: Any,
    labels: Any,
    *,
    metric: Any = "euclidean",
    d: int | None = None,
    per_cluster_scores: bool = False,
    backend: str = "fast",
    n_jobs: int | None = None,
    **metric_params: Any,
) -> Any:
    """How much denser the clusters are than the gaps between them, from −1 to 1. Noise (−1) counts as 0.

    `d` is the number of columns, which precomputed distances need to be told. With `per_cluster_scores`,
    it also returns each cluster's validity, in the order of their labels.
    """
    known = as_known(X, metric, metric_params)
    if known.is_precomputed and d is None:
        raise ValueError("with precomputed distances, give d, the number of columns that they came from")
    codes = cluster_numbers(labels, row_count(known), NOISE)
    dimension = known.rows.shape[1] if d is None else d
    with running(backend, n_jobs):
        known = known.dense(backend)
        found = twin(backend).density_validities(known.points(backend), codes, dimension, known.metric)
    score = fsum(np.bincount(codes[codes != NOISE]) * np.asarray(found)) / len(codes)
    return (score, np.asarray(found)) if per_cluster_scores else score
