"""The metrics of the table, and any rows made legal and telling for each."""

import numpy as np
from sklearn.metrics import pairwise_distances

from twinclust.contract.metrics import METRICS, find_metric

ON_ROWS = [name for name, metric in METRICS.items() if not metric.is_precomputed]


def rows_for(metric, points):
    """A copy of the points, or something of their pattern that the metric accepts. Row by row, no chance."""
    entry, points = find_metric(metric), np.array(points)
    if entry.transform == "onto the sphere":
        return np.fmod(points[:, [0, -1]], np.array([1.5, 3.1], np.result_type(points, np.float32)))
    if entry.reduction.startswith("mismatches"):
        return np.fmod(np.round(points), 3)
    return points


def outside_distances(metric, rows, points=None):
    """From the rows to the points, by scikit-learn. It lacks Gower's, so that is its formula in NumPy."""
    if metric == "gower":
        points = rows if points is None else points
        ranges = np.nanmax(points, axis=0) - np.nanmin(points, axis=0)
        return np.nanmean(np.minimum(abs(rows[:, None] - points) / ranges, 1), axis=2)
    if metric == "jaccard":
        rows, points = rows != 0, None if points is None else points != 0
    return pairwise_distances(rows, points, metric=metric)
