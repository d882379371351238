"""A mixture's second start: k-means on columns brought to one scale.

EM does not mind each column's units, but k-means sees only the column with the largest numbers.
"""

from collections.abc import Callable
from random import Random

import numpy as np

from twinclust.contract.inputs import LARGEST_VALUE, SMALLEST_SPREAD
from twinclust.contract.mixture import LAST_BITS, Mixture
from twinclust.models.input.fit_data import Problem

SAMPLE, SAMPLE_PER_COMPONENT = 2048, 64  # rows; the start on all of them finds the rare clusters
SLICES = 32  # of equal counts, into which a column is cut to find its scale
ALIKE = 2.0  # columns whose scales differ by less need no second start
LEAST_REGULARISATION = 1e-6  # a start must have an inverse, whatever `reg_covar` is


def column_scales(rows: np.ndarray) -> np.ndarray:
    """The median width of each column's slices, of those that have any; infinite if none has.

    Dividing by the standard deviation would shrink the columns that hold clusters, since it includes the
    space between them, and magnify those that are nearly constant.
    """
    cuts = np.sort(rows, axis=0)[np.linspace(0, len(rows) - 1, SLICES + 1).astype(int)]
    widths = np.diff(cuts, axis=0)
    is_real = widths > np.maximum(LAST_BITS * abs(cuts[1:]), SMALLEST_SPREAD)
    counts = is_real.sum(axis=0)
    return np.sort(np.where(is_real, widths, np.inf), axis=0)[(counts - 1) // 2, np.arange(len(counts))]


def rescaled_start(
    problem: Problem, k: int, covariance_type: str, kmeans: Callable[[Problem], np.ndarray]
) -> Mixture | None:
    """The Gaussians of the clusters in a rescaled sample. None if the columns are on one scale already."""
    sample = problem.part(np.sort(problem.draw(max(SAMPLE, SAMPLE_PER_COMPONENT * k), Random(0))))
    rows, twin = np.asarray(sample.points, float), sample.twin
    scales = column_scales(rows)
    known = scales[np.isfinite(scales)]
    if len(rows) <= k or not len(known) or known.max() < ALIKE * known.min():
        return None
    scales = np.where(np.isfinite(scales), scales, np.ptp(rows, axis=0).clip(known.min()))
    scales = np.maximum(scales, abs(rows).max(axis=0) / (LARGEST_VALUE / 2))
    scaled = sample._replace(points=twin.prepare(rows / scales))
    fit = twin.EM(scaled.points, kmeans(scaled), scaled.weights, covariance_type, LEAST_REGULARISATION)
    fit.maximise(fit.expect(scaled.points, scaled.weights))
    weights, means, covariances = map(np.asarray, fit.mixture[:3])
    squares = np.outer(scales, scales) if covariances.ndim == 3 else scales * scales
    return twin.prepare_mixture(weights, means * scales, covariances * squares)
