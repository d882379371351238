"""The k whose rows are best placed: nearest to their own cluster, against the next best (Rousseeuw 1987)."""

from typing import Any

import numpy as np

from twinclust.contract.mixed import Mixed
from twinclust.models.input.categorical import Coding, as_columns, filled
from twinclust.models.prototypes import KModes, PrototypeModel
from twinclust.scores.silhouette import silhouette_scores
from twinclust.selection.sweep import Curve, Sweep, highest

WEAK = 0.25  # Kaufman and Rousseeuw read a mean up to this as "no substantial structure"


def by_silhouette(sweep: Sweep) -> Curve:
    """The highest mean silhouette. One cluster has none, so this method cannot answer 1."""
    labellings = {k: sweep.labels(k) for k in sweep.each("silhouette", sweep.ks[1:])}
    labellings = {k: labels for k, labels in labellings.items() if labels.min() < labels.max()}
    scores: dict[int, float] = {}
    if labellings:
        table, metric = space(sweep)
        means = silhouette_scores(table, labellings.values(), metric=metric, backend=sweep.backend)
        scores = dict(zip(labellings, means, strict=True))
    k, notes = highest(scores), []
    if k > 1 and scores[k] <= WEAK:
        notes.append(f"The best silhouette is only {scores[k]:.2f}: clusters overlap, if there are any.")
    return Curve(k, "mean silhouette (higher is better)", scores, notes=tuple(notes))


def space(sweep: Sweep) -> tuple[Any, str]:
    """The rows and the metric that the estimator sees. Categories need a matrix of dissimilarities."""
    if not isinstance(sweep.given, PrototypeModel):
        return sweep.rows, sweep.metric
    model, columns = sweep.model(1), as_columns(sweep.rows)
    coding = Coding(sweep.twin, len(columns), model.categorical_)
    # A missing cell takes its column's mean or mode; in a column that has neither, any one value will do.
    typical = filled(coding.encode(as_columns(model.cluster_centroids_)), Mixed(0.0, 0))
    table = filled(coding.encode(columns), typical)
    costs = np.asarray(sweep.twin.prototype_distances(table, table, model.gamma_))
    return costs if isinstance(model, KModes) else np.sqrt(costs), "precomputed"
