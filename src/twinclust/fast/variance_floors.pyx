"""The least variance that a component may have: the twin of reference/variance_floors.py."""

import numpy as np

from twinclust.contract.inputs import SMALLEST_SPREAD
from twinclust.contract.mixture import LAST_BITS, NARROWEST, RUN, SMALLEST_VARIANCE, sample_numbers
from twinclust.fast.accel.mixture.constant_columns import constant_columns, first_others


def spreads(rows, weights):
    """A scale for each column that neither outliers nor the space between clusters can inflate."""
    if weights is None:
        sample = rows[sample_numbers(len(rows))]
    else:
        counted = np.flatnonzero(weights)
        sample = rows[counted[sample_numbers(len(counted))]]
    if len(sample) < len(rows):
        sample = np.vstack([sample, first_others(rows, weights, constant_columns(sample), sample[0])])
    columns = np.array(sample.T, float, order="C")
    columns.sort()
    gaps = np.diff(columns, prepend=columns[:, :1])
    gaps[gaps <= LAST_BITS * abs(columns)] = 0
    distinct = np.sort(np.where(gaps > 0, columns, np.nan))  # NaN sorts last, and `fmin` passes over it
    tightest = np.fmin.reduce(distinct[:, RUN:] - distinct[:, :-RUN], axis=1, initial=np.inf)
    gaps.sort()  # the zeros between equal values come first
    counts = np.count_nonzero(gaps, axis=1)
    if not counts.any():
        return np.ones(len(columns))
    medians = gaps[np.arange(len(gaps)), len(sample) - counts + (counts - 1) // 2]
    found = np.maximum(np.minimum(medians, tightest) * counts / 2, SMALLEST_SPREAD)
    return np.where(counts, found, found[counts > 0].min())


def lowered(floors, clusters, bint has_matrices, double reg_covar):
    """Keep each floor far below the variance of every starting cluster that has any."""
    _, weights, means, scatters = clusters
    if has_matrices:
        i = np.arange(len(floors))
        scatters = scatters[:, i * (i + 3) // 2]  # the diagonal of a packed triangle
    variances = scatters / np.where(weights, weights, 1)[:, None]
    has_any = variances > np.maximum(np.square(LAST_BITS * means), SMALLEST_VARIANCE)
    return np.minimum(floors, (reg_covar * NARROWEST * variances).min(axis=0, where=has_any, initial=np.inf))
