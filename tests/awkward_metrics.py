"""The metrics of the table, and any rows made legal and telling for each."""

import numpy as np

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
